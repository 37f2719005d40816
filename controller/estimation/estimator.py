"""One tick of the estimator. It runs in every mode."""

from math import hypot, isfinite, sqrt

from controller.estimation.fixes import use_fix
from controller.estimation.motion import predict
from controller.estimation.pose import follow_guess, set_pose
from controller.estimation.rest import measure_gyro_bias, watch_rest
from controller.estimation.states import begin, keep_in_bounds
from controller.estimation.wheels import use_wheels
from controller.jit import kernel
from controller.parameters import Parameters
from controller.records import Inputs
from controller.state import BELIEFS, State, X, Y


@kernel
def estimate(parameters: Parameters, state: State, inputs: Inputs) -> None:
    if parameters.has_start_pose and state.running_s == state.dt_s:
        pose = parameters.start_pose
        set_pose(parameters, state, pose[0], pose[1], pose[2])
    if not state.estimating:
        if state.has_imu and state.has_wheel_speed:
            begin(parameters, state)
        return
    watch_rest(state)
    predict(parameters, state)
    use_wheels(parameters, state)
    measure_gyro_bias(state)
    follow_guess(parameters, state)
    use_fix(parameters, state, inputs)
    if _is_sound(state):
        keep_in_bounds(state)
    else:
        _start_again(state)


@kernel
def position_sigma_m(state: State) -> float:
    """The standard deviation of the position in its worst direction."""
    east, north = state.covariance[X, X], state.covariance[Y, Y]
    return sqrt((east + north) / 2 + hypot((east - north) / 2, state.covariance[X, Y]))


@kernel
def _is_sound(state: State) -> bool:
    for index in range(BELIEFS):
        if not (abs(state.belief[index]) < 1e9 and 0 <= state.covariance[index, index] < 1e18):
            return False
    return isfinite(state.height_m)


@kernel
def _start_again(state: State) -> None:
    """Nothing that it knew can be trusted, its position least of all."""
    state.belief[:] = 0.0
    state.covariance[:] = 0.0
    state.odometry[:] = 0.0
    state.smooth_accel_m_s2[:] = 0.0
    state.history_count = 0
    state.height_m = state.slip_m_s = state.side_surprise = state.wheel_split_m_s = 0.0
    state.speed_pull_m_s = state.pitch_pull_rad = 0.0
    state.yaw_rate_rad_s = state.pitch_rate_rad_s = 0.0
    state.estimating = state.gyro_measured = state.had_fix = state.has_anchor = False
    state.has_position = state.has_heading = state.heading_confirmed = False
    state.bad_value = True
