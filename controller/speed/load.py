"""Learns the mass and drag that the motor feels, for the feed-forward and never for a limit.

The motor's force is mass times what the accelerometer reads along the nose, plus drag. That is a
straight line, fitted by a two-state Kalman filter.
"""

from math import sqrt

from controller.estimation.motion import ACCEL_LAG_S
from controller.jit import kernel
from controller.maths import G_M_S2, lagged
from controller.parameters import Parameters
from controller.state import SPEED, State

LAG_S = 0.3
USUAL_LAG_S = 4.0
TELLING_M_S2 = 0.2
LEARNING_SPEED_M_S = 0.1
LIGHTEST, HEAVIEST = 0.4, 2.5  # of the mass in the settings
MAX_DRAG_G = 0.3


@kernel
def doubt_load(parameters: Parameters, state: State) -> None:
    """Whenever it stands, it may be loaded or unloaded."""
    weight_n = parameters.mass_kg * G_M_S2
    if state.mass_kg == 0:
        state.mass_kg = parameters.mass_kg
        state.drag_n = parameters.rolling_resistance * weight_n
    state.mass_variance = (0.4 * parameters.mass_kg) ** 2
    state.drag_variance = (0.02 * weight_n) ** 2
    state.mass_drag_covariance = 0.0
    state.seen_force_n = state.seen_accel_m_s2 = state.seen_rolling = state.usual_accel_m_s2 = 0.0
    state.motor_force_n = state.force_n


@kernel
def learn_load(parameters: Parameters, state: State) -> None:
    dt_s, direction = state.dt_s, state.direction
    # The force is delayed as much as the accelerometer's reading has been.
    state.motor_force_n = lagged(
        state.motor_force_n, state.force_n, dt_s, parameters.drive_response_s + ACCEL_LAG_S
    )
    speed_m_s = direction * state.belief[SPEED]
    if speed_m_s < LEARNING_SPEED_M_S or state.slipping or parameters.board_holds_speed:
        return
    accel_m_s2 = direction * state.smooth_accel_m_s2[0]
    state.seen_force_n = lagged(state.seen_force_n, direction * state.motor_force_n, dt_s, LAG_S)
    state.seen_accel_m_s2 = lagged(state.seen_accel_m_s2, accel_m_s2, dt_s, LAG_S)
    state.seen_rolling = lagged(state.seen_rolling, 1.0, dt_s, LAG_S)
    state.usual_accel_m_s2 = lagged(state.usual_accel_m_s2, accel_m_s2, dt_s, USUAL_LAG_S)
    state.drag_variance += (0.003 * parameters.mass_kg * G_M_S2) ** 2 * speed_m_s * dt_s
    _fit(parameters, state)


@kernel
def _fit(parameters: Parameters, state: State) -> None:
    accel, rolling = state.seen_accel_m_s2, state.seen_rolling
    residual_n = state.seen_force_n - state.mass_kg * accel - state.drag_n * rolling
    by_mass = state.mass_variance * accel + state.mass_drag_covariance * rolling
    by_drag = state.mass_drag_covariance * accel + state.drag_variance * rolling
    # Filtered values share their errors from tick to tick, so each counts for little.
    noise_variance = (0.08 * parameters.mass_kg) ** 2 * 2 * LAG_S / state.dt_s
    variance = by_mass * accel + by_drag * rolling + noise_variance
    # At a steady pull only vibration varies, and fitting to that would shrink the mass.
    vibration_m_s2 = sqrt(state.accel_variance[0] * state.dt_s / (2 * LAG_S))
    if abs(accel - state.usual_accel_m_s2) > max(TELLING_M_S2, 5 * vibration_m_s2):
        mass_kg = state.mass_kg + by_mass / variance * residual_n
        state.mass_kg = min(
            max(mass_kg, LIGHTEST * parameters.mass_kg), HEAVIEST * parameters.mass_kg
        )
        state.mass_variance -= by_mass**2 / variance
    drag_n = state.drag_n + by_drag / variance * residual_n
    state.drag_n = min(max(drag_n, 0.0), MAX_DRAG_G * parameters.mass_kg * G_M_S2)
    state.drag_variance -= by_drag**2 / variance
    state.mass_drag_covariance -= by_mass * by_drag / variance
