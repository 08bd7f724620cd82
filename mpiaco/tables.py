"""The one CSV reader and writer. It takes files as people and spreadsheets really save them."""

import contextlib
import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.files import read_text, replace_atomically

_DELIMITERS = ";\t|,"  # A tie goes to the first, so that "1,5;2,5" is two numbers.
_SAMPLE_ROWS = 100

_LINE = re.compile(r".*\n|.+")
_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")
_SPELLINGS = str.maketrans("\u2212\u00a0\u202f\u2009\u2019", "-   '")
_NUMERALS = {
    mark: re.compile(
        rf"[+-]?(?:(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:e[+-]?\d+)?|inf|infinity|nan)",
        re.IGNORECASE | re.ASCII,
    )
    for mark, other in (".,", ",.")
}
"""What a number looks like under each decimal mark, with or without thousands separators."""
_TO_PYTHON = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def fold(name: str) -> str:
    """A name without its letter case and its style: "Local-Search" gives "local_search"."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def quoted(text: str) -> str:
    """Users' text for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def is_number(cell: str) -> bool:
    cell = cell.translate(_SPELLINGS)
    return any(numeral.fullmatch(cell) for numeral in _NUMERALS.values())


def _evidence(cells: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The decimal mark, and any thousands mark, of each number that has one reading only."""
    for cell in cells:
        if "." in cell or "," in cell:
            cell = cell.translate(_SPELLINGS)
            marks = [mark for mark, numeral in _NUMERALS.items() if numeral.fullmatch(cell)]
            if len(marks) == 1:
                other = "," if marks == ["."] else "."
                yield marks[0], other if other in cell else ""


@dataclass(frozen=True)
class Column:
    """Cells of one kind, each with the line that it came from."""

    path: str | Path
    name: str
    cells: Sequence[str]
    lines: Sequence[int]
    decimal_marks: str = "."
    """The marks that the rest of the file shows to be decimal. They settle a cell like 1.234."""

    def error(self, position: int, problem: str) -> InputError:
        cell = self.cells[position]
        subject = f"{self.name} {quoted(cell)} {problem}" if cell else f"{self.name} is empty"
        return InputError(f"{self.path}, line {self.lines[position]}: {subject}")

    def select(self, positions: Sequence[int]) -> Self:
        cells, lines = [self.cells[i] for i in positions], [self.lines[i] for i in positions]
        return replace(self, cells=cells, lines=lines)

    def texts(self) -> list[str]:
        for position, cell in enumerate(self.cells):
            if "\ufffd" in cell:
                raise self.error(position, "is not UTF-8; save the file as CSV UTF-8")
        return [c[1:] if c[:1] == "'" and _FORMULA.match(c, 1) else c for c in self.cells]

    def numbers(self, finite: bool = True) -> NDArray[np.float64]:
        values = np.fromiter(map(float, self._numerals()), np.float64, len(self.cells))
        if finite and not np.isfinite(values).all():
            raise self.error(int(np.isfinite(values).argmin()), "is not a finite number")
        return values

    def integers(self) -> list[int]:
        """Whole numbers, exact to 64 bits. A spreadsheet's "12.0" is one."""
        values = []
        for position, numeral in enumerate(self._numerals()):
            if len(numeral) < 19 and numeral.isdecimal():
                values.append(int(numeral))
            elif not float(numeral).is_integer():
                raise self.error(position, "is not a whole number")
            elif abs(float(numeral)) >= 2**63:
                raise self.error(position, "is too large")
            else:
                values.append(int(Decimal(numeral)) if float(numeral) else 0)
        return values

    def _numerals(self) -> Sequence[str]:
        """The cells as `float` reads them."""
        joined = "".join(self.cells)
        used = [mark for mark in ".," if mark in joined]
        if len(used) < 2 and all(mark in self.decimal_marks for mark in used):
            numerals = [cell.replace(",", ".") for cell in self.cells]
            with contextlib.suppress(ValueError):
                sum(map(float, numerals))
                return numerals
        decimal = {mark for mark, _ in _evidence(self.cells)}
        grouping = {other for _, other in _evidence(self.cells) if other} - decimal
        decimal.update(self.decimal_marks if not decimal else "")
        return [self._numeral(position, decimal, grouping) for position in range(len(self.cells))]

    def _numeral(self, position: int, decimal: set[str], grouping: set[str]) -> str:
        cell = self.cells[position].translate(_SPELLINGS)
        readings = {
            mark: cell.translate(_TO_PYTHON[mark])
            for mark, numeral in _NUMERALS.items()
            if numeral.fullmatch(cell)
        }
        if not readings:
            raise self.error(position, "is not a number")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        mark, other = ".," if "." in cell else ",."
        if mark in grouping:
            return readings[other]
        if mark in decimal:
            return readings[mark]
        raise self.error(
            position,
            f"may mean {readings[mark]} or {readings[other]}; "
            f"write {cell}0 for the first or {readings[other]} for the second",
        )


@dataclass(frozen=True)
class Table:
    """A file's columns, by their folded names. A first column with no name is left out."""

    columns: dict[str, Column]
    lines: Sequence[int]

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
    text = read_text(path)
    expected = {fold(name) for name in (*required, *known)}
    delimiter, header_line, header = _find_header(path, text, expected)
    names = [fold(cell) for cell in header]
    _check_header(f"{path}, line {header_line}", header, required)
    width = len(names)
    cells: list[str] = []
    lines: list[int] = []
    for line, row, written in _rows(path, text, delimiter):
        if line <= header_line or row == header:  # Joined files repeat their header.
            continue
        if len(row) > width or (written < width and not ragged):
            commas = delimiter == "," and len(row) > width
            raise InputError(
                f"{path}, line {line}: {len(row)} values under {width} column names"
                + ("; if numbers have commas, separate the columns by semicolons" if commas else "")
            )
        if len(lines) == max_rows:
            raise InputError(f"{path} has more than the limit of {max_rows:,} rows")
        cells += row + [""] * (width - len(row))
        lines.append(line)
    if not lines:
        raise InputError(f"{path} has no rows below its header")
    for i in range(1, width):  # The first column may be a data frame's row labels.
        if not names[i] and any(cells[i::width]):
            raise InputError(f"{path}, line {header_line}: column {i + 1} has values but no name")
    marks = _decimal_marks(cells, delimiter)
    columns = {n: Column(path, n, cells[i::width], lines, marks) for i, n in enumerate(names) if n}
    return Table(columns, lines)


def _rows(
    path: str | Path, text: str, delimiter: str, strict: bool = True
) -> Iterator[tuple[int, list[str], int]]:
    """Each row that is not blank: its line, its cells up to the last full one, and its width."""
    # Text holds no NUL, so one that turns up inside a row shows that the row never ended.
    source = itertools.chain((match[0] for match in _LINE.finditer(text)), "\0")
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
                yield line, cells, len(row)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"{path}, line {line}: {error}") from None


