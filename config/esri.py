"""Terrain from an ESRI ASCII grid."""

import math
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from config.files import open_text, quoted
from config.terrain import Grid

MAX_BYTES = 500_000_000
MAX_LINES = 5_000_000
MAX_CELLS = 25_000_000
MIN_CELL_M = 0.002  # three arc seconds, in degrees, is smaller
MAX_HEIGHT_M = 9000.0
DEFAULT_NO_DATA = -9999.0

KEYS = ("ncols", "nrows", "xllcorner", "yllcorner", "xllcenter", "yllcenter", "cellsize")
OPTIONAL_KEYS = ("nodata_value", "dx", "dy")

Line = tuple[int, list[str]]


def read_esri(path: Path) -> Grid:
    lines = _words(open_text(path, MAX_BYTES, MAX_LINES))
    header, body = _read_header(path, lines)
    rows, columns = _shape(path, header)
    cell_m = _cell_m(path, header)
    west_m, south_m = (_first_centre_m(path, header, axis, cell_m) for axis in "xy")
    heights_m = _read_heights(
        path, body, rows, columns, header.get("nodata_value", DEFAULT_NO_DATA)
    )
    return Grid(west_m, south_m, cell_m, heights_m[::-1].copy())  # the file starts in the north


def _words(lines: Iterable[str]) -> Iterator[Line]:
    for number, text in enumerate(lines, 1):
        # GIS programs write decimal commas where the computer's locale has them.
        if words := text.partition("#")[0].replace(",", ".").split():
            yield number, words


def _read_header(path: Path, lines: Iterator[Line]) -> tuple[dict[str, float], Iterator[Line]]:
    header: dict[str, float] = {}
    for number, words in lines:
        key = words[0].lower().replace("centre", "center")
        if key not in KEYS + OPTIONAL_KEYS:
            if header:
                return header, chain([(number, words)], lines)
            raise InputError(
                f"{path}, line {number}: {quoted(' '.join(words[:20]))} does not start an ESRI "
                "ASCII grid, which begins like `ncols 60`. Export the terrain as one (.asc)."
            )
        if key in header:
            raise InputError(f"{path}, line {number}: {key} is given twice. Keep one.")
        values = _numbers(path, number, words[1:])
        if len(values) != 1 or not (math.isfinite(values[0]) or key == "nodata_value"):
            raise InputError(f"{path}, line {number}: {key} should have one finite number.")
        header[key] = values[0]
    raise InputError(f"{path}: holds no heights. Export the terrain as an ESRI ASCII grid.")


def _numbers(path: Path, number: int, words: list[str]) -> list[float]:
    try:
        return [*map(float, words)]
    except ValueError as error:
        word = str(error).partition(": ")[2][:60]
        raise InputError(
            f"{path}, line {number}: {word} is not a number. Write numbers, with spaces between."
        ) from None


def _required(path: Path, header: dict[str, float], key: str) -> float:
    if key not in header:
        raise InputError(f"{path}: the header lacks {key}. Add it above the heights.")
    return header[key]


def _shape(path: Path, header: dict[str, float]) -> tuple[int, int]:
    rows, columns = _required(path, header, "nrows"), _required(path, header, "ncols")
    if min(rows, columns) < 2 or not (rows.is_integer() and columns.is_integer()):
        raise InputError(f"{path}: nrows and ncols should be whole numbers, 2 or more.")
    if rows * columns > MAX_CELLS:
        raise InputError(f"{path}: is over the limit of {MAX_CELLS:,} cells. Crop it to the site.")
    return int(rows), int(columns)


def _cell_m(path: Path, header: dict[str, float]) -> float:
    cell_m = _required(path, header, "dx" if "dx" in header else "cellsize")
    if not math.isclose(cell_m, header.get("dy", cell_m), rel_tol=1e-6):
        raise InputError(f"{path}: dx and dy differ. Resample the grid to square cells.")
    if cell_m < MIN_CELL_M:
        raise InputError(
            f"{path}: cellsize {cell_m:g} is under {MIN_CELL_M} m. "
            "If the grid is in degrees, project it to metres."
        )
    return cell_m


def _first_centre_m(path: Path, header: dict[str, float], axis: str, cell_m: float) -> float:
    corner, centre = f"{axis}llcorner", f"{axis}llcenter"
    if (corner in header) == (centre in header):
        raise InputError(f"{path}: the header should give either {corner} or {centre}.")
    return header[centre] if centre in header else header[corner] + cell_m / 2


def _read_heights(
    path: Path, body: Iterable[Line], rows: int, columns: int, no_data: float
) -> NDArray[np.float64]:
    values, numbers, ends = array("d"), array("q"), array("q")
    for number, words in body:
        values.extend(_numbers(path, number, words))
        numbers.append(number)
        ends.append(len(values))
        if len(values) > rows * columns:
            break
    _check_layout(path, np.array(numbers), np.array(ends), rows, columns)

    heights_m = np.frombuffer(values)
    # A single-precision no-data value is often printed to other digits in the header.
    heights_m[np.isclose(heights_m, no_data, rtol=1e-5 if abs(no_data) > 1e9 else 0, atol=0)] = (
        np.nan
    )
    if (unearthly := np.abs(heights_m) > MAX_HEIGHT_M).any():
        index = int(unearthly.argmax())
        raise InputError(
            f"{path}, line {numbers[np.searchsorted(ends, index, side='right')]}: "
            f"{heights_m[index]:g} is no height in metres. If it marks a hole, set NODATA_value."
        )
    if np.isnan(heights_m).all():
        raise InputError(f"{path}: every cell is no-data. Export an area that has heights.")
    return heights_m.reshape(rows, columns)


def _check_layout(
    path: Path, numbers: NDArray[np.int64], ends: NDArray[np.int64], rows: int, columns: int
) -> None:
    """Rows may wrap anywhere, but a slip in a grid of one row a line would shear the terrain."""
    counts = np.diff(ends, prepend=0)
    a_row_a_line = (counts == columns).mean() > 0.5
    if a_row_a_line and (counts != columns).any():
        odd = (counts != columns).argmax()
        raise InputError(
            f"{path}, line {numbers[odd]}: has {counts[odd]} heights, but ncols is {columns}."
        )
    if ends[-1] != rows * columns:
        found = "more" if ends[-1] > rows * columns else f"only {ends[-1]}"
        raise InputError(
            f"{path}, line {numbers[-1]}: nrows and ncols call for {rows * columns} heights, "
            f"and there are {found}. Mend the header, or export the grid again."
        )
    if rows != columns and (counts == rows).all():
        raise InputError(f"{path}: has {columns} lines of {rows} heights. Swap nrows and ncols.")
