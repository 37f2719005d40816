"""Carries out the operator's command, or says why not."""

from math import hypot

from controller.chassis.payload import carry
from controller.estimation.pose import guess_heading, set_pose
from controller.jit import kernel
from controller.parameters import Parameters
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Command, Inputs, Mode
from controller.route.tracking import (
    MISS_M,
    enter_leg,
    find_place,
    is_at_its_place,
    leg_at,
    remaining_m,
)
from controller.route.trajectory import Trajectory, place_at, project
from controller.state import Phase, State, X, Y
from controller.supervision.maneuver import take_maneuver
from controller.supervision.manual import take_manual
from controller.supervision.modes import MODE_TABLE, REFUSED
from controller.supervision.monitors import reason_not_to_maneuver, reason_to_stay, route_fault

MAX_VALUE = 1e8


@kernel
def obey(
    parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs, fault: Finding
) -> Finding:
    command, values = inputs.command, inputs.command_values
    if not abs(values[0]) + abs(values[1]) + abs(values[2]) < MAX_VALUE:
        return Reason.BAD_VALUE, 0.0
    if not 0 < command < MODE_TABLE.shape[1] or MODE_TABLE[state.mode, command] == REFUSED:
        starting = state.mode == Mode.STARTING
        return (Reason.MEASURING_GYRO if starting else Reason.WRONG_MODE), 0.0
    if command == Command.LIMIT_SPEED or command == Command.SET_PAYLOAD:
        return _set_limit(parameters, state, inputs)
    refusal = _attempt(parameters, trajectory, state, inputs, fault)
    if refusal[0] == Reason.NONE:
        state.mode = MODE_TABLE[state.mode, command] if state.gyro_measured else Mode.STARTING.value
        state.reason, state.reason_value = _reason_for(command), 0.0
    elif command == Command.START and state.mode == Mode.READY:
        state.reason, state.reason_value = refusal
    return refusal


@kernel
def _reason_for(command: int) -> Reason:
    if command == Command.PAUSE:
        return Reason.PAUSE_COMMAND
    return Reason.STOP_COMMAND if command == Command.STOP else Reason.NONE


@kernel
def _attempt(
    parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs, fault: Finding
) -> Finding:
    command = inputs.command
    if command == Command.START or command == Command.REJOIN:
        return _join(parameters, trajectory, state, inputs)
    if command == Command.RESUME:
        return carry_on(parameters, trajectory, state)
    if command == Command.RESET:
        return _reset(state, inputs, fault)
    if command == Command.MANUAL:
        return take_manual(parameters, state, inputs)
    if command == Command.MANEUVER:
        refusal = reason_not_to_maneuver(parameters, state)
        return refusal if refusal[0] != Reason.NONE else take_maneuver(parameters, state, inputs)
    if command == Command.SET_POSE:
        return _place(parameters, state, inputs)
    return CLEAR


@kernel
def _set_limit(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    values = inputs.command_values
    if values[0] < 0 or values[1] < 0:
        return Reason.BAD_VALUE, 0.0
    if inputs.command == Command.LIMIT_SPEED:
        state.speed_limit_m_s = values[0]
        return CLEAR
    if state.phase != Phase.PARKED:
        return Reason.STILL_MOVING, 0.0
    state.payload_kg, state.payload_height_m = values[0], values[1]
    carry(parameters, state.payload_kg, state.payload_height_m)
    state.mass_kg = parameters.mass_kg
    return CLEAR


@kernel
def _place(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    if state.phase != Phase.PARKED:
        return Reason.STILL_MOVING, 0.0
    pose = inputs.command_values
    set_pose(parameters, state, pose[0], pose[1], pose[2])
    state.rejected_fixes = 0
    return CLEAR


@kernel
def _reset(state: State, inputs: Inputs, fault: Finding) -> Finding:
    if state.board_estop:
        return Reason.ESTOP_BUTTON, 0.0
    if inputs.estop:
        return Reason.ESTOP_COMMAND, 0.0
    if fault[0] != Reason.NONE:
        return fault
    if state.phase == Phase.ROLLING:
        return Reason.STILL_MOVING, 0.0
    state.brake_slips = False
    return CLEAR


@kernel
def carry_on(parameters: Parameters, trajectory: Trajectory, state: State) -> Finding:
    """From the place that it has kept."""
    refusal = reason_to_stay(parameters, trajectory, state)
    return refusal if refusal[0] != Reason.NONE else _reason_not_here(parameters, trajectory, state)


@kernel
def _join(parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs) -> Finding:
    """`start` finds its own place. `rejoin` is told one, or else offers one to be confirmed."""
    refusal = reason_to_stay(parameters, trajectory, state)
    if refusal[0] != Reason.NONE:
        return refusal
    rejoining, at_m = inputs.command == Command.REJOIN, inputs.command_values[0]
    told = rejoining and at_m >= 0
    leg, along_m = leg_at(trajectory, at_m) if told else find_place(parameters, trajectory, state)
    if leg < 0:
        return Reason.OFF_ROUTE, 0.0
    if rejoining and not told:
        found = trajectory.legs[leg]
        along_m, _ = project(trajectory.points, found, along_m, state.belief[X], state.belief[Y])
        return Reason.CONFIRM_REJOIN, found.start_m + min(max(along_m, 0.0), found.length_m)
    place = place_at(trajectory.points, trajectory.legs[leg], along_m)
    apart_m = hypot(state.belief[X] - place.x_m, state.belief[Y] - place.y_m)
    if apart_m > parameters.max_cross_track_m:
        return Reason.OFF_ROUTE, 0.0
    if not state.has_heading:  # first, since the axle's place about the antenna hangs on it
        guess_heading(parameters, state, place.heading_rad)
    enter_leg(trajectory, state, leg, along_m)
    at_end = leg == len(trajectory.legs) - 1 and remaining_m(trajectory, state) < MISS_M
    if at_end and state.along_m > remaining_m(trajectory, state):
        return Reason.AT_ROUTE_END, 0.0
    state.lap = max(state.lap, 1) if rejoining else 1
    return _reason_not_here(parameters, trajectory, state)


@kernel
def _reason_not_here(parameters: Parameters, trajectory: Trajectory, state: State) -> Finding:
    if not is_at_its_place(parameters, trajectory, state):
        return Reason.OFF_ROUTE, 0.0
    return route_fault(parameters, trajectory, state)
