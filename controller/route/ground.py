"""Four-wheel ground following: a ray down at each wheel gives height, pitch, roll and twist."""

from math import atan, cos, floor, hypot, isfinite, nan, radians, sin
from typing import NamedTuple

from config.layout import Floats, Table
from controller.jit import entry, kernel
from controller.maths import lagged, to_map
from controller.parameters import Parameters
from controller.route.trajectory import Header, Trajectory
from controller.state import PITCH, ROLL, SPEED, YAW, State, X, Y

MAP_ERROR_RAD = radians(4)
MAP_ERROR_LAG_S = 1.0
SMOOTHING_M = 0.5
TREND_M = 1.5

Wheels = tuple[float, float, float, float]  # front left, front right, rear left, rear right


class Stance(NamedTuple):
    height_m: float
    roll_rad: float
    pitch_rad: float
    twist_m: float


@kernel
def height_at(header: Header, heights_m: Floats, x_m: float, y_m: float) -> float:
    """Bilinear between cell centres, and out to the map's edge. NaN is unknown ground."""
    rows, columns = heights_m.shape
    east, north = (x_m - header.west_m) / header.cell_m, (y_m - header.south_m) / header.cell_m
    if not (rows > 1 and -0.5 <= east <= columns - 0.5 and -0.5 <= north <= rows - 0.5):
        return nan
    column, row = min(max(floor(east), 0), columns - 2), min(max(floor(north), 0), rows - 2)
    east, north = east - column, north - row
    south_m = heights_m[row, column] * (1 - east) + heights_m[row, column + 1] * east
    north_m = heights_m[row + 1, column] * (1 - east) + heights_m[row + 1, column + 1] * east
    return float(south_m * (1 - north) + north_m * north)


@kernel
def _rays_m(parameters: Parameters, yaw_rad: float) -> tuple[Wheels, Wheels]:
    """How far east and north of base_link the four rays fall."""
    half_m, base_m = parameters.wheel_tread_m / 2 + parameters.ray_offset_m, parameters.wheel_base_m
    ahead_x, ahead_y = base_m * cos(yaw_rad), base_m * sin(yaw_rad)
    left_x, left_y = -half_m * sin(yaw_rad), half_m * cos(yaw_rad)
    return (
        (ahead_x + left_x, ahead_x - left_x, left_x, -left_x),
        (ahead_y + left_y, ahead_y - left_y, left_y, -left_y),
    )


@kernel
def contacts_on_map(
    parameters: Parameters, trajectory: Trajectory, x_m: float, y_m: float, yaw_rad: float
) -> Wheels:
    east_m, north_m = _rays_m(parameters, yaw_rad)
    header, heights_m = trajectory.header[0], trajectory.heights_m
    return (
        height_at(header, heights_m, x_m + east_m[0], y_m + north_m[0]),
        height_at(header, heights_m, x_m + east_m[1], y_m + north_m[1]),
        height_at(header, heights_m, x_m + east_m[2], y_m + north_m[2]),
        height_at(header, heights_m, x_m + east_m[3], y_m + north_m[3]),
    )


@kernel
def contacts_on_plane(parameters: Parameters, state: State, yaw_rad: float) -> Wheels:
    """On the plane that the IMU finds under the vehicle, were it heading along `yaw_rad`."""
    up = to_map((0.0, 0.0, 1.0), state.belief[ROLL], state.belief[PITCH], state.belief[YAW])
    rise_x, rise_y = -up[0] / max(up[2], 0.1), -up[1] / max(up[2], 0.1)
    east_m, north_m = _rays_m(parameters, yaw_rad)
    return (
        state.height_m + rise_x * east_m[0] + rise_y * north_m[0],
        state.height_m + rise_x * east_m[1] + rise_y * north_m[1],
        state.height_m + rise_x * east_m[2] + rise_y * north_m[2],
        state.height_m + rise_x * east_m[3] + rise_y * north_m[3],
    )


@kernel
def stance_on(parameters: Parameters, contacts_m: Wheels) -> Stance:
    front_left, front_right, rear_left, rear_right = contacts_m
    rear_m, front_m = (rear_left + rear_right) / 2, (front_left + front_right) / 2
    left_m, right_m = (front_left + rear_left) / 2, (front_right + rear_right) / 2
    # Over the distance between the rays, not the tread, so that a plane reads true.
    width_m = parameters.wheel_tread_m + 2 * parameters.ray_offset_m
    return Stance(
        rear_m,
        atan((left_m - right_m) / width_m),
        atan((rear_m - front_m) / parameters.wheel_base_m),
        (front_left - front_right) - (rear_left - rear_right),
    )


@kernel
def follow_ground(parameters: Parameters, trajectory: Trajectory, state: State) -> None:
    belief = state.belief
    contacts_m = contacts_on_map(parameters, trajectory, belief[X], belief[Y], belief[YAW])
    stance = stance_on(parameters, contacts_m)
    state.on_map = state.has_position and state.has_heading and isfinite(stance.twist_m)
    error_rad = 0.0
    if state.on_map:
        state.height_m = stance.height_m
        if state.estimating:
            error_rad = hypot(stance.roll_rad - belief[ROLL], stance.pitch_rad - belief[PITCH])
    else:
        contacts_m = contacts_on_plane(parameters, state, belief[YAW])
        stance = stance_on(parameters, contacts_m)
    for wheel in range(4):
        state.contacts_m[wheel] = contacts_m[wheel]
    state.ground_roll_rad, state.ground_pitch_rad = stance.roll_rad, stance.pitch_rad
    state.twist_m = stance.twist_m
    state.map_error_rad = lagged(state.map_error_rad, error_rad, state.dt_s, MAP_ERROR_LAG_S)

    # A bump under one axle is not a hill.
    step_m = max(abs(belief[SPEED]), 0.3) * state.dt_s
    length_m = SMOOTHING_M * parameters.size
    state.smooth_pitch_rad = lagged(state.smooth_pitch_rad, belief[PITCH], step_m, length_m)
    state.nod_rad = (
        lagged(state.nod_rad, 0.0, step_m, TREND_M) + state.pitch_rate_rad_s * state.dt_s
    )
    state.smooth_nod_rad = lagged(state.smooth_nod_rad, state.nod_rad, step_m, length_m)
    state.smooth_roll_rad = lagged(state.smooth_roll_rad, belief[ROLL], step_m, length_m)


@kernel
def pitch_trend_rad_per_m(state: State) -> float:
    return state.smooth_nod_rad / TREND_M


@kernel
def map_disagrees(state: State) -> bool:
    return state.map_error_rad > MAP_ERROR_RAD


@entry
def survey(parameters: Table, trajectory: Trajectory, stances: Floats) -> None:
    """Follow the ground along a whole route: a row for each field of Stance, NaN where unknown."""
    for index in range(len(trajectory.points)):
        point = trajectory.points[index]
        contacts_m = contacts_on_map(
            parameters[0], trajectory, point.x_m, point.y_m, point.heading_rad
        )
        stance = stance_on(parameters[0], contacts_m)
        stances[0, index], stances[1, index] = stance.height_m, stance.roll_rad
        stances[2, index], stances[3, index] = stance.pitch_rad, stance.twist_m
