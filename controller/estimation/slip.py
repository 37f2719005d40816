"""Notices wheels that spin or lock. The accelerometer then carries speed until they grip."""

from math import radians, sqrt

from controller.estimation.sensing import imu_is_fresh
from controller.jit import kernel
from controller.maths import G_M_S2, lagged
from controller.parameters import Parameters
from controller.state import PITCH, SPEED, Phase, State, X, Y

SLIP_LAG_S = 0.05
PULL_MEMORY_S = 1.5
REGRIP_S = 0.15
DRIFT_M_S2 = 0.03  # how fast speed by the accelerometer alone may go wrong
BRAKED_DRIFT_M_S2 = 0.15
LONGEST_SLIDE_S = 4.0


@kernel
def watch_slip(parameters: Parameters, state: State, residual_m_s: float) -> None:
    """Slip shows as a gap between wheels and belief or, if gradual, as a steady pull on it.

    The margin widens for as long as the slip lasts, so it always ends by believing the wheels.
    """
    state.slip_m_s = lagged(state.slip_m_s, residual_m_s, state.dt_s, SLIP_LAG_S)
    margin_m_s = 0.03 + parameters.count_m / SLIP_LAG_S + 0.05 * abs(state.belief[SPEED])
    state.slipped_s = max(state.slipped_s + (state.dt_s if state.slipping else -state.dt_s), 0.0)
    if state.slipping:
        state.slipping_s += state.dt_s
        # A slide ends, whereas a wrong slope would run the speed up for ever.
        braked_m_s2 = BRAKED_DRIFT_M_S2 * max(state.slipping_s / LONGEST_SLIDE_S, 1.0) ** 2
        drift_m_s2 = DRIFT_M_S2 if state.phase == Phase.ROLLING else braked_m_s2
        gripping = abs(state.slip_m_s) < margin_m_s + drift_m_s2 * state.slipping_s
        held_at_limit = state.grip_sign != 0
        state.gripping_s = state.gripping_s + state.dt_s if gripping and not held_at_limit else 0.0
        if state.gripping_s > REGRIP_S or not imu_is_fresh(state):
            _believe_wheels_again(state)
        return
    vibration_m_s = sqrt(state.accel_variance[0] * state.dt_s * PULL_MEMORY_S / 2)
    pulled = abs(state.speed_pull_m_s) > 2 * margin_m_s + 4 * vibration_m_s
    pulled = pulled and not _spins_undriven(parameters, state)
    sure_m_s = margin_m_s + 2 * sqrt(state.covariance[SPEED, SPEED])
    if imu_is_fresh(state) and (abs(state.slip_m_s) > sure_m_s or (pulled and state.gyro_measured)):
        _take_back_pull(state)
        state.slipping, state.gripping_s = True, 0.0


@kernel
def _spins_undriven(parameters: Parameters, state: State) -> bool:
    """No wheel spins unless the motor pushes it, so such a pull is an error of slope."""
    drag_n = parameters.rolling_resistance * parameters.mass_kg * G_M_S2
    pushed = state.direction * state.motor_force_n > drag_n
    ahead = state.direction * state.speed_pull_m_s > 0
    return state.phase == Phase.ROLLING and ahead and not pushed


@kernel
def _believe_wheels_again(state: State) -> None:
    """What is left of the gap is the accelerometer's drift, which has also moved the position."""
    drift_m_s = state.slip_m_s
    state.belief[SPEED] += drift_m_s
    state.covariance[SPEED, SPEED] += drift_m_s**2
    for axis in (X, Y):
        state.covariance[axis, axis] += (drift_m_s * min(state.slipping_s, 2.0) / 2) ** 2
    forget_slip(state)


@kernel
def forget_slip(state: State) -> None:
    state.slipping = False
    state.slipping_s = state.slip_m_s = state.speed_pull_m_s = state.pitch_pull_rad = 0.0


@kernel
def remember_pull(state: State, speed_change_m_s: float, pitch_change_rad: float) -> None:
    """What the encoders have lately done to the belief."""
    kept = PULL_MEMORY_S / (PULL_MEMORY_S + state.dt_s)
    state.speed_pull_m_s = kept * state.speed_pull_m_s + speed_change_m_s
    state.pitch_pull_rad = kept * state.pitch_pull_rad + pitch_change_rad


@kernel
def _take_back_pull(state: State) -> None:
    """The wheels were already slipping while they were still believed."""
    pull_m_s, covariance = state.speed_pull_m_s, state.covariance
    if state.gyro_measured:  # before that, the pull is the filter finding the slope
        state.belief[SPEED] -= pull_m_s
        state.belief[PITCH] -= state.pitch_pull_rad
    covariance[SPEED, SPEED] += (pull_m_s / 2) ** 2
    covariance[PITCH, PITCH] += radians(pull_m_s) ** 2
    for axis in (X, Y):
        covariance[axis, axis] += (pull_m_s * PULL_MEMORY_S / 3) ** 2
    state.speed_pull_m_s = state.pitch_pull_rad = 0.0
