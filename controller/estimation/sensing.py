"""Raw Inputs become body-frame means and wheel speeds. Impossible values go no further."""

from controller.jit import kernel
from controller.maths import TICK_S, lagged
from controller.parameters import Parameters
from controller.records import MAX_IMU_SAMPLES, Inputs
from controller.state import State

MAX_STEP_S = 0.5
MAX_TIME_S = 1e11
MAX_ACCEL_M_S2 = 200.0  # past the widest range of the chip
MAX_GYRO_RAD_S = 40.0
MAX_WHEEL_M_S = 150.0
MAX_WHEEL_RAD = 1e12
MAX_POSITION_M = 1e8
VIBRATION_LAG_S = 0.5
SILENT_S = 0.1
BRAKED_S = 3.0
BATTERY_LAG_S = 0.3
CATCH_UP_S = 0.06
FRESH_S = 0.07
OVERRUN_S = 0.05  # half of the microcontroller's patience


@kernel
def sense(parameters: Parameters, state: State, inputs: Inputs) -> None:
    state.bad_value = False
    _read_clock(state, inputs)
    _read_imu(parameters, state, inputs)
    _read_board(parameters, state, inputs)
    state.broker_lost = inputs.broker_lost
    state.fix_quality = inputs.fix_quality if inputs.has_fix else state.fix_quality
    if inputs.has_fix and not _fix_is_possible(inputs):
        state.bad_value = True


@kernel
def imu_is_fresh(state: State) -> bool:
    """Whether the last samples can still stand in for those that are missing."""
    return state.imu_age_s < FRESH_S and state.catching_up_s <= 0


@kernel
def _read_clock(state: State, inputs: Inputs) -> None:
    state.dt_s = TICK_S
    if abs(inputs.t_s) < MAX_TIME_S:
        if state.running_s > 0 and inputs.t_s > state.t_s:
            state.dt_s = min(max(inputs.t_s - state.t_s, 1e-4), MAX_STEP_S)
        state.t_s = inputs.t_s
    else:
        state.bad_value = True
    state.running_s += state.dt_s
    state.imu_age_s += state.dt_s
    state.board_age_s += state.dt_s
    state.fix_age_s += state.dt_s
    state.clear_s = 0.0 if state.protective_stop else state.clear_s + state.dt_s
    state.overran = inputs.lateness_s > OVERRUN_S
    if state.overran:  # the sensors were not silent; nobody was listening
        state.imu_age_s = state.board_age_s = 0.0
    # The IMU's account of a gap is lost, so the wheels must first tell what the speed has become.
    state.catching_up_s = CATCH_UP_S if state.overran else state.catching_up_s - state.dt_s


@kernel
def _age_s(state: State, read_s: float) -> float:
    """What was read just before a freeze is old through no fault of the sensor's."""
    return 0.0 if state.overran else max(0.0, state.t_s - read_s)


@kernel
def _read_imu(parameters: Parameters, state: State, inputs: Inputs) -> None:
    """The tick's mean stands for the whole tick, so the chip's clock error scales nothing."""
    count = min(inputs.imu_count, MAX_IMU_SAMPLES)
    state.spin_up_rad_s2[:] = 0.0
    state.sampled = count > 0
    if count <= 0:
        return
    if not _imu_is_possible(inputs, count):
        state.bad_value = True
        return
    for axis in range(3):
        accel_m_s2 = gyro_rad_s = 0.0
        for chip_axis in range(3):
            share = parameters.body_from_chip[axis, chip_axis]
            accel_m_s2 -= share * parameters.accel_offset_m_s2[chip_axis]
            for sample in range(count):
                accel_m_s2 += share * inputs.imu_accel_m_s2[sample, chip_axis] / count
                gyro_rad_s += share * inputs.imu_gyro_rad_s[sample, chip_axis] / count
        if state.has_imu:
            _measure_vibration(state, axis, accel_m_s2, gyro_rad_s)
        state.accel_m_s2[axis], state.gyro_rad_s[axis] = accel_m_s2, gyro_rad_s
    state.has_imu = True
    state.imu_age_s = _age_s(state, inputs.imu_t_s[count - 1])


