"""Delimited numeric text, as people and spreadsheets save it."""

import csv
import math
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from config.files import open_text, quoted
from config.headings import heading_key
from config.numerals import DecimalMarks, number_in

MAX_BYTES = 500_000_000
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 20_000
MAX_COLUMNS = 500
MAX_HEADER_LINE = 200
BLOCK_LINES = 5000

SEPARATORS = ",;\t| "
# A spreadsheet's #N/A or #REF! stands where a number should be, so it is no comment.
COMMENT = re.compile(r'\s*"?(?:#(?!N/A|NAME\?|[A-Z/0]+!)|//|```)')
TRAILING_COMMENT = re.compile(r"(?<=\s)#\s.*")
UNIT = re.compile(r"\s*[(\[]?(?:-|[cm]?m|ft|m?s|deg|m/s|km/h)[)\]]?\s*", re.IGNORECASE)


class Rows(NamedTuple):
    values: NDArray[np.float64]  # (rows, columns asked for); finite, or NaN for an empty cell
    lines: NDArray[np.int64]  # (rows,) where each stands in the file, from 1


@dataclass(frozen=True)
class Header:
    line: int
    last_line: int
    separator: str
    headings: list[str]

    @cached_property
    def keys(self) -> list[str]:
        return [heading_key(heading) for heading in self.headings[:MAX_COLUMNS]]

    def columns_named(self, name: str, unit: str) -> list[int]:
        names = (name, f"{name}_{unit}")
        return [index for index, key in enumerate(self.keys) if key in names]


