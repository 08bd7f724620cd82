"""What a cell holds: text, or a number in any of the ways that people write one."""

import contextlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError

_FORMULA = re.compile(r"['\s]*[=+\-@]|'*[\t\r]")
_SPELLINGS = str.maketrans("\u2212\u00a0\u202f\u2009\u2019", "-   '") | {ord("\u221e"): "inf"}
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
    return re.sub(r"[\s_-]+", "_", tidy(name).casefold())


def tidy(name: str) -> str:
    """A name with single spaces, and with its accents encoded in one way."""
    return " ".join(unicodedata.normalize("NFC", name).split())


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


def telling(cells: Iterable[str]) -> list[str]:
    """A few cells that show as much of the use of points and commas as all of them."""
    return list({kind: cell for cell in cells for kind in _evidence([cell])}.values())


@dataclass(frozen=True)
class Column:
    """Cells of one kind, each with the line that it came from."""

    path: str | Path
    name: str
    cells: Sequence[str]
    lines: Sequence[int]
    decimal_marks: str = "."
    """The marks that the rest of the file shows to be decimal. They settle a cell like 1.234."""
    kin: Sequence[str] = ()
    """More cells of the same kind, which count as evidence just as its own do."""

    def error(self, position: int, problem: str) -> InputError:
        cell = self.cells[position]
        subject = f"{self.name} {quoted(cell)} {problem}" if cell else f"{self.name} is empty"
        return InputError(f"{self.path}, line {self.lines[position]}: {subject}")

    def select(self, positions: Sequence[int]) -> Self:
        cells, lines = [self.cells[i] for i in positions], [self.lines[i] for i in positions]
        return replace(self, cells=cells, lines=lines)

    def texts(self, strict: bool = True) -> list[str]:
        if strict and "\ufffd" in "".join(self.cells):
            position = next(i for i, cell in enumerate(self.cells) if "\ufffd" in cell)
            raise self.error(position, "is not UTF-8; save the file as CSV UTF-8")
        return [c[1:] if c[:1] == "'" and _FORMULA.match(c, 1) else c for c in self.cells]

    def numbers(
        self, finite: bool = True, spellings: Mapping[str, str] | None = None
    ) -> NDArray[np.float64]:
        """The cells as floats. `spellings` gives numerals for cells that are none."""
        values = None
        if self.decimal_marks == "." and not self._grouping:
            with contextlib.suppress(ValueError):
                values = np.array(self.cells, np.float64)
        if values is None:
            cells = list(map(spellings.get, self.cells, self.cells)) if spellings else self.cells
            values = np.array(replace(self, cells=cells)._numerals(), np.float64)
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
        if len(used) < 2 and set(used) <= set(self.decimal_marks) - self._grouping:
            numerals = [cell.replace(",", ".") for cell in self.cells]
            with contextlib.suppress(ValueError):
                sum(map(float, numerals))
                return numerals
        evidence = set(_evidence([*self.cells, *self.kin]))
        decimal = {mark for mark, _ in evidence} or set(self.decimal_marks)
        grouping = {other for _, other in evidence if other}
        decimal, grouping = decimal - grouping, grouping - decimal  # Both uses settle nothing.
        return [self._numeral(position, decimal, grouping) for position in range(len(self.cells))]

    @property
    def _grouping(self) -> set[str]:
        """The marks that its kin show to separate thousands."""
        return {other for _, other in _evidence(self.kin) if other}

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


def decimal_marks(cells: Sequence[str], delimiter: str) -> str:
    """The marks that some cell proves to be decimal; failing that, the delimiter's usual one."""
    marks = {mark for mark, _ in _evidence(cells[:10_000])} or {"," if delimiter == ";" else "."}
    return "".join(sorted(marks | {"."} if delimiter == "," else marks))


def inert(value: Any) -> Any:
    """A cell that no spreadsheet will run as a formula. `Column.texts` undoes this."""
    if not isinstance(value, str) or (value[:1].isalnum() and "\r" not in value):
        return value
    value = value.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + value if _FORMULA.match(value) else value
