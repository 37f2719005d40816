"""Carries the belief forward by one tick on the IMU.

Speed is integrated from the accelerometer, and the wheels then correct it. Whatever
acceleration they do not confirm is gravity, so slope stays right while speeding up and turning.

The accelerometer's offset is left to calibration. Together with the gyro's leak it looks just like
a tilt, so a filter that learned it would walk all three away, by degrees in an hour of laps.
"""

from math import cos, radians, sin, tan

from controller.estimation.kalman import propagate
from controller.estimation.sensing import imu_is_fresh
from controller.estimation.states import drift
from controller.jit import kernel
from controller.maths import G_M_S2, TICK_S, Vector, clamp, cross, lagged, to_map
from controller.parameters import Parameters
from controller.state import (
    GYRO_BIAS,
    GYRO_ERROR,
    HEIGHT,
    HISTORY_TICKS,
    ODOMETRY,
    PITCH,
    ROLL,
    SIDE_SPEED,
    SPEED,
    YAW,
    State,
    X,
    Y,
)

YAW_RATE_LAG_S = 0.0233
PITCH_RATE_LAG_S = 0.09
ACCEL_LAG_S = 0.1
GYRO_NOISE_RAD_S = radians(0.05)  # the least that is assumed, for the mean over a tick
ACCEL_NOISE_M_S2 = 0.05
BLIND_ACCEL_M_S2 = 2.0
BLIND_WANDER = 0.05  # metres or radians, in a second


@kernel
def predict(parameters: Parameters, state: State) -> None:
    if imu_is_fresh(state):
        rates = _body_rates(state)
        force = _specific_force(parameters, state, rates)
    else:
        rates, force = _motion_without_imu(parameters, state)
    _fill_jacobian(state, rates)
    propagate(state)
    step_m = abs(state.belief[SPEED]) * state.dt_s
    _add_noise(state, rates, step_m)
    drift(parameters, state, step_m)
    _integrate(state, rates, force)
    state.travelled_m += 0.0 if state.still else step_m
    state.pitch_rate_rad_s = lagged(state.pitch_rate_rad_s, rates[1], state.dt_s, PITCH_RATE_LAG_S)
    state.yaw_rate_rad_s = lagged(state.yaw_rate_rad_s, rates[2], state.dt_s, YAW_RATE_LAG_S)
    for axis in range(3):
        state.smooth_accel_m_s2[axis] = lagged(
            state.smooth_accel_m_s2[axis], force[axis], state.dt_s, ACCEL_LAG_S
        )


@kernel
def _body_rates(state: State) -> Vector:
    """A parked vehicle may rock on its tyres but does not turn, so its heading does not drift."""
    gyro, belief = state.gyro_rad_s, state.belief
    turn_rad_s = 0.0 if state.still else gyro[2] - belief[GYRO_BIAS + 2]
    return (
        gyro[0] - belief[GYRO_BIAS] - belief[GYRO_ERROR] * turn_rad_s,
        gyro[1] - belief[GYRO_BIAS + 1] - belief[GYRO_ERROR + 1] * turn_rad_s,
        turn_rad_s * (1 - belief[GYRO_ERROR + 2]),
    )


@kernel
def _specific_force(parameters: Parameters, state: State, rates: Vector) -> Vector:
    """At base_link. The chip, away from it, also feels the body swing."""
    if not state.sampled:  # the last sample may be the leading edge of a shock that clipped
        return state.smooth_accel_m_s2[0], state.smooth_accel_m_s2[1], state.smooth_accel_m_s2[2]
    position, spin_up = parameters.imu_position_m, state.spin_up_rad_s2
    lever_m = (position[0], position[1], position[2])
    tangential = cross((spin_up[0], spin_up[1], spin_up[2]), lever_m)
    centripetal = cross(rates, cross(rates, lever_m))
    accel = state.accel_m_s2
    return (
        accel[0] - tangential[0] - centripetal[0],
        accel[1] - tangential[1] - centripetal[1],
        accel[2] - tangential[2] - centripetal[2],
    )


