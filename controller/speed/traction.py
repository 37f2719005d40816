"""Backs the force off when the driven wheels spin or lock, and feeds it in again as they grip.

A wheel that has let go has a tenth of the vehicle's inertia to push against, so the speed loop's
gain would make it oscillate. This loop is gentle enough for a free wheel.
"""

from math import sqrt

from controller.jit import kernel
from controller.parameters import Parameters
from controller.state import SPEED, State

MAX_SLIP = 0.3  # by here a tyre gives nearly all that it has, and still holds some side load
MAX_CREEP_M_S = 0.08
WHEEL_SHARE = 0.15  # of the speed loop's gain


@kernel
def wheel_slip_m_s(state: State) -> float:
    """Along the direction of travel: positive spins, and negative locks."""
    return float(state.direction * (state.wheel_speed_m_s - state.belief[SPEED]))


@kernel
def within_grip_n(parameters: Parameters, state: State, force_n: float) -> float:
    """The force to apply in place of `force_n`. Both are along the direction of travel."""
    slip_m_s = wheel_slip_m_s(state)
    allowed_m_s = MAX_SLIP * abs(state.belief[SPEED]) + MAX_CREEP_M_S + state.speed_step_m_s / 2
    if state.slipping:  # or the accelerometer's drift would pass for slip, and starve the drive
        allowed_m_s += 3 * sqrt(state.covariance[SPEED, SPEED])
    if state.grip_sign == 0:
        if abs(slip_m_s) < allowed_m_s:
            return force_n
        # The accelerometer tells what the tyres were giving as they let go.
        state.grip_sign = 1.0 if slip_m_s > 0 else -1.0
        given_n = state.mass_kg * state.direction * state.accel_m_s2[0] / 2
        given_n += state.mass_kg * state.direction * state.smooth_accel_m_s2[0] / 2
        state.grip_n = min(state.grip_sign * (given_n + state.drag_n), state.grip_sign * force_n)

    gain = parameters.speed_gain_per_s
    spare_n = WHEEL_SHARE * gain * parameters.mass_kg * (allowed_m_s - state.grip_sign * slip_m_s)
    gripping = state.grip_sign * slip_m_s < allowed_m_s / 3
    state.grip_n += (2.5 if gripping else 0.5) * gain * spare_n * state.dt_s
    limit_n = state.grip_n + spare_n
    if state.grip_sign * force_n > limit_n:
        return float(state.grip_sign * limit_n)
    if spare_n > 0:
        state.grip_sign = 0.0
    return force_n
