"""Splits a route where it changes between forwards and reverse."""

from itertools import pairwise

import numpy as np

from controller.planning.plane import Indices, Points, Reals


def split(points: Points, speeds_m_s: Reals, standstill_m: float) -> list[tuple[int, int, int]]:
    """Each leg's first point, last point and direction."""
    signs = np.sign(speeds_m_s[:-1])
    bounds, _ = _runs(points, signs)
    extents_m = np.array([np.abs(points[a : b + 1] - points[a]).max() for a, b in pairwise(bounds)])
    # A recorded speed flickers about zero while the vehicle stands. That makes no leg, and
    # amid other short runs, nor does one between two stray fixes.
    short = np.pad(extents_m < 3 * standstill_m, 1)
    least_m = np.where(short[:-2] | short[2:], 3 * standstill_m, standstill_m)
    moves = extents_m >= np.minimum(least_m, extents_m.max() / 2)
    bounds, directions = _runs(points, signs * np.repeat(moves, np.diff(bounds)))
    return list(zip(bounds[:-1].tolist(), bounds[1:].tolist(), directions, strict=True))


def _runs(points: Points, signs: Reals) -> tuple[Indices, list[int]]:
    """The points that bound the runs of one sign, and those signs. Zero joins a neighbour."""
    signed = np.flatnonzero(signs)
    bounds, directions = [0], [int(signs[signed[0]]) if len(signed) else 1]
    for change in np.flatnonzero(np.diff(signs[signed])):
        before, after = signed[change : change + 2]
        # Among segments with no sign, the cusp is where the route stops getting further away.
        away_m = np.abs(points[before + 1 : after + 1] - points[before])
        bounds.append(int(before + 1 + away_m.argmax()))
        directions.append(-directions[-1])
    return np.array([*bounds, len(signs)]), directions
