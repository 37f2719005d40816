"""The vehicle's place on its route."""

from math import hypot, inf, radians

from controller.jit import kernel
from controller.maths import wrap
from controller.parameters import Parameters
from controller.route.trajectory import Trajectory, place_at, project
from controller.state import YAW, State, X, Y

FACING_RAD = radians(75)
MISS_M = 0.1
NEARER_M = 0.1  # a later part of the route wins only by this much


@kernel
def track(trajectory: Trajectory, state: State) -> None:
    if state.on_route:
        leg = trajectory.legs[state.leg]
        state.along_m, state.cross_track_m = project(
            trajectory.points, leg, state.along_m, state.belief[X], state.belief[Y]
        )


@kernel
def remaining_m(trajectory: Trajectory, state: State) -> float:
    """To the end of the leg."""
    return float(trajectory.legs[state.leg].length_m - state.along_m) if state.on_route else inf


@kernel
def leg_at(trajectory: Trajectory, progress_m: float) -> tuple[int, float]:
    """The leg, and the distance into it. The leg is -1 past the route's end."""
    for number in range(len(trajectory.legs)):
        leg = trajectory.legs[number]
        if progress_m < leg.start_m + leg.length_m:
            return number, progress_m - leg.start_m
    return -1, 0.0


@kernel
def enter_leg(trajectory: Trajectory, state: State, leg: int, along_m: float) -> None:
    state.leg, state.along_m, state.direction = leg, along_m, trajectory.legs[leg].direction
    state.on_route, state.waiting_s = True, 0.0
    state.leg_done = state.at_stop = state.by_hand = False
    track(trajectory, state)


@kernel
def leave_route(state: State) -> None:
    """Give up the place. A vehicle that is still rolling keeps it, to steer by, until it stops."""
    state.on_route = state.leg_done = state.at_stop = False
    state.cross_track_m = 0.0


@kernel
def faces_along(state: State, heading_rad: float) -> bool:
    return not state.has_heading or abs(wrap(state.belief[YAW] - heading_rad)) < FACING_RAD


@kernel
def is_at_its_place(parameters: Parameters, trajectory: Trajectory, state: State) -> bool:
    place = place_at(trajectory.points, trajectory.legs[state.leg], state.along_m)
    within = abs(state.cross_track_m) < parameters.max_cross_track_m
    return within and faces_along(state, place.heading_rad)


@kernel
def find_place(parameters: Parameters, trajectory: Trajectory, state: State) -> tuple[int, float]:
    """The leg, and the distance into it, at which to join the route. The leg is -1 for none.

    The beginning wins whenever the vehicle is near it, so that a closed route is driven whole.
    Otherwise the nearest part does, and of two that are alike, the earlier. Points are evenly
    spaced, so the search strides over all that cannot be nearer than the best so far.
    """
    x_m, y_m = state.belief[X], state.belief[Y]
    reach_m = parameters.max_cross_track_m
    first = trajectory.points[0]
    if hypot(x_m - first.x_m, y_m - first.y_m) < reach_m and faces_along(state, first.heading_rad):
        return 0, 0.0
    best_leg, best_m = -1, 0.0
    for number in range(len(trajectory.legs)):
        leg = trajectory.legs[number]
        index = leg.first
        while index <= leg.last and reach_m > 0:
            point = trajectory.points[index]
            distance_m = hypot(x_m - point.x_m, y_m - point.y_m)
            if distance_m < reach_m and faces_along(state, point.heading_rad):
                best_leg, best_m = number, (index - leg.first) * leg.spacing_m
                reach_m = distance_m - NEARER_M
            index += max(1, int(min(distance_m - reach_m, 1e6) / leg.spacing_m))
    return best_leg, best_m