class Table:
    """A file whose header names the required columns, each bare or with the unit given for it."""

    def __init__(self, path: Path, required: Mapping[str, str]) -> None:
        self.path = path
        lines = self._lines(open_text(path, MAX_BYTES, MAX_LINES))
        top = list(islice(lines, MAX_HEADER_LINE))
        self.header = self._find_header(top, required)
        self.required_columns = [self._only_column(*column) for column in required.items()]
        self._body = chain(top[self.header.last_line :], lines)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def read(self, columns: Sequence[int], may_be_empty: Collection[int] = ()) -> Rows:
        """Reads the rows, once. Cells of other columns are never interpreted."""
        values, lines = array("d"), array("q")
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        marks = DecimalMarks(comma_is_decimal=self.header.separator == ";")
        first_line = self.header.last_line + 1
        while block := list(islice(self._body, BLOCK_LINES)):
            if (plain := self._plain(block, columns)) is None:
                break
            if not marks.point_line and (fractional := (plain % 1).any(axis=1)).any():
                marks.point_line = first_line + int(fractional.argmax())
            values.frombytes(plain.tobytes())
            lines.extend(range(first_line, first_line + len(block)))
            first_line += len(block)
        for line, row in self._rows(chain(block, self._body), first_line):
            cells = marks.with_points([row[column] for column in columns], line)
            try:
                numbers = [*map(float, cells)]
            except ValueError:
                numbers = [math.nan]
            if not math.isfinite(sum(numbers)):
                numbers = [self._cell(row, each, each in may_be_empty, line) for each in columns]
            values.extend(numbers)
            lines.append(line)
        if doubt := marks.doubt():
            remedy = "Use decimal points, and no thousands separators."
            raise self.error(marks.comma_line, f"{doubt}. {remedy}")
        return Rows(np.frombuffer(values).reshape(-1, len(columns)), np.frombuffer(lines, np.int64))

    def _lines(self, stream: TextIO) -> Iterator[str]:
        for number, text in enumerate(iter(lambda: stream.readline(MAX_LINE_LENGTH + 2), ""), 1):
            if len(text) > MAX_LINE_LENGTH + 1:
                raise self.error(number, f"is over the limit of {MAX_LINE_LENGTH:,} characters.")
            yield text

    def _find_header(self, top: list[str], required: Mapping[str, str]) -> Header:
        def count(header: Header) -> int:
            return sum(bool(header.columns_named(*column)) for column in required.items())

        def rank(header: Header) -> tuple[int, bool, bool, int]:
            # A title or a comment may mention the names too; the header has the numbers under it.
            commented = bool(COMMENT.match(top[header.line - 1]))
            return count(header), _tops_numbers(header, top), not commented, -header.line

        headers = [
            _header(top, number, separator)
            for number, text in enumerate(top, 1)
            for separator in SEPARATORS
            if text.strip()
        ]
        wanted = ", ".join(f"{name} ({unit.replace('_', '/')})" for name, unit in required.items())
        if not headers:
            raise InputError(f"{self.path}: is empty. It needs the columns {wanted}.")
        best = max(headers, key=rank)
        if missing := [
            name for name, unit in required.items() if not best.columns_named(name, unit)
        ]:
            raise self.error(
                best.line,
                f"{quoted(best.separator.join(best.headings))} has no column {', '.join(missing)}. "
                f"The file needs a header that names {wanted}.",
            )
        if len(best.headings) > MAX_COLUMNS:
            raise self.error(best.line, f"is over the limit of {MAX_COLUMNS} columns.")
        return best

    def _only_column(self, name: str, unit: str) -> int:
        first, *others = self.header.columns_named(name, unit)
        if others:
            raise self.error(self.header.line, f"several columns are named {name}. Keep one.")
        return first

    def _plain(self, block: list[str], columns: Sequence[int]) -> NDArray[np.float64] | None:
        """Full rows of plain numbers, as programs write them, are read many times faster."""
        separator, text = self.header.separator, "".join(block)
        widths = {line.count(separator) + 1 for line in block}
        if widths != {len(self.header.headings)} or any(mark in text for mark in '"#/`'):
            return None
        if separator == " " and any(gap in f"\n{text}" for gap in ("  ", "\n ", "\t")):
            return None  # here a run of spaces is one separator, and for numpy it is several
        try:
            plain = np.loadtxt(block, delimiter=separator, usecols=columns, ndmin=2)
        except ValueError:
            return None
        return plain if np.isfinite(plain).all() else None

    def _rows(self, body: Iterable[str], first_line: int) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold anything, each at least as wide as the header."""
        width = len(self.header.headings)
        uncommented = ("" if COMMENT.match(text) else text for text in body)
        reader = csv.reader(
            _prepared(uncommented, self.header.separator),
            delimiter=self.header.separator,
            skipinitialspace=True,
            strict=True,
        )
        line = first_line
        try:
            for row in reader:
                if "".join(row).strip():
                    yield line, row if len(row) == width else self._fitted(row, width, line)
                line = first_line + reader.line_num
        except csv.Error as error:
            raise self.error(line, f"a quoted cell is broken ({error}). Mend its quotes.") from None

    def _fitted(self, row: list[str], width: int, line: int) -> list[str]:
        if "".join(row[width:]) and _count_numbers(row[width:]):
            raise self.error(
                line,
                "has more numbers than the header has names. Name every column; "
                "with decimal commas, separate the columns by semicolons.",
            )
        return row + [""] * (width - len(row))

    def _cell(self, row: list[str], column: int, may_be_empty: bool, line: int) -> float:
        cell, name = row[column], quoted(self.header.headings[column])
        if not cell.strip():
            if may_be_empty:
                return math.nan
            raise self.error(line, f"{name} is empty. Fill it in, or remove the row.")
        number = number_in(cell)
        if number is None or not math.isfinite(number):
            raise self.error(
                line,
                f"{name} is {quoted(cell)}, which is not a finite number. "
                "Write one, in plain digits with no unit.",
            )
        return number


def _prepared(lines: Iterable[str], separator: str) -> Iterable[str]:
    if separator != " ":
        return lines
    return (" ".join(TRAILING_COMMENT.sub("", text).split()) for text in lines)


def _split(text: str, separator: str) -> list[str]:
    lines = _prepared([text], separator)
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))


def _header(top: list[str], line: int, separator: str) -> Header:
    """The header, if it were on this line, with the row of units under it if there is one."""
    text = TRAILING_COMMENT.sub("", re.sub(r"^ *(#+|//)", "", top[line - 1]))
    headings = _split(re.sub(r"(?<=\w) (?=[(\[])", "", text), separator)
    while headings and not headings[-1].strip():
        headings.pop()
    units = _split(top[line], separator) if line < len(top) else []
    if not any(UNIT.fullmatch(unit) for unit in units) or _count_numbers(units):
        return Header(line, line, separator, headings)
    pairs = zip(headings, chain(units, repeat("")), strict=False)
    return Header(line, line + 1, separator, [f"{name} {unit}" for name, unit in pairs])


def _tops_numbers(header: Header, top: list[str]) -> bool:
    for text in top[header.last_line :]:
        if text.strip(SEPARATORS + '"\n') and not COMMENT.match(text):
            return _count_numbers(_split(text, header.separator)) >= 2
    return False


def _count_numbers(cells: list[str]) -> int:
    return sum(number_in(cell) is not None for cell in cells[:MAX_COLUMNS])
