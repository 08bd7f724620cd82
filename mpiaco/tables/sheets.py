"""A CSV file's layout: its delimiter, its header, its rows and its columns."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from mpiaco.errors import InputError
from mpiaco.files import read_text, replace_atomically
from mpiaco.tables.cells import Column, decimal_marks, fold, inert, is_number, quoted

_DELIMITERS = ";\t|,"  # A tie goes to the first, so that "1,5;2,5" is two numbers.
_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 40
_LINE = re.compile(r".*\n|.+")


class Row(NamedTuple):
    line: int
    cells: list[str]
    """Up to the last one that is not empty."""
    width: int
    """With the empty ones at its end."""


class Sheet:
    """The rows of a text. Cells that are `expected` in a header tell it from a title above it."""

    def __init__(self, path: str | Path, text: str, expected: Callable[[str], object]) -> None:
        self.path, self._text, self._expected = path, text, expected
        samples = {delimiter: self._sample(delimiter) for delimiter in _DELIMITERS}
        self._delimiter = max(samples, key=lambda delimiter: self._merit(samples[delimiter]))
        self.sample = samples[self._delimiter]
        """The first rows."""
        if not self.sample:
            raise InputError(f"{path} has no table in it")
        if 2 * sum(len(row.cells) > 1 for row in self.sample) < len(self.sample):
            spaced = self._sample(" ")
            if self._merit(spaced)[2] > self._merit(self.sample)[2] + len(spaced) // 2:
                self._delimiter, self.sample = " ", spaced

    def _sample(self, delimiter: str) -> list[Row]:
        return list(itertools.islice(self._split(delimiter, strict=False), _SAMPLE_ROWS))

    def _matches(self, row: Row) -> int:
        return len({fold(cell) for cell in row.cells[:_SAMPLE_CELLS] if self._expected(cell)})

    def _merit(self, rows: list[Row]) -> tuple[int, int, int, int]:
        split = [row.cells[:_SAMPLE_CELLS] for row in rows if len(row.cells) > 1]
        best = max(rows, key=self._matches, default=Row(0, [], 0))
        numbers = sum(map(is_number, itertools.chain.from_iterable(split)))
        return self._matches(best), self._matches(best) and len(best.cells), numbers, len(split)

    @property
    def header(self) -> Row:
        """The row with the most expected names; failing that, the first full one."""
        return max(self.sample, key=lambda row: (self._matches(row), sum(map(bool, row.cells))))

    def error(self, row: Row, problem: str) -> InputError:
        return InputError(f"{self.path}, line {row.line}: {problem}")

    def rows(self, first_line: int = 1) -> Iterator[Row]:
        """Each row that is not blank."""
        return itertools.dropwhile(lambda row: row.line < first_line, self._split(self._delimiter))

    def _split(self, delimiter: str, strict: bool = True) -> Iterator[Row]:
        # Text holds no NUL, so one that turns up inside a row shows that the row never ended.
        source = itertools.chain(map(re.Match.group, _LINE.finditer(self._text)), "\0")
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
        line = 1
        try:
            for row in reader:
                if row and row[-1].endswith("\0"):
                    if reader.line_num == line:
                        return
                    raise csv.Error("a quotation mark is never closed")
                cells = list(map(str.strip, row))
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield Row(line, cells, len(row))
                line = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise InputError(f"{self.path}, line {line}: {error}") from None

    def decimal_marks(self, cells: Sequence[str]) -> str:
        return decimal_marks(cells, self._delimiter)

    def columns(self, header: Row, max_rows: int | None, ragged: bool = False) -> list[Column]:
        """The cells under each of the header's. If `ragged`, a row may leave out its last ones."""
        named, width = len(header.cells), header.width
        cells: list[str] = []
        lines: list[int] = []
        for row in self.rows(header.line + 1):
            line, own, written = row
            if own == header.cells:  # Joined files repeat their header.
                continue
            spills = len(own) > named and (len(own) > width or any(map(is_number, own[named:])))
            if spills or (written < named and not ragged):
                commas = spills and self._delimiter == ","
                raise self.error(
                    row,
                    f"{len(own)} values under {named} column names"
                    + "; if cells have commas, separate the columns by semicolons" * commas,
                )
            if len(lines) == max_rows:
                raise InputError(f"{self.path} has more than the limit of {max_rows:,} rows")
            cells += own
            if len(own) < width:
                cells += [""] * (width - len(own))
            lines.append(line)
        if not lines:
            raise InputError(f"{self.path} has no rows below its header")
        marks, names = self.decimal_marks(cells), header.cells + [""] * (width - named)
        return [Column(self.path, n, cells[i::width], lines, marks) for i, n in enumerate(names)]


@dataclass(frozen=True)
class Table:
    """A file's columns, by their folded names. A first column with no name is left out."""

    columns: dict[str, Column]
    lines: Sequence[int]
    headings: Sequence[str]
    """The names as they are written."""

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return fold(name) in self.columns

    def __getitem__(self, name: str) -> Column:
        return self.columns[fold(name)]


def read_table(
    path: str | Path,
    required: Collection[str] = (),
    known: Collection[str] = (),
    max_rows: int | None = None,
    ragged: bool = False,
) -> Table:
    """Read a CSV file with a header and at least one row.

    The `required` and `known` column names tell the header from any title above it.
    If `ragged`, a row may leave out its last cells.
    """
    expected = {fold(name) for name in (*required, *known)}
    sheet = Sheet(path, read_text(path), lambda cell: fold(cell) in expected)
    header = sheet.header
    names = [fold(cell) for cell in header.cells]
    _check_header(f"{path}, line {header.line}", header.cells, required)
    columns = sheet.columns(header._replace(width=len(names)), max_rows, ragged)
    for i, column in enumerate(columns[1:], 2):  # The first may be a data frame's row labels.
        if not column.name and any(column.cells):
            raise sheet.error(header, f"column {i} has values but no name")
    named = {n: replace(column, name=n) for n, column in zip(names, columns, strict=True) if n}
    return Table(named, columns[0].lines, header.cells)


def _check_header(place: str, header: list[str], required: Collection[str]) -> None:
    names = [fold(cell) for cell in header if cell]
    if missing := [name for name in required if fold(name) not in names]:
        raise InputError(
            f"{place}: no column named {' or '.join(missing)} in {quoted(','.join(header))}"
        )
    if any(map(is_number, header)):
        raise InputError(f"{place}: expected column names, not {quoted(','.join(header))}")
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"{place}: two columns are named {quoted(name)}")
        seen.add(name)


def csv_line(cells: Iterable[Any]) -> str:
    """One row as `write_table` writes it, without the line end."""
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(map(inert, cells))
    return line.getvalue()[:-1]


def write_table(
    path: str | Path,
    header: Iterable[str],
    rows: Iterable[Iterable[Any]],
    for_spreadsheets: bool = False,
) -> None:
    """Write a CSV file. Numbers keep every digit, and no text can become a formula.

    `for_spreadsheets` adds the byte order mark without which Excel garbles names such as Åby.
    """
    encoding = "utf-8-sig" if for_spreadsheets else "utf-8"
    with (
        replace_atomically(path) as temporary,
        temporary.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(map(inert, row) for row in itertools.chain([header], rows))
