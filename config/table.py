"""Delimited numeric text, as people and spreadsheets save it."""

import csv
import math
import re
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from config.errors import InputError
from config.files import open_text, quoted
from config.headings import heading_key

MAX_BYTES = 500_000_000
MAX_LINES = 5_000_000
MAX_LINE_LENGTH = 20_000
MAX_HEADER_LINE = 200

SEPARATORS = ",;\t| "
# A spreadsheet's #N/A or #REF! stands where a number should be, so it is no comment.
COMMENT = re.compile(r'\s*"?(?:#(?!N/A|NAME\?|[A-Z/0]+!)|//)')
GROUPED_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")


class Rows(NamedTuple):
    values: NDArray[np.float64]  # (rows, columns asked for); finite, or NaN for an empty cell
    lines: NDArray[np.int64]  # (rows,) where each stands in the file, from 1


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    headings: list[str]

    def columns_named(self, name: str, unit: str) -> list[int]:
        keys = map(heading_key, self.headings)
        return [index for index, key in enumerate(keys) if key in (name, f"{name}_{unit}")]


class Table:
    """A file whose header names the required columns, each bare or with the unit given for it."""

    def __init__(self, path: Path, required: Mapping[str, str]) -> None:
        self.path = path
        lines = self._lines(open_text(path, MAX_BYTES, MAX_LINES))
        top = list(islice(lines, MAX_HEADER_LINE))
        self.header = self._find_header(top, required)
        self.required_columns = [self._only_column(*column) for column in required.items()]
        self._body = chain(top[self.header.line :], lines)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {message}")

    def read(self, columns: Sequence[int], may_be_empty: Collection[int] = ()) -> Rows:
        """Reads the rows, once. Cells of other columns are never interpreted."""
        values, lines = array("d"), array("q")
        marks = _DecimalMarks(self)
        for line, row in self._rows():
            cells = [row[column] for column in columns]
            if marks.note(cells, line):
                cells = [cell.replace(",", ".") for cell in cells]
            try:
                numbers = [*map(float, cells)]
            except ValueError:
                numbers = [math.nan]
            if not math.isfinite(sum(numbers)):
                numbers = [self._cell(row, each, each in may_be_empty, line) for each in columns]
            values.extend(numbers)
            lines.append(line)
        marks.check()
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
            Header(number, separator, _headings(text, separator))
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
                f"{quoted(top[best.line - 1])} has no column {', '.join(missing)}. "
                f"The file needs a header that names {wanted}.",
            )
        return best

    def _only_column(self, name: str, unit: str) -> int:
        first, *others = self.header.columns_named(name, unit)
        if others:
            raise self.error(self.header.line, f"several columns are named {name}. Keep one.")
        return first

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold anything, each at least as wide as the header."""
        width = len(self.header.headings)
        uncommented = ("" if COMMENT.match(text) else text for text in self._body)
        reader = csv.reader(
            _prepared(uncommented, self.header.separator),
            delimiter=self.header.separator,
            skipinitialspace=True,
            strict=True,
        )
        line = self.header.line + 1
        try:
            for row in reader:
                if "".join(row).strip():
                    yield line, row if len(row) == width else self._fitted(row, width, line)
                line = self.header.line + reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"a quoted cell is broken ({error}). Mend its quotes.") from None

    def _fitted(self, row: list[str], width: int, line: int) -> list[str]:
        if len(row) > width and _number(row[width]) is not None:
            raise self.error(
                line,
                "has more numbers than the header has names. Name every column; "
                "with decimal commas, separate the columns by semicolons.",
            )
        return row + [""] * (width - len(row))

    def _cell(self, row: list[str], column: int, may_be_empty: bool, line: int) -> float:
        cell, name = row[column], quoted(self.header.headings[column])
        if not cell.strip() or COMMENT.match(cell):
            if may_be_empty:
                return math.nan
            raise self.error(line, f"{name} is empty. Fill it in, or remove the row.")
        number = _number(cell)
        if number is None or not math.isfinite(number):
            raise self.error(
                line,
                f"{name} is {quoted(cell)}, which is not a finite number. "
                "Write one, with no unit or thousands separator.",
            )
        return number


class _DecimalMarks:
    """A comma is a decimal mark only where it cannot be a thousands separator."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._point_line = 0
        self._comma_line = 0
        # Spreadsheets separate by semicolons where the comma is the decimal mark.
        self._comma_is_decimal = table.header.separator == ";"

    def note(self, cells: list[str], line: int) -> bool:
        """Whether these cells hold a comma."""
        text = "".join(cells)
        if "#" in text:
            cells = [cell.partition("#")[0] for cell in cells]
            text = "".join(cells)
        if not self._point_line and "." in text:
            self._point_line = line
        if "," not in text:
            return False
        self._comma_line = self._comma_line or line
        self._comma_is_decimal = self._comma_is_decimal or any(
            "," in cell and not GROUPED_THOUSANDS.fullmatch(cell) for cell in cells
        )
        return True

    def check(self) -> None:
        if self._comma_line and self._point_line:
            cause = f"a number has a comma, but one on line {self._point_line} has a point"
        elif self._comma_line and not self._comma_is_decimal:
            cause = "a comma here could mark decimals or thousands"
        else:
            return
        raise self._table.error(
            self._comma_line, f"{cause}. Use decimal points, and no thousands separators."
        )


def _prepared(lines: Iterable[str], separator: str) -> Iterable[str]:
    return (" ".join(text.split()) for text in lines) if separator == " " else lines


def _split(text: str, separator: str) -> list[str]:
    return next(
        csv.reader(_prepared([text], separator), delimiter=separator, skipinitialspace=True)
    )


def _headings(text: str, separator: str) -> list[str]:
    text = re.sub(r"^ *(#+|//)| +#.*", "", text)
    headings = _split(re.sub(r"(?<=\w) (?=[(\[])", "", text), separator)
    while headings and not headings[-1].strip():
        headings.pop()
    return headings


def _tops_numbers(header: Header, top: list[str]) -> bool:
    for text in top[header.line :]:
        if text.strip(SEPARATORS + '"\n') and not COMMENT.match(text):
            cells = _split(text, header.separator)
            return sum(_number(cell) is not None for cell in cells) >= 2
    return False


def _number(cell: str) -> float | None:
    try:
        return float(cell.partition("#")[0].replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
