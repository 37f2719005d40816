"""Decides the mode: from faults first, then from the operator's command, then from progress."""

from math import hypot, inf

from controller.estimation.pose import set_pose
from controller.jit import kernel
from controller.parameters import Parameters, Source
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Command, Inputs, ManeuverPhase, Mode
from controller.route.tracking import MISS_M, enter_leg, leave_route, remaining_m
from controller.route.trajectory import Trajectory
from controller.speed.target import gaining_m_s2
from controller.state import Phase, State
from controller.supervision.commands import carry_on, obey
from controller.supervision.maneuver import advance_maneuver, maneuver_is_going
from controller.supervision.manual import reason_to_end_manual, watch_hand
from controller.supervision.monitors import (
    BUMP_M_S2,
    drive_fault,
    first,
    maneuver_fault,
    reason_to_end_maneuver,
    reason_to_pause,
    route_fault,
    sensor_fault,
    standing_fault,
    steep_descent,
)
from controller.supervision.plausibility import brake_is_slipping, turning_fault


@kernel
def supervise(
    parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs
) -> Finding:
    """Returns the verdict on this tick's command."""
    fault = _find_fault(parameters, trajectory, state, inputs)
    _halt_if_need_be(parameters, state, inputs, fault)
    verdict = CLEAR
    if inputs.command != Command.NONE:
        verdict = obey(parameters, trajectory, state, inputs, fault)
    watch_hand(state, inputs)
    if state.mode == Mode.STARTING:
        if state.gyro_measured:
            _set_mode(state, Mode.READY, CLEAR)
        else:
            _set_mode(state, Mode.STARTING, (Reason.MEASURING_GYRO, 0.0))
    elif state.mode == Mode.DRIVING:
        _watch_progress(parameters, trajectory, state)
    elif state.mode == Mode.MANUAL:
        _watch_manual(state)
    elif state.mode == Mode.MANEUVER:
        _watch_maneuver(parameters, state)
    elif state.mode == Mode.PAUSED and state.reason == Reason.PROTECTIVE_STOP:
        _resume_if_allowed(parameters, trajectory, state)
    elif state.mode == Mode.READY and state.phase == Phase.PARKED:
        leave_route(state)
    pushed = state.mode == Mode.MANUAL and state.direction * state.manual_m_s > 0
    state.going = pushed or state.mode == Mode.DRIVING or maneuver_is_going(state)
    return verdict


@kernel
def take_route(
    parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs
) -> None:
    """Notice that another route is in force. Only one that continues the last keeps the place."""
    if inputs.route_number == state.route_number:
        return
    continued = state.route_number != 0 and trajectory.header[0].continues == state.route_number
    state.route_number = inputs.route_number
    if continued and state.leg < len(trajectory.legs):
        # The leg that it has just finished may now run on.
        if not state.at_stop and remaining_m(trajectory, state) > MISS_M / 2:
            state.leg_done = False
        return
    leave_route(state)
    state.lap = 0
    if state.mode in (Mode.DRIVING.value, Mode.PAUSED.value, Mode.ARRIVED.value):
        _set_mode(state, Mode.READY, (Reason.ROUTE_CHANGED, 0.0))
    if parameters.source == Source.NONE and not state.has_position and len(trajectory.legs) > 0:
        start = trajectory.points[0]
        set_pose(parameters, state, start.x_m, start.y_m, start.heading_rad)


@kernel
def _set_mode(state: State, mode: Mode, why: Finding) -> None:
    state.mode = mode
    state.reason, state.reason_value = why


@kernel
def _halt_if_need_be(parameters: Parameters, state: State, inputs: Inputs, fault: Finding) -> None:
    if brake_is_slipping(parameters, state):
        state.brake_slips = True
        if state.mode != Mode.ESTOP:  # it outranks any other fault: someone has to chock it
            _set_mode(state, Mode.FAULT, (Reason.BRAKE_SLIPS, 0.0))
    if state.board_estop:
        _set_mode(state, Mode.ESTOP, (Reason.ESTOP_BUTTON, 0.0))
    elif inputs.estop:
        _set_mode(state, Mode.ESTOP, (Reason.ESTOP_COMMAND, 0.0))
    elif fault[0] != Reason.NONE and state.mode != Mode.FAULT and state.mode != Mode.ESTOP:
        _set_mode(state, Mode.FAULT, fault)


