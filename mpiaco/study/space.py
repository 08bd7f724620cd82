"""The parameter space that a study searches, and its file."""

import decimal
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.runs import Value
from mpiaco.study.tuples import REMARKS, Type, Types, parse_values
from mpiaco.tables import Column, Table, fold, quoted, read_table

MAX_DIMENSIONS = 100
_MAX_INTEGER = 2**52

_COLUMNS = ("name", "low", "high", "type", "scale", "choices")
_NUMBERS: dict[str, type] = {"real": float, "float": float, "integer": int, "int": int}
_TYPES = _NUMBERS | {"categorical": str}
_SCALES = {"": False, "linear": False, "log": True}


@dataclass(frozen=True)
class Range:
    """A real or integer dimension. Equal ends fix the parameter."""

    name: str
    low: float
    high: float
    integer: bool = False
    log: bool = False

    def __post_init__(self) -> None:
        for end in ("low", "high"):
            value = getattr(self, end)
            if not isinstance(value, numbers.Real) or not abs(float(value)) < 1e300:
                raise InputError(f"{self.name}: {end} must be a finite number, not {value!r}")
            if self.integer and (float(value) % 1 or abs(float(value)) > _MAX_INTEGER):
                raise InputError(
                    f"{self.name}: {end} must be a whole number up to 2^52, not {value!r}"
                )
            object.__setattr__(self, end, int(float(value)) if self.integer else float(value))
        if self.low > self.high:
            raise InputError(f"{self.name}: low {self.low} is above high {self.high}")
        if self.log and self.low <= 0:
            raise InputError(f"{self.name}: a log scale needs low above 0, not {self.low}")

    @property
    def count(self) -> float:
        """How many values it has."""
        return self.high - self.low + 1 if self.integer or self.low == self.high else math.inf

    def at(self, units: NDArray[np.float64], truncate: bool = False) -> list[Value]:
        """The values at positions in [0, 1).

        Each integer has its own share of the positions. With `truncate`, an integer is a real
        between low and high, cut short as in the EEE paper, so that high itself has no share.
        """
        if not self.integer:
            return self._scale(units, self.high).tolist()
        reals = self._scale(units, self.high if truncate else self.high + 1)
        return np.minimum(np.floor(reals), self.high).astype(np.int64).tolist()

    def levels(self, count: int) -> list[Value]:
        """`count` different values, evenly spread from end to end. A single one is the middle."""
        units = np.arange(count) / (count - 1) if count > 1 else np.array([0.5])
        reals = np.where(units == 1.0, self.high, self._scale(units, self.high))
        if not self.integer:
            return reals.tolist()
        # A log scale crowds its low levels onto one integer; push them apart.
        steps = np.arange(count)
        spread = np.maximum.accumulate(np.floor(reals + 0.5) - steps) + steps
        return spread.astype(np.int64).tolist()

    def _scale(self, units: NDArray[np.float64], top: float) -> NDArray[np.float64]:
        if not self.log:
            return np.minimum(units * (top - self.low) + self.low, top)
        # Unlike NumPy's, decimal's exp and ln give the same digits on every CPU.
        with decimal.localcontext(decimal.Context(prec=19)):
            low = decimal.Decimal(self.low)
            width = (decimal.Decimal(top) / low).ln()
            reals = [float(low * (width * decimal.Decimal(u)).exp()) for u in units.tolist()]
        return np.clip(reals, self.low, top)


@dataclass(frozen=True)
class Choice:
    """A categorical dimension."""

    name: str
    choices: tuple[Value, ...]

    def __post_init__(self) -> None:
        if not self.choices or len(set(self.choices)) < len(self.choices):
            raise InputError(
                f"{self.name}: needs one or more different choices, not {list(self.choices)}"
            )

    @property
    def count(self) -> float:
        return len(self.choices)

    def at(self, units: NDArray[np.float64], truncate: bool = False) -> list[Value]:
        positions = np.minimum(units * self.count, self.count - 1).astype(np.int64)
        return [self.choices[position] for position in positions.tolist()]

    def levels(self, count: int) -> list[Value]:
        return list(self.choices[:count])


Dimension = Range | Choice


