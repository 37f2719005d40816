"""What the rear tyres say: the encoders give forward speed, and side load gives side slip."""

from math import cos, tan

from controller.estimation.kalman import fuse, new_measurement, residual_variance, set_belief
from controller.estimation.slip import SLIP_LAG_S, forget_slip, remember_pull, watch_slip
from controller.estimation.states import LEARNED_FROM_FIXES, PLACE, hidden_on_a_straight, learning
from controller.jit import kernel
from controller.maths import G_M_S2, clamp, lagged
from controller.parameters import Parameters
from controller.state import (
    DRIVE_COMPLIANCE,
    PITCH,
    ROLL,
    SIDE_COMPLIANCE,
    SIDE_SPEED,
    SLIP_OFFSET,
    SPEED,
    WHEEL_ERROR,
    State,
)

WHEEL_LAG_S = 0.01
PARKED_SIGMA_M_S = 0.003
AFTER_GAP_SIGMA_M_S = 0.1


@kernel
def normal_gravity_m_s2(state: State) -> float:
    """The part of gravity that presses the tyres onto the ground."""
    return max(G_M_S2 * cos(state.belief[PITCH]) * cos(state.belief[ROLL]), 1.0)


@kernel
def side_load_g(state: State) -> float:
    """The force with which the tyres push to the left, over their load: bank plus turn."""
    turning_m_s2 = state.belief[SPEED] * state.yaw_rate_rad_s
    return clamp(tan(state.belief[ROLL]) + turning_m_s2 / normal_gravity_m_s2(state), 2.0)


@kernel
def use_wheels(parameters: Parameters, state: State) -> None:
    frozen = hidden_on_a_straight(state) | (0 if learning(state) else LEARNED_FROM_FIXES)
    if state.still:
        frozen |= PLACE
    if state.fresh_wheel_speed:
        _use_encoders(parameters, state, frozen)
    _use_side_slip(state, frozen)


@kernel
def _use_encoders(parameters: Parameters, state: State, frozen: int) -> None:
    belief = state.belief
    speed_m_s = belief[SPEED]
    direction = 1.0 if speed_m_s >= 0 else -1.0
    drive_load_g = state.smooth_accel_m_s2[0] / G_M_S2 + direction * parameters.rolling_resistance
    ratio = 1 + belief[WHEEL_ERROR] + direction * belief[DRIVE_COMPLIANCE] * drive_load_g
    residual_m_s = _gripping_wheel_m_s(parameters, state, speed_m_s * ratio) - speed_m_s * ratio
    if state.catching_up_s > 0:  # what the speed did in a gap says nothing of slope or slip
        set_belief(state, SPEED, speed_m_s + residual_m_s, AFTER_GAP_SIGMA_M_S)
        forget_slip(state)
        return
    was_slipping = state.slipping
    watch_slip(parameters, state, residual_m_s)
    if state.slipping or was_slipping:
        return
    new_measurement(state)
    state.sensitivity[SPEED] = ratio
    state.sensitivity[WHEEL_ERROR] = speed_m_s
    state.sensitivity[DRIVE_COMPLIANCE] = abs(speed_m_s) * drive_load_g
    sigma_m_s = max(0.015, 0.4 * state.speed_step_m_s) + 0.02 * abs(speed_m_s)
    variance = residual_variance(state, (PARKED_SIGMA_M_S if state.still else sigma_m_s) ** 2)
    pitch_rad = belief[PITCH]
    fuse(state, residual_m_s, variance, frozen)
    remember_pull(state, belief[SPEED] - speed_m_s, belief[PITCH] - pitch_rad)


@kernel
def _gripping_wheel_m_s(parameters: Parameters, state: State, expected_m_s: float) -> float:
    """The mean of the wheels, or the likelier one where a differential lets the other spin."""
    turn_m_s = state.yaw_rate_rad_s * parameters.wheel_tread_m / 2
    left_m_s, right_m_s = state.left_speed_m_s + turn_m_s, state.right_speed_m_s - turn_m_s
    mean_m_s = (left_m_s + right_m_s) / 2
    state.wheel_speed_m_s = lagged(state.wheel_speed_m_s, mean_m_s, state.dt_s, WHEEL_LAG_S)
    state.wheel_split_m_s = lagged(
        state.wheel_split_m_s, right_m_s - left_m_s, state.dt_s, SLIP_LAG_S
    )
    if abs(state.wheel_split_m_s) < 0.05 + 0.4 * state.speed_step_m_s + 0.25 * abs(expected_m_s):
        return mean_m_s
    return left_m_s if abs(left_m_s - expected_m_s) < abs(right_m_s - expected_m_s) else right_m_s


@kernel
def _use_side_slip(state: State, frozen: int) -> None:
    """A tyre carries side load only by slipping, through an angle that speed does not change."""
    belief = state.belief
    speed_m_s, compliance, load_g = belief[SPEED], belief[SIDE_COMPLIANCE], side_load_g(state)
    direction = 1.0 if speed_m_s >= 0 else -1.0
    slip_rad = belief[SLIP_OFFSET] - direction * compliance * load_g
    new_measurement(state)
    state.sensitivity[SIDE_SPEED] = 1.0
    state.sensitivity[SPEED] = -slip_rad
    state.sensitivity[SLIP_OFFSET] = -speed_m_s
    state.sensitivity[SIDE_COMPLIANCE] = abs(speed_m_s) * load_g
    state.sensitivity[ROLL] = abs(speed_m_s) * compliance
    sigma_m_s = PARKED_SIGMA_M_S if state.still else 0.005 + 0.03 * abs(speed_m_s)
    residual_m_s = speed_m_s * slip_rad - belief[SIDE_SPEED]
    if state.slipping:  # a tyre that has let go lengthways may well have let go sideways too
        sigma_m_s += 0.15 + 10 * abs(residual_m_s)
    variance = residual_variance(state, sigma_m_s**2)
    fuse(state, residual_m_s, variance, frozen)