@kernel
def _motion_without_imu(parameters: Parameters, state: State) -> tuple[Vector, Vector]:
    """Suppose a steady speed on an even slope, turning as the wheels say, and doubt all of it."""
    belief, dt_s = state.belief, state.dt_s
    turn_rad_s = (state.right_speed_m_s - state.left_speed_m_s) / parameters.wheel_tread_m
    level_m_s2 = G_M_S2 * cos(belief[PITCH])
    force = (
        -G_M_S2 * sin(belief[PITCH]),
        level_m_s2 * sin(belief[ROLL]) + turn_rad_s * belief[SPEED],
        level_m_s2 * cos(belief[ROLL]),
    )
    for index in (SPEED, SIDE_SPEED):
        state.covariance[index, index] += BLIND_ACCEL_M_S2**2 * TICK_S * dt_s
    if not state.still:
        for index in (X, Y, YAW, PITCH, ROLL):
            state.covariance[index, index] += BLIND_WANDER**2 * dt_s
    if state.overran:  # it may have stopped anywhere in the gap
        for index in (X, Y):
            state.covariance[index, index] += (belief[SPEED] * dt_s / 2) ** 2
    return (0.0, 0.0, clamp(turn_rad_s, 3.0)), force


@kernel
def _heading_rate_rad_s(state: State, rates: Vector) -> float:
    roll_rad = state.belief[ROLL]
    turn_rad_s = rates[1] * sin(roll_rad) + rates[2] * cos(roll_rad)
    return 0.0 if state.still else turn_rad_s / cos(state.belief[PITCH])


@kernel
def _integrate(state: State, rates: Vector, force: Vector) -> None:
    belief, dt_s = state.belief, state.dt_s
    pitch_rad, roll_rad = belief[PITCH], belief[ROLL]
    speed, side_speed = belief[SPEED], belief[SIDE_SPEED]
    turn_rad = _heading_rate_rad_s(state, rates) * dt_s
    speed_change = (force[0] + rates[2] * side_speed + G_M_S2 * sin(pitch_rad)) * dt_s
    side_change = (force[1] - rates[2] * speed - G_M_S2 * cos(pitch_rad) * sin(roll_rad)) * dt_s
    travel_m = ((speed + speed_change / 2) * dt_s, (side_speed + side_change / 2) * dt_s, 0.0)
    if state.still:
        travel_m = (0.0, 0.0, 0.0)
    east_m, north_m, up_m = to_map(travel_m, roll_rad, pitch_rad, belief[YAW] + turn_rad / 2)
    pitch_change = (rates[1] * cos(roll_rad) - rates[2] * sin(roll_rad)) * dt_s
    roll_change = rates[0] * dt_s + turn_rad * sin(pitch_rad)
    for index, change in enumerate((east_m, north_m, turn_rad, pitch_change, roll_change)):
        belief[index] += change
        state.odometry[index] += change
    belief[SPEED] += speed_change
    belief[SIDE_SPEED] += side_change
    state.height_m += up_m
    state.odometry[HEIGHT] += up_m
    state.guess_yaw_rad += turn_rad

    slot = state.history_count % HISTORY_TICKS
    state.history_t_s[slot] = state.t_s
    for index in range(ODOMETRY):
        state.history[slot, index] = state.odometry[index]
    state.history_count += 1


