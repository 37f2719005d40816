"""Knows when the vehicle stands still, and then measures the gyro's bias."""

from math import radians, sqrt

from controller.estimation.kalman import fuse, new_measurement, residual_variance
from controller.estimation.sensing import imu_is_fresh
from controller.estimation.states import LEARNED_FROM_FIXES, PLACE
from controller.jit import kernel
from controller.maths import lagged
from controller.state import GYRO_BIAS, SPEED, Phase, State

CREEP_M_S = 0.03
TURNING_RAD_S = radians(2)
REST_S = 0.3
WINDOW_S = 0.995
BIAS_SIGMA_RAD_S = radians(0.01)
GATE_SIGMAS = 5.0
STUBBORN_WINDOWS = 5


@kernel
def watch_rest(state: State) -> None:
    """Locked wheels also read zero in a slide, so the IMU has to agree."""
    wheels_m_s = max(abs(state.left_speed_m_s), abs(state.right_speed_m_s))
    state.creep_m_s = lagged(state.creep_m_s, wheels_m_s, state.dt_s, 0.05)
    turn_rad_s = abs(state.gyro_rad_s[2] - state.belief[GYRO_BIAS + 2])
    turn_limit_rad_s = TURNING_RAD_S + GATE_SIGMAS * sqrt(
        state.gyro_variance[2] + state.covariance[GYRO_BIAS + 2, GYRO_BIAS + 2]
    )
    resting = (
        state.phase != Phase.ROLLING
        and state.creep_m_s < CREEP_M_S
        and abs(state.belief[SPEED]) < 2 * CREEP_M_S
        and (turn_rad_s < turn_limit_rad_s or not imu_is_fresh(state))
    )
    state.resting_s = state.resting_s + state.dt_s if resting else 0.0
    state.still = state.resting_s > REST_S


@kernel
def measure_gyro_bias(state: State) -> None:
    """Average the IMU second by second, and believe two seconds running that agree.

    A vehicle that is being loaded rocks and settles with its wheels still. That shows as a
    change in the mean rate or in the direction of gravity, and such seconds are passed over.
    """
    if not state.still or not imu_is_fresh(state):
        state.window_sum[:] = 0.0
        state.window_s = 0.0
        state.has_last_window = False
        return
    for axis in range(3):
        state.window_sum[axis] += state.gyro_rad_s[axis] * state.dt_s
    for axis in range(2):
        state.window_sum[3 + axis] += state.accel_m_s2[axis] * state.dt_s
    state.window_s += state.dt_s
    if state.window_s < WINDOW_S:
        return
    if state.has_last_window and _windows_agree(state):
        _use_window(state)
    for channel in range(5):
        state.last_window[channel] = state.window_sum[channel] / state.window_s
    state.window_sum[:] = 0.0
    state.window_s = 0.0
    state.has_last_window = True


@kernel
def _window_sigma(state: State, channel: int) -> float:
    share = state.dt_s / state.window_s
    if channel < 3:
        return sqrt(BIAS_SIGMA_RAD_S**2 + state.gyro_variance[channel] * share)
    return sqrt(0.002**2 + state.accel_variance[channel - 3] * share)


@kernel
def _windows_agree(state: State) -> bool:
    for channel in range(5):
        change = state.window_sum[channel] / state.window_s - state.last_window[channel]
        if abs(change) > GATE_SIGMAS * sqrt(2.0) * _window_sigma(state, channel):
            return False
    return True


@kernel
def _use_window(state: State) -> None:
    """A bias far from the known one is believed only when it lasts, as a warmer chip's does."""
    odd = False
    for axis in range(3):
        index = GYRO_BIAS + axis
        mean_rad_s = (state.window_sum[axis] / state.window_s + state.last_window[axis]) / 2
        residual = mean_rad_s - state.belief[index]
        if state.odd_windows >= STUBBORN_WINDOWS or not state.gyro_measured:
            state.covariance[index, index] += residual**2
        new_measurement(state)
        state.sensitivity[index] = 1.0
        variance = residual_variance(state, _window_sigma(state, axis) ** 2)
        if residual**2 < GATE_SIGMAS**2 * variance:
            fuse(state, residual, variance, LEARNED_FROM_FIXES | PLACE)
        else:
            odd = True
    state.odd_windows = state.odd_windows + 1 if odd else 0
    state.gyro_measured = True
