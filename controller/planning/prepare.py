"""A route and its terrain, as given, become the Course that the step drives."""

from dataclasses import dataclass

import numpy as np

from config.layout import Floats, Record, Table, layout
from config.route import Route
from config.settings import Settings
from config.terrain import Grid
from controller.bounds import TIPPING_SHARE, tipping_along
from controller.course import POINT, Course, Header, Leg, empty_course
from controller.ground import survey
from controller.parameters import Parameters, make_parameters
from controller.planning.path import SmoothPath, smooth_path
from controller.planning.speed_plan import plan_speed
from controller.reasons import Reason

MARGIN_M = 10.0


@dataclass(frozen=True)
class Prepared:
    course: Course
    route: Route  # as given
    departure_m: float  # how far the smooth path and the given points are apart, at the most

    @property
    def summary(self) -> str:
        return (
            f"The route is {self.course.header[0].length_m:.1f} m long. Made smooth, it departs "
            f"from the given points by {100 * self.departure_m:.1f} cm at most."
        )

    @property
    def start_pose(self) -> tuple[float, float, float]:
        first = self.course.points[0]
        return float(first.x_m), float(first.y_m), float(first.heading_rad)


def prepare(settings: Settings, route: Route, terrain: Grid | None = None) -> Prepared:
    parameters = make_parameters(settings)
    path = smooth_path(route, settings.vehicle)
    legs, points = _tabulate(path)
    margin_m = MARGIN_M + settings.limits.cross_track_m + settings.vehicle.length_m
    bare = terrain_course(terrain, route.points_m, margin_m) if terrain else empty_course()
    course = bare._replace(legs=legs, points=points)
    steep_at_m = _plan(parameters, course, path)

    header = course.header[0]
    header.length_m = legs[-1].start_m + legs[-1].length_m
    if path.excursion_m > settings.limits.cross_track_m:
        header.problem, header.problem_at_m = Reason.ROUTE_TOO_TIGHT, path.excursion_at_m
    elif steep_at_m is not None:
        header.problem, header.problem_at_m = Reason.ROUTE_TOO_STEEP, steep_at_m
    return Prepared(course, route, max(path.departure_m, path.excursion_m))


def terrain_course(terrain: Grid, points_m: Floats, margin_m: float) -> Course:
    """A course with no route, and the piece of the terrain that lies around some points."""
    corner_m = np.array([terrain.west_m, terrain.south_m])
    counts = np.array(terrain.heights_m.shape[::-1])
    first = np.floor((points_m.min(axis=0) - margin_m - corner_m) / terrain.cell_m)
    last = np.ceil((points_m.max(axis=0) + margin_m - corner_m) / terrain.cell_m)
    west, south = np.clip(first, 0, counts - 2).astype(int)
    east, north = np.clip(last + 1, 2, counts).astype(int)
    header = Record[Header](Header)
    header.fields.west_m = terrain.west_m + west * terrain.cell_m
    header.fields.south_m = terrain.south_m + south * terrain.cell_m
    header.fields.cell_m = terrain.cell_m
    heights_m = terrain.heights_m[south:north, west:east].copy()
    return empty_course()._replace(header=header.array, heights_m=heights_m)


def _tabulate(path: SmoothPath) -> tuple[Table, Table]:
    legs = np.zeros(len(path.legs), layout(Leg))
    points = np.zeros(sum(len(leg.points_m) for leg in path.legs), POINT)
    first, start_m = 0, 0.0
    for number, leg in enumerate(path.legs):
        count = len(leg.points_m)
        length_m = (count - 1) * leg.spacing_m
        last = first + count - 1
        legs[number] = (first, last, leg.direction, leg.spacing_m, start_m, length_m, 0, 0.0)
        rows = points[first : first + count]
        rows["x_m"], rows["y_m"] = leg.points_m.T
        rows["heading_rad"], rows["curvature_per_m"] = leg.heading_rad, leg.curvature_per_m
        first, start_m = first + count, start_m + length_m
    return legs, points


def _plan(parameters: Record[Parameters], course: Course, path: SmoothPath) -> float | None:
    """Fill in slope and speed. Returns where the ground first becomes too steep, if it does."""
    points = course.points
    roll_rad, pitch_rad = np.empty(len(points)), np.empty(len(points))
    survey(parameters.array, course, roll_rad, pitch_rad)
    points["mapped"] = np.isfinite(pitch_rad)
    # Unknown ground is planned as level, and the step then goes by the slope that it feels.
    roll_rad, pitch_rad = np.nan_to_num(roll_rad), np.nan_to_num(pitch_rad)
    points["pitch_rad"] = pitch_rad
    too_steep = np.arccos(np.cos(roll_rad) * np.cos(pitch_rad)) > parameters.fields.max_tilt_rad
    tipping = np.empty(len(points))
    tipping_along(parameters.array, roll_rad, pitch_rad, tipping)
    too_steep |= tipping > TIPPING_SHARE
    steep_at_m: list[float] = []
    for row, leg in zip(course.legs, path.legs, strict=True):
        span = slice(row.first, row.last + 1)
        speeds_m_s, braking_m_s2 = plan_speed(parameters, leg, roll_rad[span], pitch_rad[span])
        points["speed_m_s"][span] = speeds_m_s
        steep = np.flatnonzero(too_steep[span] | (braking_m_s2 < 0))
        steep_at_m.extend(row.start_m + steep[:1] * row.spacing_m)
    return min(steep_at_m, default=None)