@kernel
def _measure_vibration(state: State, axis: int, accel_m_s2: float, gyro_rad_s: float) -> None:
    """A vehicle hardly changes its motion in a tick, so the difference is two samples of noise."""
    accel_change = accel_m_s2 - state.accel_m_s2[axis]
    gyro_change = gyro_rad_s - state.gyro_rad_s[axis]
    state.spin_up_rad_s2[axis] = gyro_change / state.dt_s
    state.accel_variance[axis] = lagged(
        state.accel_variance[axis], accel_change**2 / 2, state.dt_s, VIBRATION_LAG_S
    )
    state.gyro_variance[axis] = lagged(
        state.gyro_variance[axis], gyro_change**2 / 2, state.dt_s, VIBRATION_LAG_S
    )


@kernel
def _imu_is_possible(inputs: Inputs, count: int) -> bool:
    for sample in range(count):
        for axis in range(3):
            if not (
                abs(inputs.imu_t_s[sample]) < MAX_TIME_S
                and abs(inputs.imu_accel_m_s2[sample, axis]) < MAX_ACCEL_M_S2
                and abs(inputs.imu_gyro_rad_s[sample, axis]) < MAX_GYRO_RAD_S
            ):
                return False
    return True


@kernel
def _read_board(parameters: Parameters, state: State, inputs: Inputs) -> None:
    state.fresh_wheel_speed = False
    state.wheel_step_m = 0.0
    if not inputs.has_board:
        # A silent board brakes. Once that must have stopped it, the IMU alone would only drift.
        if state.has_wheel_speed and state.board_age_s > (SILENT_S if state.still else BRAKED_S):
            state.left_speed_m_s = state.right_speed_m_s = 0.0
            state.fresh_wheel_speed = True
        return
    state.board_armed, state.board_estop = inputs.board_armed, inputs.board_estop
    state.protective_stop = inputs.board_protective_stop
    if inputs.has_battery:
        _read_battery(state, inputs.battery_v)
    turned_rad = abs(inputs.left_wheel_rad) + abs(inputs.right_wheel_rad)
    if not (turned_rad < MAX_WHEEL_RAD and abs(inputs.wheels_t_s) < MAX_TIME_S):
        state.bad_value = True
        return
    interval_s = inputs.wheels_t_s - state.wheels_t_s
    if state.has_wheels and abs(interval_s) < 1e-4:
        return
    if state.has_wheels and interval_s > 0:
        _measure_wheel_speeds(parameters, state, inputs, interval_s)
    state.left_wheel_rad, state.right_wheel_rad = inputs.left_wheel_rad, inputs.right_wheel_rad
    state.wheels_t_s = inputs.wheels_t_s
    state.board_age_s = _age_s(state, inputs.wheels_t_s)
    state.has_wheels = True


@kernel
def _read_battery(state: State, battery_v: float) -> None:
    if not abs(battery_v) < 1e4:
        state.bad_value = True
        return
    lag_s = BATTERY_LAG_S if state.has_battery else 0.0
    state.battery_v, state.has_battery = lagged(state.battery_v, battery_v, state.dt_s, lag_s), True


@kernel
def _measure_wheel_speeds(
    parameters: Parameters, state: State, inputs: Inputs, interval_s: float
) -> None:
    left_m = (inputs.left_wheel_rad - state.left_wheel_rad) * parameters.wheel_radius_m
    right_m = (inputs.right_wheel_rad - state.right_wheel_rad) * parameters.wheel_radius_m
    if max(abs(left_m), abs(right_m)) > MAX_WHEEL_M_S * interval_s:
        state.bad_value = True
        return
    state.left_speed_m_s, state.right_speed_m_s = left_m / interval_s, right_m / interval_s
    state.wheel_step_m = (left_m + right_m) / 2
    state.speed_step_m_s = parameters.count_m / interval_s
    state.has_wheel_speed = state.fresh_wheel_speed = True


@kernel
def _fix_is_possible(inputs: Inputs) -> bool:
    position_m = inputs.fix_position_m
    return bool(
        abs(position_m[0]) + abs(position_m[1]) + abs(position_m[2]) < MAX_POSITION_M
        and abs(inputs.fix_t_s) < MAX_TIME_S
        and 0 <= inputs.fix_sigma_m < MAX_POSITION_M
        and abs(inputs.fix_yaw_rad) < 1e6
        and 0 <= inputs.fix_yaw_sigma_rad < 1e6
    )