def _find_header(path: str | Path, text: str, expected: set[str]) -> tuple[str, int, list[str]]:
    """The delimiter and the row that show the most expected names; else the first full row."""

    def matches(row: list[str]) -> int:
        return len(expected.intersection(map(fold, row)))

    def merit(delimiter: str) -> tuple[int, int]:
        rows = [row for _, row, _ in samples[delimiter]]
        best = max(rows, key=matches, default=[])
        if matches(best):
            return matches(best), len(best)
        return 0, sum(len(row) > 1 for row in rows)

    samples = {
        delimiter: list(itertools.islice(_rows(path, text, delimiter, False), _SAMPLE_ROWS))
        for delimiter in _DELIMITERS
    }
    delimiter = max(_DELIMITERS, key=merit)
    if not samples[delimiter]:
        raise InputError(f"{path} has no table in it")
    line, header, _ = max(
        samples[delimiter], key=lambda entry: (matches(entry[1]), sum(map(bool, entry[1])))
    )
    return delimiter, line, header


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


def _decimal_marks(cells: Sequence[str], delimiter: str) -> str:
    """The marks that some cell proves to be decimal; failing that, the delimiter's usual one."""
    marks = {mark for mark, _ in _evidence(cells[:10_000])} or {"," if delimiter == ";" else "."}
    return "".join(sorted(marks | {"."} if delimiter == "," else marks))


def write_table(path: str | Path, header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Write a CSV file. Numbers keep every digit, and no text can become a formula."""
    with (
        replace_atomically(path) as temporary,
        temporary.open("w", encoding="utf-8", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows(map(_inert, row) for row in itertools.chain([header], rows))


def _inert(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    value = value.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + value if _FORMULA.match(value) else value
