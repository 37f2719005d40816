"""Faults that no device reports: they show only where two witnesses of the motion disagree."""

from math import radians, sin, sqrt, tan

from controller.estimation.wheels import side_load_g
from controller.jit import kernel
from controller.maths import G_M_S2, lagged
from controller.parameters import Parameters
from controller.reasons import CLEAR, Finding, Reason
from controller.speed.phases import BRAKE_MARGIN, STANDSTILL_M_S
from controller.state import PITCH, SIDE_COMPLIANCE, SPEED, Phase, State
from controller.steering.slip_stanley import steer_for

SILENT_M = 0.2  # these three lengths are for the reference wheelbase
GAP_LAG_M = 0.12
GAP_LASTING_M = 0.08
LOCKING_S = 0.04
LOCKING_SHARE = 0.35
JUDGING_SPEED_M_S = 0.15
MAX_STEER_GAP_RAD = 0.17
MAX_GYRO_GAP_RAD_S = radians(8)
GYRO_LAG_S = 0.15
GYRO_LASTING_S = 0.25
TELLING_M_S2 = 2.0
GATHERING_M_S2 = 0.2
UNANSWERED_S = 0.15
OVER_TARGET_M_S = 0.6
GAINED_M_S = 0.15
LEAST_BRAKING_M_S2 = 0.4
BRAKE_SLIP_M = 0.02


@kernel
def encoder_fault(parameters: Parameters, state: State) -> Finding:
    """A wheel that counts nothing, or backwards, while the vehicle travels.

    An encoder fails at a stroke. A wheel that has lost its grip takes a while to stop.
    """
    speed_m_s = state.belief[SPEED]
    if state.phase != Phase.ROLLING:
        state.silent_m[:] = state.lagging[:] = 0.0
    elif state.fresh_wheel_speed:
        for side, wheel_m_s in enumerate((state.left_speed_m_s, state.right_speed_m_s)):
            counting = wheel_m_s != 0 and wheel_m_s * speed_m_s > -0.8 * speed_m_s**2
            silent_m = state.silent_m[side] + abs(speed_m_s) * state.dt_s
            state.silent_m[side] = 0.0 if counting else silent_m
            if counting:
                behind = (abs(speed_m_s) - abs(wheel_m_s)) / max(abs(speed_m_s), JUDGING_SPEED_M_S)
                state.lagging[side] = lagged(state.lagging[side], behind, state.dt_s, LOCKING_S)
    limit_m = SILENT_M * min(parameters.size, 1.5) + 3 * parameters.count_m
    for side in range(2):
        if state.silent_m[side] > limit_m:
            locked = state.lagging[side] > LOCKING_SHARE
            return (Reason.NO_TRACTION if locked else Reason.ENCODER_DEAD), 0.0
    return CLEAR


@kernel
def turning_fault(parameters: Parameters, state: State) -> Finding:
    """The gyro, the two wheels and the steering each tell the rate of turn. The odd one is wrong.

    If it is the wheels, one of them is spinning, which is for the slip limiter to deal with.
    """
    speed_m_s = state.belief[SPEED]
    if state.phase != Phase.ROLLING or abs(speed_m_s) < JUDGING_SPEED_M_S:
        state.steer_gap_rad = state.wheel_gap_rad_s = state.steer_gap_m = state.gyro_gap_s = 0.0
        return CLEAR
    step_m = abs(speed_m_s) * state.dt_s / parameters.size
    implied_rad = steer_for(parameters, state, state.yaw_rate_rad_s / speed_m_s, side_load_g(state))
    gap_rad = implied_rad - state.smooth_servo_rad - state.steering_offset_rad
    state.steer_gap_rad = lagged(state.steer_gap_rad, gap_rad, step_m, GAP_LAG_M)

    # Both are how much faster the gyro says that it turns left.
    by_steering_rad_s = tan(state.steer_gap_rad) * speed_m_s / parameters.wheel_base_m
    by_wheels_rad_s = -state.wheel_split_m_s / parameters.wheel_tread_m
    state.wheel_gap_rad_s = lagged(state.wheel_gap_rad_s, by_wheels_rad_s, state.dt_s, GYRO_LAG_S)
    slipping_rad_s = 0.05 * abs(speed_m_s) / parameters.wheel_tread_m
    least_rad_s = min(abs(by_steering_rad_s), abs(state.wheel_gap_rad_s) - slipping_rad_s)
    outvoted = by_steering_rad_s * state.wheel_gap_rad_s > 0 and least_rad_s > MAX_GYRO_GAP_RAD_S
    state.gyro_gap_s = state.gyro_gap_s + state.dt_s if outvoted else 0.0
    # Near their limit, tyres slip by up to twice what their compliance says.
    doubt_rad = state.belief[SIDE_COMPLIANCE] * abs(state.smooth_side_load_g)
    astray = abs(state.steer_gap_rad) > MAX_STEER_GAP_RAD + doubt_rad
    state.steer_gap_m = state.steer_gap_m + step_m if astray else 0.0
    if state.gyro_gap_s < GYRO_LASTING_S and state.steer_gap_m < GAP_LASTING_M:
        return CLEAR
    by_gyro = by_wheels_rad_s / by_steering_rad_s > 0.5
    return (Reason.GYRO_DISAGREES if by_gyro else Reason.STEERING_STUCK), 0.0


