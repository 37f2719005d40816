"""How far one line strays from another that runs beside it."""

import numpy as np

from controller.planning.plane import TINY_M, Indices, Points, Reals, segments_at

BATCH = 64
PRECISION_M = 1e-4


def furthest(
    points: Points, stations_m: Reals, line: Points, line_stations_m: Reals, reach_m: float
) -> tuple[float, int]:
    """The greatest distance of a point from its own stretch of the line, and which point it is.

    Stations say which parts of the two belong together. A point's own stretch is what lies within
    reach of its station, so where a route comes back on itself, the other pass does not count.
    """
    # The segment abreast gives an upper bound, so only the worst points need a search.
    bounds_m = _distances_m(points, line, segments_at(line_stations_m, stations_m))
    order = np.argsort(-bounds_m)
    worst_m, worst = 0.0, 0
    for start in range(0, len(order), BATCH):
        batch = order[start : start + BATCH]
        if start and bounds_m[batch[0]] <= worst_m + PRECISION_M:
            break
        firsts = segments_at(line_stations_m, stations_m[batch] - reach_m)
        counts = segments_at(line_stations_m, stations_m[batch] + reach_m) - firsts + 1
        offsets = np.cumsum(counts) - counts
        segments = np.arange(counts.sum()) + np.repeat(firsts - offsets, counts)
        distances_m = _distances_m(np.repeat(points[batch], counts), line, segments)
        nearest_m = np.minimum.reduceat(distances_m, offsets)
        if nearest_m.max() > worst_m:
            worst_m, worst = float(nearest_m.max()), int(batch[nearest_m.argmax()])
    return worst_m, worst


def _distances_m(points: Points, line: Points, segments: Indices) -> Reals:
    chords = line[segments + 1] - line[segments]
    offsets = points - line[segments]
    parts = (offsets * chords.conj()).real / np.maximum(np.abs(chords), TINY_M) ** 2
    distances_m: Reals = np.abs(offsets - chords * parts.clip(0, 1))
    return distances_m