@dataclass(frozen=True)
class Space:
    """Dimensions in order. Whoever runs the tuples checks that their names mean something."""

    dimensions: tuple[Dimension, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.dimensions) <= MAX_DIMENSIONS:
            raise InputError(
                f"a space has 1 to {MAX_DIMENSIONS} dimensions, not {len(self.dimensions)}"
            )
        for name in self.names:
            if self.names.count(name) > 1:
                raise InputError(f"the space has {quoted(name)} twice")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @classmethod
    def from_bounds(
        cls, bounds: Mapping[str, Sequence[Any] | Dimension], types: Types | None = None
    ) -> Self:
        """A space from `(low, high)`, `(low, high, "log")` or a sequence of words for each name.

        Two ints make an integer dimension, unless `types` says that the parameter is a float.
        """
        return cls(tuple(_from_bound(n, b, (types or {}).get(n)) for n, b in bounds.items()))

    def to_record(self) -> list[dict[str, Any]]:
        """The space in a form that is equal to itself after a trip through JSON."""
        return [
            asdict(each) | ({"choices": list(each.choices)} if isinstance(each, Choice) else {})
            for each in self.dimensions
        ]

    @classmethod
    def from_record(cls, record: Sequence[Mapping[str, Any]]) -> Self:
        return cls(
            tuple(
                Choice(each["name"], tuple(each["choices"])) if "choices" in each else Range(**each)
                for each in record
            )
        )


def _from_bound(name: str, bound: Sequence[Any] | Dimension, kind: Type | None) -> Dimension:
    if isinstance(bound, Range | Choice):
        return replace(bound, name=name)
    items = list(bound) if isinstance(bound, list | tuple | np.ndarray) else []
    if items and all(isinstance(item, str) for item in items):
        return Choice(name, tuple(map(str, items)))
    if len(items) < 2 or items[2:] not in ([], ["log"]):
        raise InputError(
            f'{name}: expected (low, high), (low, high, "log") or a list of words, not {bound!r}'
        )
    whole = all(isinstance(end, numbers.Integral) for end in items[:2])
    return Range(name, items[0], items[1], kind is int if kind else whole, len(items) == 3)


def read_space(path: str | Path, types: Types | None = None) -> Space:
    """Read a CSV file with the columns name, low, high and, optionally, type, scale, choices.

    A range is real unless its type column or `types` makes it integer.
    """
    types = types or {}
    table = read_table(path, ("name",), _COLUMNS, max_rows=MAX_DIMENSIONS, ragged=True)
    for column in table.columns:
        if column not in (*_COLUMNS, *REMARKS):
            raise InputError(
                f"{path}: unknown column {quoted(column)}; a space has {', '.join(_COLUMNS)}"
            )
    spellings = {fold(name): name for name in types}
    dimensions: dict[str, Dimension] = {}
    for position, text in enumerate(table["name"].texts()):
        name = spellings.get(fold(text), fold(text))
        if not name or name in dimensions:
            raise table["name"].error(position, "is listed twice")
        row = _row(table, position)
        dimensions[name] = _from_row(name, row, types.get(name))
    return Space(tuple(dimensions.values()))


def _row(table: Table, position: int) -> dict[str, Column]:
    """One row's cells, with an empty one for each column that the file lacks."""
    blank = replace(table["name"].select([position]), cells=[""])
    return {
        name: table[name].select([position]) if name in table else replace(blank, name=name)
        for name in _COLUMNS
    }


def _from_row(name: str, row: dict[str, Column], kind: Type | None) -> Dimension:
    stated, scale, choices = fold(row["type"].cells[0]), fold(row["scale"].cells[0]), row["choices"]
    if stated and stated not in _TYPES:
        raise row["type"].error(0, "is not real, integer or categorical")
    if scale not in _SCALES:
        raise row["scale"].error(0, "is not linear or log")
    arguments: tuple[Any, ...]
    if choices.cells[0] or _TYPES.get(stated) is str:
        if row["low"].cells[0] or row["high"].cells[0]:
            raise row["name"].error(0, "is categorical, so it takes choices and no low or high")
        make: Any = Choice
        arguments = (_choices(choices, kind or _NUMBERS.get(stated)),)
    else:
        if kind is str or isinstance(kind, tuple):
            raise row["name"].error(0, "is a word, so it takes choices and no low or high")
        if kind is int and _TYPES.get(stated) is float:
            raise row["name"].error(0, "is a whole number, so its type cannot be real")
        low, high = (row[end].numbers().item() for end in ("low", "high"))
        make, arguments = Range, (low, high, _TYPES.get(stated, kind) is int, _SCALES[scale])
    try:
        return make(name, *arguments)
    except InputError as error:
        raise InputError(f"{choices.path}, line {choices.lines[0]}: {error}") from None


def _choices(cell: Column, kind: Type | None) -> tuple[Value, ...]:
    """Split at spaces, bars, semicolons and commas, but not at a comma between two digits."""
    words = [w for w in re.split(r"[\s|;]|(?<!\d),|,(?!\d)", cell.texts()[0]) if w]
    if len(words) == 1 and re.fullmatch(r"[\d.,]+,[\d.]+", words[0]):
        raise cell.error(0, "may be one number or several; separate choices with spaces")
    return tuple(parse_values(replace(cell, cells=words, lines=[*cell.lines] * len(words)), kind))
