"""Decides the mode: from faults first, then from the operator's command, then from progress."""

from math import hypot

from controller.checks import (
    drive_fault,
    first,
    reason_to_pause,
    reason_to_stay,
    route_fault,
    sensor_fault,
    standing_fault,
)
from controller.course import Course, place_at
from controller.estimator.pose import guess_heading, set_pose
from controller.jit import kernel
from controller.modes import MODE_TABLE, REFUSED
from controller.parameters import Parameters, Source
from controller.plausibility import brake_is_slipping, turning_fault
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Command, Inputs, Mode
from controller.state import Phase, State
from controller.tracking import enter_leg, find_place, is_at_its_place, leave_route, remaining_m

MISS_M = 0.1


@kernel
def supervise(parameters: Parameters, course: Course, state: State, inputs: Inputs) -> Finding:
    """Returns the verdict on this tick's command."""
    fault = _find_fault(parameters, course, state, inputs)
    _halt_if_need_be(parameters, state, inputs, fault)
    verdict = CLEAR
    if inputs.command != Command.NONE:
        verdict = _obey(parameters, course, state, inputs, fault)
    if state.mode == Mode.STARTING:
        if state.gyro_measured:
            _set_mode(state, Mode.READY, CLEAR)
        else:
            _set_mode(state, Mode.STARTING, (Reason.MEASURING_GYRO, 0.0))
    elif state.mode == Mode.DRIVING:
        _watch_progress(parameters, course, state)
    elif state.mode == Mode.PAUSED and state.reason == Reason.PROTECTIVE_STOP:
        _resume_if_allowed(parameters, course, state)
    elif state.mode == Mode.READY and state.phase == Phase.PARKED:
        leave_route(state)
    return verdict


@kernel
def take_route(parameters: Parameters, course: Course, state: State, inputs: Inputs) -> None:
    """Notice that another route is in force. Its places mean nothing on the last one."""
    if inputs.route_number == state.route_number:
        return
    state.route_number = inputs.route_number
    leave_route(state)
    if state.mode == Mode.DRIVING or state.mode == Mode.PAUSED:
        _set_mode(state, Mode.READY, (Reason.ROUTE_CHANGED, 0.0))
    if parameters.source == Source.NONE and not state.has_position and len(course.legs) > 0:
        start = course.points[0]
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
def _find_fault(parameters: Parameters, course: Course, state: State, inputs: Inputs) -> Finding:
    sensor, drive = sensor_fault(parameters, state, inputs), drive_fault(parameters, state)
    state.blind = sensor[0] != Reason.NONE
    state.brake_now = drive[0] != Reason.NONE or not state.on_route
    turning = turning_fault(parameters, state)
    state.cannot_steer = turning[0] != Reason.NONE or (
        state.cannot_steer and state.phase != Phase.PARKED
    )
    fault = first(first(sensor, drive), first(turning, standing_fault(parameters, state, inputs)))
    # A heading just found wrong swings the footprint, and is itself the thing to tell.
    if fault[0] != Reason.NONE or state.mode != Mode.DRIVING or state.heading_error_rad != 0:
        return fault
    return route_fault(parameters, course, state)


@kernel
def _resume_if_allowed(parameters: Parameters, course: Course, state: State) -> None:
    """The one case in which it sets off with no command."""
    cleared = 0 < parameters.protective_resume_s < state.clear_s
    if cleared and _set_off(parameters, course, state, False)[0] == Reason.NONE:
        _set_mode(state, Mode.DRIVING, CLEAR)


@kernel
def _watch_progress(parameters: Parameters, course: Course, state: State) -> None:
    doubt = reason_to_pause(parameters, state)
    if doubt[0] != Reason.NONE:
        _set_mode(state, Mode.PAUSED, doubt)
    elif state.leg_done and state.phase == Phase.PARKED:
        if state.leg + 1 < len(course.legs):
            enter_leg(course, state, state.leg + 1, 0.0)
        else:
            miss_m = hypot(state.cross_track_m, remaining_m(course, state))
            _set_mode(
                state, Mode.ARRIVED, (Reason.MISSED_GOAL, miss_m) if miss_m > MISS_M else CLEAR
            )


@kernel
def _obey(
    parameters: Parameters, course: Course, state: State, inputs: Inputs, fault: Finding
) -> Finding:
    command = inputs.command
    if not 0 < command < MODE_TABLE.shape[1] or MODE_TABLE[state.mode, command] == REFUSED:
        starting = state.mode == Mode.STARTING
        return (Reason.MEASURING_GYRO if starting else Reason.WRONG_MODE), 0.0
    refusal = why = CLEAR
    if command == Command.START or command == Command.RESUME:
        refusal = _set_off(parameters, course, state, command == Command.START)
        if refusal[0] != Reason.NONE and state.mode == Mode.READY:
            state.reason, state.reason_value = refusal
    elif command == Command.RESET:
        refusal = _reason_not_to_reset(state, inputs, fault)
        state.brake_slips = state.brake_slips and refusal[0] != Reason.NONE
    else:
        why = (Reason.PAUSE_COMMAND if command == Command.PAUSE else Reason.STOP_COMMAND), 0.0
    if refusal[0] == Reason.NONE:
        state.mode = MODE_TABLE[state.mode, command] if state.gyro_measured else Mode.STARTING.value
        state.reason, state.reason_value = why
    return refusal


@kernel
def _reason_not_to_reset(state: State, inputs: Inputs, fault: Finding) -> Finding:
    if state.board_estop:
        return Reason.ESTOP_BUTTON, 0.0
    if inputs.estop:
        return Reason.ESTOP_COMMAND, 0.0
    if fault[0] == Reason.NONE and state.phase == Phase.ROLLING:
        return Reason.STILL_MOVING, 0.0
    return fault


@kernel
def _set_off(parameters: Parameters, course: Course, state: State, afresh: bool) -> Finding:
    refusal = reason_to_stay(parameters, course, state)
    if refusal[0] != Reason.NONE:
        return refusal
    if afresh:
        leg, along_m = find_place(parameters, course, state)
        if leg < 0:
            return Reason.OFF_ROUTE, 0.0
        if not state.has_heading:  # first, since the axle's place about the antenna hangs on it
            place = place_at(course.points, course.legs[leg], along_m)
            guess_heading(parameters, state, place.heading_rad)
        enter_leg(course, state, leg, along_m)
        at_end = leg == len(course.legs) - 1 and remaining_m(course, state) < MISS_M
        if at_end and state.along_m > remaining_m(course, state):
            return Reason.AT_ROUTE_END, 0.0
    if not is_at_its_place(parameters, course, state):
        return Reason.OFF_ROUTE, 0.0
    return route_fault(parameters, course, state)
