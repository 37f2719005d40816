"""Stanley's law for the rear axle, with gravity compensated through the slip that it causes.

A tyre holds side load by slipping through an angle, so on a bank the vehicle has to crab. The
law steers the direction of travel, not the nose, onto the route, and adds the angles by which
the two axles will slip.
"""

from math import atan, cos, hypot, sin, tan

from controller.estimation.motion import YAW_RATE_LAG_S
from controller.estimation.wheels import normal_gravity_m_s2, side_load_g
from controller.jit import kernel
from controller.maths import G_M_S2, TICK_S, clamp, lagged, wrap
from controller.parameters import Parameters
from controller.route.trajectory import Trajectory, place_at
from controller.state import (
    PITCH,
    ROLL,
    SERVO_TICKS,
    SIDE_COMPLIANCE,
    SLIP_OFFSET,
    SPEED,
    YAW,
    State,
)

BANK_LENGTH_M = 0.15  # these lengths are for the reference wheelbase
TYRE_LEAD_M = 0.05
CURVE_SPAN_M = 0.1
TRIM_LENGTH_M = 0.5
OFFSET_LENGTH_M = 4.0
CALMING_M = 0.03
LONGEST_CALMING_S = 0.75
TRIM_SPEED_M_S = 0.1
MAX_TRIM_RAD = 0.15


@kernel
def slip_stanley_rad(parameters: Parameters, trajectory: Trajectory, state: State) -> float:
    speed, direction = state.belief[SPEED], state.direction
    bank_rate = _bank_rate_per_m(parameters, state)
    cross_track_m, course_error_rad = _errors_ahead(parameters, trajectory, state, bank_rate)
    length_m = hypot(parameters.settle_length_m, parameters.settle_time_s * speed)
    approach_rad = direction * course_error_rad + atan(cross_track_m / (2 * length_m))
    feedback_rad = -2 * parameters.wheel_base_m / length_m * approach_rad

    bank_g = tan(state.belief[ROLL])
    state.gravity_steer_rad = steer_for(parameters, state, 0.0, bank_g)
    _learn_trim(parameters, state)
    ahead_rad = _feed_forward_rad(parameters, trajectory, state, bank_rate)
    wanted_rad = clamp(ahead_rad + feedback_rad - state.trim_rad, parameters.max_steer_rad)
    return lagged(state.steer_rad, wanted_rad, state.dt_s, _calming_s(parameters, state))


@kernel
def _calming_s(parameters: Parameters, state: State) -> float:
    """Steering acts by the metre, so at low speed it can take its time and spare the servo."""
    speed_m_s = abs(state.belief[SPEED]) / parameters.size
    return max(CALMING_M / (speed_m_s + CALMING_M / LONGEST_CALMING_S) - 2 * TICK_S, 0.0)


@kernel
def steer_for(parameters: Parameters, state: State, curvature_per_m: float, load_g: float) -> float:
    """The wheel angle that holds a curvature in the body's plane, under a side load."""
    rear = state.belief[SIDE_COMPLIANCE]
    front = rear + parameters.front_compliance_rad_per_g - parameters.rear_compliance_rad_per_g
    slip_load_g = state.direction * load_g
    return float(
        atan(parameters.wheel_base_m * curvature_per_m - rear * slip_load_g) + front * slip_load_g
    )


@kernel
def _bank_rate_per_m(parameters: Parameters, state: State) -> float:
    """How fast gravity's side load changes along the nose. The crab angle has to follow it."""
    length_m = BANK_LENGTH_M * parameters.size
    bank_g = tan(state.belief[ROLL])
    step_m = abs(state.belief[SPEED]) * state.dt_s
    state.smooth_bank = (
        bank_g if state.still else lagged(state.smooth_bank, bank_g, step_m, length_m)
    )
    return state.direction * (bank_g - state.smooth_bank) / length_m


