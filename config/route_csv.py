"""A route from a CSV of x, y and, if it sets any, speed."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from config.files import quoted
from config.route import Route
from config.table import Table

MAX_COORDINATE_M = 1e8  # past any projection's false easting
M_S_PER_UNIT = {"": 1.0, "m_s": 1.0, "km_h": 1 / 3.6, "mph": 0.44704}

SPEED_WITH_UNIT = re.compile(
    r"speed|(?:(?:max|target|ref)_)?(?:speed|velocity|vel|vx?)(?:_limit|_max)?_(m_s|km_h|mph)"
)
LOOKS_LIKE_A_SPEED = re.compile(
    r"spee?d|sp[ea]+d$|veloc|geschw|vitesse|snelheid|hastighet|скорость|速度|속도"
    r"|(?:^|_)(?:v|vx|vel|vmax|maxv|maxvel|vref|limit|tempo|knots?|kts?|kmh|kph|mph|mps)(?:_|$)"
    r"|(?:^|_)(?:[cm]?m_s|km_h|ft_s)$"
)


def read_route(path: Path) -> Route:
    """An empty speed cell keeps the speed above it. With none above, there is no limit."""
    table = Table(path, {"x": "m", "y": "m"})
    speed_columns, m_s_per_unit = _speed_column(table)
    values, lines = table.read(table.required_columns + speed_columns, may_be_empty=speed_columns)
    points_m = values[:, :2].copy()
    if (too_far := np.abs(points_m).max(axis=1) > MAX_COORDINATE_M).any():
        raise table.error(
            lines[too_far.argmax()],
            f"the point is over {MAX_COORDINATE_M:g} m from the origin. Give x and y in metres.",
        )
    if not (points_m != points_m[:1]).any():
        found = f"only the one on line {lines[0]}" if len(lines) else "none"
        raise InputError(f"{path}: a route needs two different points, and this has {found}.")
    if not speed_columns:
        return Route(points_m, np.full(len(points_m), np.inf))
    return Route(points_m, _filled_down(values[:, 2]) * m_s_per_unit)


def _speed_column(table: Table) -> tuple[list[int], float]:
    """The speed's column, if there is one, and the size of its unit."""
    headings, keys = table.header.headings, table.header.keys
    columns = [index for index, key in enumerate(keys) if LOOKS_LIKE_A_SPEED.search(key)]
    if not columns:
        return [], 1.0
    names = " and ".join(quoted(headings[column]) for column in columns[:3])
    if len(columns) > 1:
        raise table.error(table.header.line, f"{names} each look like a speed. Keep one.")
    match = SPEED_WITH_UNIT.fullmatch(keys[columns[0]])
    if match is None:
        raise table.error(
            table.header.line,
            f"{names} looks like a speed, but its unit or meaning is unclear. "
            "Name it speed (for m/s), speed_km_h or speed_mph, or remove the column.",
        )
    return columns, M_S_PER_UNIT[match[1] or ""]


def _filled_down(speeds: NDArray[np.float64]) -> NDArray[np.float64]:
    last_given = np.maximum.accumulate(np.where(np.isnan(speeds), 0, np.arange(len(speeds))))
    filled = speeds[last_given]
    return np.where(np.isnan(filled), np.inf, filled)