@kernel
def _fill_jacobian(state: State, rates: Vector) -> None:
    belief, jacobian, dt_s = state.belief, state.jacobian, state.dt_s
    yaw_rad, pitch_rad, roll_rad = belief[YAW], belief[PITCH], belief[ROLL]
    speed, side_speed = belief[SPEED], belief[SIDE_SPEED]
    sin_roll, cos_roll = sin(roll_rad), cos(roll_rad)
    sin_pitch, cos_pitch = sin(pitch_rad), cos(pitch_rad)
    heading_rate = _heading_rate_rad_s(state, rates)
    pitch_rate = rates[1] * cos_roll - rates[2] * sin_roll
    turning = 0.0 if state.still else 1.0
    jacobian[:] = 0.0

    ahead = to_map((1.0, 0.0, 0.0), roll_rad, pitch_rad, yaw_rad)
    left = to_map((0.0, 1.0, 0.0), roll_rad, pitch_rad, yaw_rad)
    for axis in (X, Y):
        jacobian[axis, SPEED], jacobian[axis, SIDE_SPEED] = ahead[axis] * dt_s, left[axis] * dt_s
    jacobian[X, YAW] = -(ahead[1] * speed + left[1] * side_speed) * dt_s
    jacobian[Y, YAW] = (ahead[0] * speed + left[0] * side_speed) * dt_s
    jacobian[X, PITCH] = -speed * sin_pitch * cos(yaw_rad) * dt_s
    jacobian[Y, PITCH] = -speed * sin_pitch * sin(yaw_rad) * dt_s

    jacobian[YAW, PITCH] = heading_rate * tan(pitch_rad) * dt_s
    jacobian[YAW, ROLL] = turning * pitch_rate / cos_pitch * dt_s
    jacobian[PITCH, ROLL] = -heading_rate * cos_pitch * dt_s
    jacobian[ROLL, PITCH] = heading_rate / cos_pitch * dt_s
    jacobian[ROLL, ROLL] = turning * pitch_rate * tan(pitch_rad) * dt_s

    jacobian[SPEED, PITCH] = G_M_S2 * cos_pitch * dt_s
    jacobian[SPEED, SIDE_SPEED] = rates[2] * dt_s
    jacobian[SIDE_SPEED, PITCH] = G_M_S2 * sin_pitch * sin_roll * dt_s
    jacobian[SIDE_SPEED, ROLL] = -G_M_S2 * cos_pitch * cos_roll * dt_s
    jacobian[SIDE_SPEED, SPEED] = -rates[2] * dt_s

    # How each moving belief's rate depends on the gyro's x, y and z.
    yaw_by_y, yaw_by_z = turning * sin_roll / cos_pitch, turning * cos_roll / cos_pitch
    for index, by_gyro in (
        (YAW, (0.0, yaw_by_y, yaw_by_z)),
        (PITCH, (0.0, cos_roll, -turning * sin_roll)),
        (ROLL, (1.0, yaw_by_y * sin_pitch, yaw_by_z * sin_pitch)),
        (SPEED, (0.0, 0.0, turning * side_speed)),
        (SIDE_SPEED, (0.0, 0.0, -turning * speed)),
    ):
        for axis in range(3):
            jacobian[index, GYRO_BIAS + axis] = -by_gyro[axis] * dt_s
            jacobian[index, GYRO_ERROR + axis] = -by_gyro[axis] * state.yaw_rate_rad_s * dt_s


@kernel
def _add_noise(state: State, rates: Vector, step_m: float) -> None:
    """The IMU is trusted as far as its measured vibration allows, whatever carries it."""
    covariance, dt_s = state.covariance, state.dt_s
    covariance[X, X] += 0.002**2 * step_m
    covariance[Y, Y] += 0.002**2 * step_m
    for axis, index in enumerate((ROLL, PITCH, YAW)):
        if index != YAW or not state.still:
            covariance[index, index] += (GYRO_NOISE_RAD_S**2 + state.gyro_variance[axis]) * dt_s**2
            covariance[index, index] += (0.001 * rates[2]) ** 2 * dt_s
    for axis, index in enumerate((SPEED, SIDE_SPEED)):
        covariance[index, index] += (ACCEL_NOISE_M_S2**2 + state.accel_variance[axis]) * dt_s**2
