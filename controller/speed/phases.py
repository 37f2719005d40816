"""The hand-over between brake and motor: on a hill, one of them must always be holding."""

from controller.jit import kernel
from controller.maths import clamp
from controller.parameters import Parameters
from controller.records import Mode
from controller.route.tracking import remaining_m
from controller.route.trajectory import Trajectory
from controller.speed.force import holding_force_n, rolling_force_n, standstill_force_n
from controller.speed.load import doubt_load
from controller.speed.target import next_target_m_s
from controller.state import SPEED, Phase, State

PRELOAD_S = 0.5
DOWNHILL_SPARED = 0.35
FADE_S = 0.2
GOAL_M = 0.002
OVERRUN_M = 0.05
STANDSTILL_M_S = 0.03
BRAKE_MARGIN = 1.5  # on the time that the settings say it takes to close
CANNOT_ROLL_BACK_M_S = 0.6
WALKING_M_S = 0.6  # from here the brake alone stops it without a swing
HALT_PATIENCE_S = 0.7


@kernel
def drive(parameters: Parameters, trajectory: Trajectory, state: State) -> None:
    state.phase_s += state.dt_s
    if state.brake_slips and state.board_armed and not state.blind and state.mode != Mode.ESTOP:
        if state.phase != Phase.HOLDING:
            _enter(state, Phase.HOLDING)
        state.force_n = standstill_force_n(parameters, state)
    elif state.phase == Phase.HOLDING:
        _apply_brake(state)
    elif state.phase == Phase.PARKED:
        doubt_load(parameters, state)
        if state.going and not state.leg_done:
            _enter(state, Phase.PRELOADING)
    elif state.phase == Phase.PRELOADING:
        _preload(parameters, state)
    elif state.phase == Phase.ROLLING:
        _roll(parameters, trajectory, state)
    else:
        _settle(parameters, state)
    if state.mode == Mode.ESTOP:
        state.force_n = 0.0


@kernel
def _enter(state: State, phase: Phase) -> None:
    state.phase, state.phase_s, state.armed_s = phase, 0.0, 0.0
    state.target_m_s = state.expected_m_s = state.usual_slip_m_s = state.integral_n = 0.0
    state.halting_s = state.retreat_m = state.caught_m_s2 = state.grip_sign = state.stalled_s = 0.0


@kernel
def _preload(parameters: Parameters, state: State) -> None:
    """The motor takes the weight, and the steering turns, before the brake lets go."""
    if not state.going:
        _apply_brake(state)
        return
    # Setting off downhill, holding back too little only starts it sooner. Holding back too much,
    # as after unloading, would drive it up the hill.
    holding_n = holding_force_n(state)
    spared_n = max(-state.direction * holding_n, 0.0) * DOWNHILL_SPARED
    state.force_n = clamp(holding_n + state.direction * spared_n, parameters.max_force_n)
    sweep_s = min(parameters.max_steer_rad / parameters.max_steer_rate_rad_s, 4 * PRELOAD_S)
    state.armed_s = state.armed_s + state.dt_s if state.board_armed else 0.0
    needed_s = max(4 * parameters.drive_response_s, sweep_s)
    if state.phase_s >= PRELOAD_S and state.armed_s > needed_s:
        doubt_load(parameters, state)
        _enter(state, Phase.ROLLING)
        state.integral_n = spared_n


@kernel
def _roll(parameters: Parameters, trajectory: Trajectory, state: State) -> None:
    abandoned = state.by_hand and state.mode != Mode.MANUAL and state.mode != Mode.MANEUVER
    walking = abs(state.belief[SPEED]) < WALKING_M_S and parameters.brake_force_n > 0
    if state.blind or state.brake_now or state.mode == Mode.ESTOP or (abandoned and walking):
        _apply_brake(state)
        return
    released = state.phase_s > parameters.brake_release_s
    target_m_s = next_target_m_s(parameters, trajectory, state) if released else 0.0
    speed_m_s = state.direction * state.belief[SPEED]
    state.retreat_m = max(state.retreat_m - state.direction * state.wheel_step_m, 0.0)
    stalled = state.going and speed_m_s < 0.25 * target_m_s
    state.stalled_s = max(state.stalled_s + (state.dt_s if stalled else -state.dt_s), 0.0)
    state.force_n = rolling_force_n(parameters, trajectory, state, target_m_s)

    to_go_m = remaining_m(trajectory, state)
    slow = speed_m_s < STANDSTILL_M_S  # signed, so that rolling back counts as stopped
    if to_go_m < -OVERRUN_M or (to_go_m < GOAL_M and slow):
        state.leg_done = True
        _apply_brake(state)
    elif not state.going:
        state.halting_s += state.dt_s if target_m_s == 0 else 0.0
        # If the wheels have stopped, the motor could only turn them backwards.
        wheels_stopped = state.direction * state.wheel_speed_m_s <= 0 and speed_m_s < 0.3
        if (slow and target_m_s == 0) or wheels_stopped or state.halting_s > HALT_PATIENCE_S:
            _apply_brake(state)


@kernel
def _apply_brake(state: State) -> None:
    """Keep the force while the brake closes, but never more than gravity asks of it at speed."""
    state.holding_force_n = state.force_n
    if state.blind or state.direction * state.belief[SPEED] > 3 * STANDSTILL_M_S:
        gravity_n = holding_force_n(state)
        state.holding_force_n = min(max(state.force_n, min(gravity_n, 0.0)), max(gravity_n, 0.0))
    if state.brake_now and state.direction * state.belief[SPEED] > CANNOT_ROLL_BACK_M_S:
        state.holding_force_n = 0.0  # the board then disables a motor that may be running away
    state.force_n = state.holding_force_n
    _enter(state, Phase.SETTLING)


@kernel
def _settle(parameters: Parameters, state: State) -> None:
    fading_s = state.phase_s - BRAKE_MARGIN * parameters.brake_engage_s
    state.force_n = state.holding_force_n * min(max(1 - fading_s / FADE_S, 0.0), 1.0)
    stopped = state.blind or abs(state.belief[SPEED]) < STANDSTILL_M_S or state.still
    if fading_s >= FADE_S and stopped:
        _enter(state, Phase.PARKED)
