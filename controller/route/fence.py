"""Where the vehicle's body may be: upright, in the route's corridor and inside the fence."""

from math import cos, sin, tan

from config.layout import Floats, Table
from controller.jit import entry, kernel
from controller.maths import wrap
from controller.parameters import Parameters
from controller.route.tracking import remaining_m
from controller.route.trajectory import Trajectory, place_at
from controller.speed.target import halting_m_s2
from controller.state import SPEED, YAW, State, X, Y

TIPPING_SHARE = 0.75
ARC_STEPS = 4
Point = tuple[float, float]


@kernel
def tipping_share(parameters: Parameters, side_load_g: float, pitch_rad: float) -> float:
    """1 where the centre of gravity stands over the wheels of one side or one axle."""
    sideways = 2 * abs(side_load_g) / parameters.wheel_tread_m
    nose_down = tan(pitch_rad) / (parameters.wheel_base_m - parameters.cg_ahead_m)
    nose_up = -tan(pitch_rad) / parameters.cg_ahead_m
    return parameters.cg_height_m * max(sideways, nose_down, nose_up)


@entry
def tipping_along(parameters: Table, roll_rad: Floats, pitch_rad: Floats, shares: Floats) -> None:
    for index in range(len(shares)):
        shares[index] = tipping_share(parameters[0], tan(roll_rad[index]), pitch_rad[index])


@kernel
def corridor_error_m(parameters: Parameters, trajectory: Trajectory, state: State) -> float:
    """How far the nose or the tail is to the side of where the route would put it."""
    heading_rad = place_at(trajectory.points, trajectory.legs[state.leg], state.along_m).heading_rad
    swing = sin(wrap(state.belief[YAW] - heading_rad))
    nose_m = state.cross_track_m + parameters.front_m * swing
    tail_m = state.cross_track_m + parameters.rear_m * swing
    return max(abs(nose_m), abs(tail_m))


@kernel
def outside_fence(parameters: Parameters, state: State) -> bool:
    return not fits_fence(parameters, (state.belief[X], state.belief[Y]), state.belief[YAW])


@kernel
def heading_out_of_fence(parameters: Parameters, trajectory: Trajectory, state: State) -> bool:
    """Whether a stop begun now would only just end inside."""
    if parameters.fence_count == 0:
        return False
    speed_m_s = abs(state.belief[SPEED])
    stop_m = speed_m_s**2 / (2 * halting_m_s2(parameters, state, True))
    stop_m += speed_m_s * (parameters.drive_response_s + 0.1) + 0.05
    ahead_m = min(stop_m, max(remaining_m(trajectory, state), 0.0))
    place = place_at(trajectory.points, trajectory.legs[state.leg], state.along_m + ahead_m)
    x_m = place.x_m - state.cross_track_m * sin(place.heading_rad)
    y_m = place.y_m + state.cross_track_m * cos(place.heading_rad)
    return outside_fence(parameters, state) or not fits_fence(
        parameters, (x_m, y_m), place.heading_rad
    )


@kernel
def turning_out_of_fence(parameters: Parameters, state: State) -> bool:
    """The same with no route: the steering is held, so it stops on the circle that it is on."""
    if parameters.fence_count == 0:
        return False
    speed_m_s = abs(state.belief[SPEED])
    stop_m = speed_m_s**2 / (2 * halting_m_s2(parameters, state, True))
    stop_m += speed_m_s * (parameters.drive_response_s + 0.2) + 0.1
    turn_rad = stop_m * state.yaw_rate_rad_s / max(speed_m_s, 0.2)
    x_m, y_m, yaw_rad = state.belief[X], state.belief[Y], state.belief[YAW]
    for _ in range(ARC_STEPS):
        x_m += stop_m / ARC_STEPS * cos(yaw_rad + turn_rad / ARC_STEPS / 2)
        y_m += stop_m / ARC_STEPS * sin(yaw_rad + turn_rad / ARC_STEPS / 2)
        yaw_rad += turn_rad / ARC_STEPS
        if not fits_fence(parameters, (x_m, y_m), yaw_rad):
            return True
    return outside_fence(parameters, state)


@kernel
def fits_fence(parameters: Parameters, origin_m: Point, yaw_rad: float) -> bool:
    """The footprint is inside if base_link is, and no part of the fence runs through it."""
    count, cosine, sine = parameters.fence_count, cos(yaw_rad), sin(yaw_rad)
    inside = count == 0
    after = (0.0, 0.0)
    for index in range(count + 1 if count else 0):
        east_m = parameters.fence_m[index % count, 0] - origin_m[0]
        north_m = parameters.fence_m[index % count, 1] - origin_m[1]
        before, after = after, (east_m * cosine + north_m * sine, north_m * cosine - east_m * sine)
        if index == 0:
            continue
        if _crosses_footprint(parameters, before, after):
            return False
        if (before[1] > 0) != (after[1] > 0):  # count the fence's crossings of the line ahead
            ahead_m = before[0] - before[1] * (after[0] - before[0]) / (after[1] - before[1])
            inside = inside != (ahead_m > 0)
    return inside


@kernel
def _crosses_footprint(parameters: Parameters, start: Point, end: Point) -> bool:
    """Clips a side of the fence, in the body's frame, to the footprint's rectangle."""
    enters, leaves = 0.0, 1.0
    for axis, low_m, high_m in (
        (0, parameters.rear_m, parameters.front_m),
        (1, parameters.right_m, parameters.left_m),
    ):
        span_m = end[axis] - start[axis]
        span_m = span_m if span_m != 0 else 1e-12
        at_low, at_high = (low_m - start[axis]) / span_m, (high_m - start[axis]) / span_m
        enters, leaves = max(enters, min(at_low, at_high)), min(leaves, max(at_low, at_high))
    return enters <= leaves