@kernel
def _find_fault(
    parameters: Parameters, trajectory: Trajectory, state: State, inputs: Inputs
) -> Finding:
    sensor, drive = sensor_fault(parameters, state, inputs), drive_fault(parameters, state)
    state.blind = sensor[0] != Reason.NONE
    state.brake_now = drive[0] != Reason.NONE or not (state.on_route or state.by_hand)
    turning = turning_fault(parameters, state)
    state.cannot_steer = turning[0] != Reason.NONE or (
        state.cannot_steer and state.phase != Phase.PARKED
    )
    fault = first(first(sensor, drive), first(turning, standing_fault(parameters, state, inputs)))
    if fault[0] == Reason.NO_TRACTION:  # tyres that let go confirm that it is no bump
        return first(steep_descent(parameters, state, 0.0), fault)
    if state.mode == Mode.MANUAL and state.going:
        return first(fault, steep_descent(parameters, state, BUMP_M_S2))
    if state.mode == Mode.MANEUVER and state.phase != Phase.PARKED:
        return first(fault, maneuver_fault(parameters, state))
    # A heading just found wrong swings the footprint, and is itself the thing to tell.
    if fault[0] != Reason.NONE or state.mode != Mode.DRIVING or state.heading_error_rad != 0:
        return fault
    return route_fault(parameters, trajectory, state)


@kernel
def _resume_if_allowed(parameters: Parameters, trajectory: Trajectory, state: State) -> None:
    """The one case in which it leaves a halt with no command."""
    cleared = 0 < parameters.protective_resume_s < state.clear_s
    if cleared and carry_on(parameters, trajectory, state)[0] == Reason.NONE:
        _set_mode(state, Mode.DRIVING, CLEAR)


@kernel
def _watch_manual(state: State) -> None:
    ending = reason_to_end_manual(state)
    if ending[0] != Reason.NONE:
        _set_mode(state, Mode.READY, ending)


@kernel
def _watch_maneuver(parameters: Parameters, state: State) -> None:
    ending = reason_to_end_maneuver(parameters, state)
    if ending[0] != Reason.NONE:
        _set_mode(state, Mode.READY, ending)
    elif state.maneuver_phase == ManeuverPhase.STOPPING and state.phase == Phase.PARKED:
        state.mode = Mode.READY  # with the reason for which it stopped
    else:
        advance_maneuver(parameters, state, gaining_m_s2(parameters))


@kernel
def _watch_progress(parameters: Parameters, trajectory: Trajectory, state: State) -> None:
    doubt = reason_to_pause(parameters, state)
    if doubt[0] != Reason.NONE:
        _set_mode(state, Mode.PAUSED, doubt)
    elif state.leg_done and state.phase == Phase.PARKED:
        _end_leg(trajectory, state)


@kernel
def _end_leg(trajectory: Trajectory, state: State) -> None:
    leg, following = trajectory.legs[state.leg], (state.leg + 1) % len(trajectory.legs)
    newly_there, state.at_stop = leg.stop > 0 and not state.at_stop, leg.stop > 0
    if following == 0 and state.lap > trajectory.header[0].repeats:
        miss_m = hypot(state.cross_track_m, remaining_m(trajectory, state))
        _set_mode(state, Mode.ARRIVED, (Reason.MISSED_GOAL, miss_m) if miss_m > MISS_M else CLEAR)
    elif newly_there and leg.wait_s == inf:
        _set_mode(state, Mode.PAUSED, (Reason.AT_STOP, 0.0))
    elif newly_there or state.waiting_s > 0:
        state.waiting_s = leg.wait_s if newly_there else state.waiting_s - state.dt_s
        _set_mode(state, Mode.DRIVING, (Reason.TIMED_STOP, max(state.waiting_s, 0.0)))
    else:
        state.lap += following == 0
        enter_leg(trajectory, state, following, 0.0)
        _set_mode(state, Mode.DRIVING, CLEAR)
