"""Driving by hand, as a dead-man: it goes only for as long as commands keep coming."""

from math import tan

from controller.chassis.grip import speed_limit_m_s
from controller.jit import kernel
from controller.maths import clamp
from controller.parameters import Parameters
from controller.reasons import CLEAR, Finding, Reason
from controller.records import Command, Inputs, Mode
from controller.route.tracking import leave_route
from controller.state import Phase, State

LAPSE_S = 0.25  # so that the brake is moving by 0.3 s


@kernel
def take_manual(parameters: Parameters, state: State, inputs: Inputs) -> Finding:
    speed_m_s, steer_rad = inputs.command_values[0], inputs.command_values[1]
    if state.mode != Mode.MANUAL:
        if state.protective_stop:
            return Reason.PROTECTIVE_STOP, 0.0
        if state.phase == Phase.ROLLING:
            return Reason.STILL_MOVING, 0.0
        # Or a stick that is still held would undo a stop, a reset or a lapse at once.
        if state.held and speed_m_s != 0:
            return Reason.LET_GO_FIRST, 0.0
        leave_route(state)
    state.by_hand = True
    state.manual_m_s = clamp(speed_m_s, min(parameters.manual_speed_m_s, parameters.max_speed_m_s))
    state.manual_steer_rad = clamp(steer_rad, parameters.max_steer_rad)
    state.manual_age_s = 0.0
    return CLEAR


@kernel
def watch_hand(state: State, inputs: Inputs) -> None:
    """In every mode, since a stick may be held all through a fault. Silence may be an outage."""
    if inputs.command == Command.MANUAL:
        state.held = inputs.command_values[0] != 0


@kernel
def reason_to_end_manual(state: State) -> Finding:
    if state.protective_stop:
        return Reason.PROTECTIVE_STOP, 0.0
    if state.manual_age_s > LAPSE_S:
        return Reason.MANUAL_ENDED, 0.0
    state.manual_age_s += state.dt_s
    if state.phase == Phase.PARKED and state.manual_m_s != 0:
        state.direction = 1.0 if state.manual_m_s > 0 else -1.0
    return CLEAR


@kernel
def manual_target_m_s(parameters: Parameters, state: State) -> float:
    """The slope and the turn limit it as they would on a route."""
    curvature_per_m = tan(state.manual_steer_rad) / parameters.wheel_base_m
    limit_m_s = speed_limit_m_s(
        parameters, state.direction, state.smooth_roll_rad, state.smooth_pitch_rad, curvature_per_m
    )
    return min(abs(state.manual_m_s), limit_m_s)
