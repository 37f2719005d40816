"""Turns a route's points into a smooth path that the vehicle can steer along."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_interp_spline

from config.errors import InputError
from config.route import Route
from config.vehicle import Vehicle
from controller.planning import curve, cusps, detours, deviation, easing, waypoints
from controller.planning.plane import (
    Points,
    Reals,
    curvatures_per_m,
    distances_along_m,
    segments_at,
)

MAX_LENGTH_M = 200_000.0
MIN_LENGTH_M = 0.001
# Samples cannot describe a curve that turns further than this from one to the next.
MAX_TURN_PER_SAMPLE_RAD = 0.2
# A kink at a cusp up to this is bent away gently. A larger one is steered out like a corner.
GENTLE_KINK_RAD = 0.15


@dataclass(frozen=True)
class Leg:
    """From one standstill to the next."""

    direction: int  # +1 forwards, -1 in reverse
    spacing_m: float  # the same all along the leg
    points_m: NDArray[np.float64]  # (n, 2) in travel order; the first and last are as given
    heading_rad: NDArray[np.float64]  # (n,) of the nose, unwrapped
    curvature_per_m: NDArray[np.float64]  # (n,) positive when steering left, in reverse too
    speed_limit_m_s: NDArray[np.float64]  # (n,) the given limit, without its sign

    @property
    def length_m(self) -> float:
        return self.spacing_m * (len(self.points_m) - 1)


@dataclass(frozen=True)
class SmoothPath:
    legs: list[Leg]
    departure_m: float  # the furthest that a given point lies from its own stretch of the path
    excursion_m: float  # the furthest that the path strays from its own stretch of the route
    excursion_at_m: float  # where, as distance along the path


@dataclass(frozen=True)
class _Scales:
    """The lengths that the vehicle sets."""

    wheel_base_m: float
    spacing_m: float
    turning_radius_m: float
    standstill_m: float  # points that stay this close together are one place
    tolerance_m: float  # how far the path may leave the route just to be calm
    dense_m: float  # points further apart than this are taken as exact

    @classmethod
    def of(cls, vehicle: Vehicle) -> Self:
        wheel_base_m = vehicle.wheel_base
        spacing_m = min(max(wheel_base_m / 12, 0.025), 0.25)
        radius_m = wheel_base_m / math.tan(vehicle.max_steer_angle)
        return cls(
            wheel_base_m=wheel_base_m,
            spacing_m=spacing_m,
            turning_radius_m=max(radius_m, spacing_m / MAX_TURN_PER_SAMPLE_RAD),
            standstill_m=min(0.08, wheel_base_m / 2),
            tolerance_m=wheel_base_m / 30,
            dense_m=max(0.75, wheel_base_m / 2),
        )


def smooth_path(route: Route, vehicle: Vehicle) -> SmoothPath:
    """Leaves alone what is drivable, and keeps as close as the steering allows to what is not."""
    _check_length(route.length_m)
    scales = _Scales.of(vehicle)
    points = route.points_m[:, 0] + 1j * route.points_m[:, 1]
    reach_m = 3 * scales.turning_radius_m
    legs: list[Leg] = []
    length_m = departure_m = excursion_m = excursion_at_m = 0.0
    for first, last, direction in cusps.split(points, route.speeds_m_s, scales.standstill_m):
        given = points[first : last + 1] - points[first]
        nose_rad = 0.0 if direction > 0 else math.pi
        start_rad = legs[-1].heading_rad[-1] - nose_rad if legs else None
        given_m, line, line_m = _drivable_line(given, start_rad, scales)
        along_m = distances_along_m(line)
        if along_m[-1] < MIN_LENGTH_M:
            raise InputError(
                f"route points {first + 1} to {last + 1} end where they begin, and are too close "
                "together to drive round. Spread them out or remove them."
            )
        _check_length(length_m + along_m[-1])
        path, course_rad, curvature, path_m = _sample(line, line_m, start_rad, scales)
        points_m = np.column_stack([path.real, path.imag]) + route.points_m[first]
        points_m[[0, -1]] = route.points_m[[first, last]]
        leg = Leg(
            direction=direction,
            spacing_m=float(distances_along_m(path)[-1]) / (len(path) - 1),
            points_m=points_m,
            heading_rad=course_rad + nose_rad,
            curvature_per_m=direction * curvature,
            speed_limit_m_s=np.abs(route.speeds_m_s[first + segments_at(given_m, path_m)]),
        )
        departure_m = max(departure_m, deviation.furthest(given, given_m, path, path_m, reach_m)[0])
        strays_m, sample = deviation.furthest(path, path_m, given, given_m, reach_m)
        if strays_m > excursion_m:
            excursion_m, excursion_at_m = strays_m, length_m + sample * leg.spacing_m
        legs.append(leg)
        length_m += leg.length_m
    return SmoothPath(legs, departure_m, excursion_m, excursion_at_m)


def _check_length(length_m: float) -> None:
    if not length_m <= MAX_LENGTH_M:
        raise InputError(
            f"the route is over the limit of {MAX_LENGTH_M / 1000:.0f} km, at "
            f"{length_m / 1000:.1f} km or more. Check that it is in metres, or split it."
        )
    if length_m < MIN_LENGTH_M:
        raise InputError("the route goes nowhere. Give at least two points that are apart.")


def _drivable_line(
    given: Points, start_rad: float | None, scales: _Scales
) -> tuple[Reals, Points, Reals]:
    """The given points' stations, a line that is nowhere too tight, and its stations.

    A station is a distance along the thinned route. It ties each stage to the given points.
    """
    kept = waypoints.thin(given, scales.standstill_m)
    given_m = waypoints.stations_m(given, kept)
    vertices = waypoints.denoise(given[kept], scales.dense_m, scales.turning_radius_m)
    vertices_m = distances_along_m(vertices)
    along_m = easing.even_distances_m(vertices_m[-1], scales.spacing_m)
    line = curve.draw(vertices, along_m, scales.tolerance_m, scales.wheel_base_m)
    if start_rad is not None:
        kink_rad = math.remainder(easing.start_course_rad(line) - start_rad, math.tau)
        if abs(kink_rad) < GENTLE_KINK_RAD:
            line = easing.leave_on(line, along_m, start_rad, 2 * scales.turning_radius_m)
    line, samples = detours.make_drivable(
        line, start_rad, scales.turning_radius_m, scales.spacing_m
    )
    return given_m, line, np.interp(samples * along_m[1], vertices_m, given_m[kept])


def _sample(
    line: Points, line_m: Reals, start_rad: float | None, scales: _Scales
) -> tuple[Points, Reals, Reals, Reals]:
    """Evenly spaced points on the eased line, with their courses, curvatures and stations."""
    given_m = distances_along_m(line)
    even_m = easing.even_distances_m(given_m[-1], scales.spacing_m)
    eased = easing.ease(
        line, even_m, start_rad, scales.wheel_base_m / 3, scales.turning_radius_m / 2
    )
    if start_rad is not None:
        eased = easing.leave_on(eased, even_m, start_rad, 2 * scales.turning_radius_m)
    along_m = distances_along_m(eased)
    curvature = np.pad(curvatures_per_m(eased), 1, "reflect", reflect_type="odd")
    limit = max(detours.TOO_TIGHT / scales.turning_radius_m, np.abs(curvature[1:-1]).max())
    curvature = curvature.clip(-limit, limit)
    turns_rad = np.diff(along_m) * (curvature[1:] + curvature[:-1]) / 2
    chords_rad = np.unwrap(np.angle(np.diff(eased)))
    course_rad = np.append(chords_rad - turns_rad / 2, chords_rad[-1] + turns_rad[-1] / 2)
    if start_rad is not None:
        course_rad += (
            start_rad - course_rad[0] + math.remainder(course_rad[0] - start_rad, math.tau)
        )
        course_rad[0] = start_rad
    wanted_m = np.linspace(0, along_m[-1], max(1, int(along_m[-1] / scales.spacing_m + 1e-6)) + 1)
    return (
        make_interp_spline(along_m, eased)(wanted_m),
        np.interp(wanted_m, along_m, course_rad),
        np.interp(wanted_m, along_m, curvature),
        np.interp(np.interp(wanted_m, along_m, even_m), given_m, line_m),
    )
