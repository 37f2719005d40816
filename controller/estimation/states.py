"""What the filter believes at first, how fast that goes stale, and how far it may stray."""

from math import atan2, hypot, radians

from controller.estimation.kalman import loosen, set_belief
from controller.jit import kernel
from controller.maths import clamp, wrap
from controller.parameters import Parameters, Source
from controller.state import (
    DRIVE_COMPLIANCE,
    FIX_LATENCY,
    GYRO_BIAS,
    GYRO_ERROR,
    PITCH,
    ROLL,
    SIDE_COMPLIANCE,
    SIDE_SPEED,
    SLIP_OFFSET,
    SPEED,
    WHEEL_ERROR,
    YAW,
    State,
    X,
    Y,
)

# These show only against fixes, and only while the vehicle moves.
LEARNED_FROM_FIXES = sum(
    1 << index
    for index in (
        GYRO_ERROR + 2,
        WHEEL_ERROR,
        SIDE_COMPLIANCE,
        DRIVE_COMPLIANCE,
        SLIP_OFFSET,
        FIX_LATENCY,
    )
)
LEARNED_FROM_TURNS = 0b111 << GYRO_ERROR
PLACE = 1 << X | 1 << Y  # at rest only a fix may move it
LEARNING_SPEED_M_S = 0.1
LEARNING_TURN_RAD_S = 0.05
LEARNING_DISTANCE_M = 0.3
SLIP_OFFSET_FADE_M = 50.0
GYRO_DRIFT_RAD2_S3 = 2 * radians(0.01) ** 2 / 100
MAX_COMPLIANCE_RAD_PER_G = 1.5
MAX_PITCH_RAD = 1.4  # Euler rates have no meaning with the nose straight up


@kernel
def begin(parameters: Parameters, state: State) -> None:
    """Start from the first IMU sample and wheel speed, at rest or on the move."""
    speed_m_s = (state.left_speed_m_s + state.right_speed_m_s) / 2
    at_rest = abs(speed_m_s) < 0.05
    accel = state.accel_m_s2
    set_belief(state, PITCH, atan2(-accel[0], hypot(accel[1], accel[2])), 0.15)
    set_belief(state, ROLL, atan2(accel[1], accel[2]), 0.15)
    set_belief(state, SPEED, speed_m_s, 0.1)
    set_belief(state, SIDE_SPEED, 0.0, 0.1)
    for axis in range(3):
        set_belief(state, GYRO_BIAS + axis, state.gyro_rad_s[axis] if at_rest else 0.0, radians(3))
    for axis in range(2):
        set_belief(state, GYRO_ERROR + axis, parameters.gyro_leak[axis], parameters.gyro_leak_sigma)
    set_belief(state, GYRO_ERROR + 2, 0.0, 0.015)
    compliance = parameters.rear_compliance_rad_per_g
    set_belief(state, WHEEL_ERROR, 0.0, 0.01)
    set_belief(state, SIDE_COMPLIANCE, compliance, 0.4 * compliance)
    set_belief(state, DRIVE_COMPLIANCE, compliance / 1.5, compliance / 3)
    set_belief(state, SLIP_OFFSET, 0.0, 0.003)
    # A receiver does not say how long it took over a fix. Other sources give an age.
    set_belief(state, FIX_LATENCY, 0.0, 0.06 if parameters.source == Source.GNSS else 0.005)
    state.wheel_speed_m_s = speed_m_s
    for axis in range(3):  # it stands in on a tick with no sample, which may be the very next
        state.smooth_accel_m_s2[axis] = accel[axis]
    state.resting_s = 1.0 if at_rest else 0.0
    state.smooth_pitch_rad, state.smooth_roll_rad = state.belief[PITCH], state.belief[ROLL]
    state.estimating = True


@kernel
def drift(parameters: Parameters, state: State, step_m: float) -> None:
    """Sensors drift with time and temperature; tyres change with the ground that they meet."""
    for axis in range(3):
        loosen(state, GYRO_BIAS + axis, GYRO_DRIFT_RAD2_S3 * state.dt_s, 1.0)
    if not learning(state):
        return
    compliance = max(parameters.rear_compliance_rad_per_g, state.belief[SIDE_COMPLIANCE])
    loosen(state, WHEEL_ERROR, 1e-5 * step_m, 0.02)
    loosen(state, SIDE_COMPLIANCE, (0.09 * compliance) ** 2 * step_m, 0.5 * compliance)
    loosen(state, DRIVE_COMPLIANCE, (0.03 * compliance) ** 2 * step_m, 0.4 * compliance)
    # An axle is nearly square. Unless the offset fades, the chip's own skew walks it and the
    # heading apart, since fixes show little but their sum.
    faded_rad = state.belief[SLIP_OFFSET] * step_m / SLIP_OFFSET_FADE_M
    state.belief[SLIP_OFFSET] -= faded_rad
    state.belief[YAW] += faded_rad
    loosen(state, SLIP_OFFSET, 1e-6 * step_m, 0.005)
    loosen(state, GYRO_ERROR + 2, 1e-9 * step_m, 0.015)
    loosen(state, FIX_LATENCY, 1e-8 * step_m, 0.01)


@kernel
def learning(state: State) -> bool:
    """Whether it moves among fresh fixes, so that the tyres' and sensors' errors can be seen."""
    return bool(
        state.had_fix
        and state.fix_age_s < 1.0
        and abs(state.belief[SPEED]) > LEARNING_SPEED_M_S
        and state.travelled_m > LEARNING_DISTANCE_M
        and state.heading_confirmed
        and not state.slipping
    )


@kernel
def hidden_on_a_straight(state: State) -> int:
    """Only a turn shows the gyro's scale and leak.

    Without one, the yaw rate is noise and the steering's answer to it, which would walk them away.
    """
    turning = abs(state.yaw_rate_rad_s) > LEARNING_TURN_RAD_S
    return 0 if turning else LEARNED_FROM_TURNS


@kernel
def keep_in_bounds(state: State) -> None:
    belief = state.belief
    belief[YAW], belief[ROLL] = wrap(belief[YAW]), wrap(belief[ROLL])
    belief[PITCH] = clamp(belief[PITCH], MAX_PITCH_RAD)
    for axis in range(3):
        belief[GYRO_BIAS + axis] = clamp(belief[GYRO_BIAS + axis], radians(45))
        belief[GYRO_ERROR + axis] = clamp(belief[GYRO_ERROR + axis], 0.1)
    for index in (SIDE_COMPLIANCE, DRIVE_COMPLIANCE):
        belief[index] = min(max(belief[index], 0.0), MAX_COMPLIANCE_RAD_PER_G)
    belief[WHEEL_ERROR] = clamp(belief[WHEEL_ERROR], 0.1)
    belief[SLIP_OFFSET] = clamp(belief[SLIP_OFFSET], 0.05)
    belief[FIX_LATENCY] = clamp(belief[FIX_LATENCY], 0.3)