@kernel
def motor_is_unanswered(parameters: Parameters, state: State) -> bool:
    """A firm push that the accelerometer does not feel, though the tyres grip."""
    asked_m_s2 = state.direction * state.motor_force_n / parameters.mass_kg
    felt_m_s2 = state.direction * state.smooth_accel_m_s2[0] + state.drag_n / parameters.mass_kg
    telling_m_s2 = min(TELLING_M_S2, 0.9 * parameters.max_force_n / parameters.mass_kg)
    # A chip not yet calibrated hides part of a push, but its offset cancels in the speed gained.
    gained_m_s2 = state.direction * (state.smooth_accel_m_s2[0] + G_M_S2 * sin(state.belief[PITCH]))
    unanswered = (
        state.phase == Phase.ROLLING
        and state.phase_s > parameters.brake_release_s + 0.2
        and not (parameters.board_holds_speed or state.slipping or state.grip_sign != 0)
        and abs(asked_m_s2) > telling_m_s2
        and felt_m_s2 / asked_m_s2 < 0.25
        and not (asked_m_s2 > 0 and gained_m_s2 > GATHERING_M_S2)
    )
    state.unanswered_s = state.unanswered_s + state.dt_s if unanswered else 0.0
    return state.unanswered_s > UNANSWERED_S


@kernel
def speed_fault(parameters: Parameters, state: State) -> Finding:
    speed_m_s = state.direction * state.belief[SPEED]
    halting = state.phase == Phase.ROLLING and not state.going
    state.slowest_m_s = min(state.slowest_m_s, max(speed_m_s, 0.0)) if halting else speed_m_s
    if state.phase != Phase.ROLLING:
        return CLEAR
    if speed_m_s > state.slowest_m_s + GAINED_M_S:
        return Reason.GAINING_SPEED, speed_m_s
    over_target = state.going and speed_m_s > state.expected_m_s + OVER_TARGET_M_S
    if over_target or speed_m_s > 1.15 * parameters.max_speed_m_s + 0.1:
        return Reason.OVERSPEED, speed_m_s
    return CLEAR


@kernel
def brake_is_slipping(parameters: Parameters, state: State) -> bool:
    """Braked wheels must keep slowing and, once they have stopped, stay where they are."""
    # A locked wheel may take up the vehicle's speed again as it finds grip.
    moving_m_s = max(state.creep_m_s, abs(state.belief[SPEED]))
    closing_s = BRAKE_MARGIN * parameters.brake_engage_s + 0.1
    closing = state.phase == Phase.SETTLING and state.phase_s < closing_s
    if (
        closing
        or state.blind
        or not state.gyro_measured
        or state.phase not in (Phase.SETTLING.value, Phase.PARKED.value)
    ):
        state.braked_m_s, state.brake_slip_m = moving_m_s, 0.0
        return False
    state.braked_m_s = max(min(state.braked_m_s - LEAST_BRAKING_M_S2 * state.dt_s, moving_m_s), 0.0)
    if state.braked_m_s < STANDSTILL_M_S:
        state.brake_slip_m += state.wheel_step_m
    slipped = abs(state.brake_slip_m) > BRAKE_SLIP_M + 2 * parameters.count_m
    if slipped or state.creep_m_s > state.braked_m_s + GAINED_M_S + state.speed_step_m_s / 2:
        state.brake_slip_m = 0.0
        return True
    return False


@kernel
def gravity_fault(state: State) -> Finding:
    """At rest an accelerometer reads 1 g, upwards. Some parts sold as the MPU6050 read half."""
    accel = state.smooth_accel_m_s2
    size_g = sqrt(accel[0] ** 2 + accel[1] ** 2 + accel[2] ** 2) / G_M_S2
    if state.still and state.gyro_measured and (abs(size_g - 1) > 0.25 or accel[2] < 0.3 * G_M_S2):
        return Reason.IMU_IMPLAUSIBLE, accel[2] / G_M_S2
    return CLEAR