@kernel
def _errors_ahead(
    parameters: Parameters, trajectory: Trajectory, state: State, bank_rate: float
) -> tuple[float, float]:
    """Cross-track and course error as they will be when the servo has answered."""
    belief = state.belief
    speed, pitch_rad, roll_rad = belief[SPEED], belief[PITCH], belief[ROLL]
    here = place_at(trajectory.points, trajectory.legs[state.leg], state.along_m)
    slip_rad_per_g = state.direction * belief[SIDE_COMPLIANCE]
    load_g = tan(roll_rad) + speed**2 * here.curvature_per_m / normal_gravity_m_s2(state)
    crab_rad = slip_rad_per_g * load_g * cos(roll_rad) / cos(pitch_rad)
    # Fixes show the sum of heading and slip offset far better than either, so steer by the sum.
    error_rad = wrap(belief[YAW] + belief[SLIP_OFFSET] - here.heading_rad) - crab_rad
    turn_rad_s = state.yaw_rate_rad_s * cos(roll_rad) + state.pitch_rate_rad_s * sin(roll_rad)
    error_rad_s = (
        turn_rad_s / cos(pitch_rad)
        - here.curvature_per_m * speed * cos(pitch_rad)
        - slip_rad_per_g * bank_rate * speed
    )
    ahead_s = parameters.steer_response_s + 2 * TICK_S
    return (
        state.cross_track_m + speed * ahead_s * (error_rad + ahead_s * error_rad_s / 2),
        error_rad + ahead_s * error_rad_s,
    )


@kernel
def _feed_forward_rad(
    parameters: Parameters, trajectory: Trajectory, state: State, bank_rate: float
) -> float:
    """The steering that the route will need when the servo has answered."""
    belief, leg = state.belief, trajectory.legs[state.leg]
    speed, pitch_rad, roll_rad = belief[SPEED], belief[PITCH], belief[ROLL]
    lead_s = max(parameters.steer_response_s - 2 * TICK_S, 0.0) + _calming_s(parameters, state)
    ahead_m = state.along_m + lead_s * abs(speed) + TYRE_LEAD_M * parameters.size
    span_m = CURVE_SPAN_M * parameters.size
    curvature = place_at(trajectory.points, leg, ahead_m).curvature_per_m
    further = place_at(trajectory.points, leg, ahead_m + span_m).curvature_per_m
    nearer = place_at(trajectory.points, leg, ahead_m - span_m).curvature_per_m
    curvature_rate = state.direction * (further - nearer) / (2 * span_m)
    g_per_curvature = speed**2 / normal_gravity_m_s2(state)
    # The route is drawn in plan. On a bank, pitching turns the vehicle in plan too, and a side
    # load that changes needs a change of crab angle.
    in_body_per_m = (
        curvature * cos(pitch_rad) ** 2 / cos(roll_rad)
        - state.pitch_rate_rad_s * tan(roll_rad) * speed / (speed**2 + 0.04)
        + state.direction * belief[SIDE_COMPLIANCE] * (bank_rate + g_per_curvature * curvature_rate)
    )
    return steer_for(parameters, state, in_body_per_m, tan(roll_rad) + g_per_curvature * curvature)


@kernel
def _learn_trim(parameters: Parameters, state: State) -> None:
    """The gap between the steering that the motion implies and that which was commanded.

    Over half a metre it takes up soft patches and errors in the tyre settings. Over several,
    what remains is the linkage's own offset.
    """
    speed = state.belief[SPEED]
    if state.direction * speed < TRIM_SPEED_M_S or state.slipping:
        return
    implied_rad = steer_for(parameters, state, state.yaw_rate_rad_s / speed, side_load_g(state))
    step_m = abs(speed) * state.dt_s / parameters.size
    gap_rad = implied_rad - state.smooth_servo_rad
    state.trim_rad = clamp(lagged(state.trim_rad, gap_rad, step_m, TRIM_LENGTH_M), MAX_TRIM_RAD)
    state.steering_offset_rad = lagged(
        state.steering_offset_rad, state.trim_rad, step_m, OFFSET_LENGTH_M
    )


@kernel
def model_servo(parameters: Parameters, state: State) -> None:
    """Where the commands should have put the servo, filtered as the yaw rate is."""
    state.steer_history_rad[state.steer_count % SERVO_TICKS] = state.steer_rad
    delayed = (state.steer_count - parameters.steer_delay_ticks) % SERVO_TICKS
    state.steer_count += 1
    wanted_rad = lagged(
        state.servo_rad, state.steer_history_rad[delayed], state.dt_s, parameters.steer_lag_s
    )
    sweep_rad = parameters.max_steer_rate_rad_s * state.dt_s
    state.servo_rad += clamp(wanted_rad - state.servo_rad, sweep_rad)
    # On soft tyres the body takes time to start turning, and more of it at speed.
    body_lag_s = state.belief[SIDE_COMPLIANCE] * abs(state.belief[SPEED]) / G_M_S2
    state.smooth_servo_rad = lagged(
        state.smooth_servo_rad, state.servo_rad, state.dt_s, YAW_RATE_LAG_S + body_lag_s
    )
