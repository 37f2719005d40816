"""Turns steps in curvature into ramps, since the steering takes time to move."""

import numpy as np
from scipy import ndimage

from controller.planning.plane import Points, Reals, distances_along_m

FEWEST_STEPS = 4


def even_distances_m(length_m: float, spacing_m: float) -> Reals:
    """From zero to the length, in enough steps to show a change of curvature."""
    return np.linspace(0, length_m, max(FEWEST_STEPS, int(length_m / spacing_m)) + 1)


def ease(
    points: Points, along_m: Reals, start_rad: float | None, ramp_m: float, settle_m: float
) -> Points:
    """The line at evenly spaced distances along it, with its curvature averaged over `ramp_m`.

    An average is never tighter than what it averages. It does drift off the line by
    millimetres, and that is given back gently, over `settle_m`.
    """
    given_m = distances_along_m(points)
    step_m = along_m[1]
    courses_rad = np.interp(
        along_m[1:] - step_m / 2,
        (given_m[1:] + given_m[:-1]) / 2,
        np.unwrap(np.angle(np.diff(points))),
    )
    half = min(max(round(ramp_m / step_m / 2), 2), len(courses_rad) - 1)
    courses_rad = np.convolve(
        _extended_rad(courses_rad, half, start_rad),
        np.full(2 * half + 1, 1 / (2 * half + 1)),
        "valid",
    )
    eased = np.concatenate([[0], np.cumsum(step_m * np.exp(1j * courses_rad))])

    # Reflected through its ends, the drift is given back in full there, so they do not move.
    width = min(settle_m / step_m, len(along_m))
    margin = int(4 * width) + 1
    drift = np.pad(
        np.interp(along_m, given_m, points) - eased, margin, "reflect", reflect_type="odd"
    )
    restored: Points = eased + ndimage.gaussian_filter1d(drift, width)[margin:-margin]
    return restored


def _extended_rad(courses_rad: Reals, count: int, start_rad: float | None) -> Reals:
    """Continues both ends with their trend in curvature, but no tighter than the line is."""
    turns_rad = np.diff(courses_rad)
    tightest_rad = np.abs(turns_rad).max()
    turns_rad = np.pad(turns_rad, count, "reflect", reflect_type="odd")
    extended_rad = np.concatenate([[0], np.cumsum(turns_rad.clip(-tightest_rad, tightest_rad))])
    extended_rad += courses_rad[0] - extended_rad[count]
    if start_rad is not None:
        # Mirrored about a given course, the average starts on that course.
        start_rad += 2 * np.pi * round((courses_rad[0] - start_rad) / (2 * np.pi))
        extended_rad[:count] = 2 * start_rad - courses_rad[:count][::-1]
    return extended_rad


def start_course_rad(points: Points) -> float:
    """The course at the first of evenly spaced points."""
    first, second = np.diff(points[:3])
    return float(np.angle(first) - np.angle(second * first.conj()) / 2)


def leave_on(points: Points, along_m: Reals, start_rad: float, reach_m: float) -> Points:
    """Bends the start of the line so that it leaves on a slightly different course."""
    change = np.exp(1j * start_rad) - np.exp(1j * start_course_rad(points))
    fading = np.maximum(1 - along_m / min(reach_m, along_m[-1]), 0) ** 3
    bent: Points = points + change * along_m * fading
    return bent
