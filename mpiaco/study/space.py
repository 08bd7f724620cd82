"""The parameter space that a study searches."""

import functools
import graphlib
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.errors import InputError
from mpiaco.runs import Parameters, Value
from mpiaco.study.dimensions import Choice, Dimension, Range
from mpiaco.study.expressions import parse
from mpiaco.study.tuples import Type, Types
from mpiaco.tables import quoted

MAX_DIMENSIONS = 1000


@dataclass(frozen=True)
class Space:
    """Dimensions in order. Whoever runs the tuples checks that their names mean something."""

    dimensions: tuple[Dimension, ...]
    forbidden: tuple[str, ...] = ()
    """Conditions that no tuple may meet."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.dimensions) <= MAX_DIMENSIONS:
            raise InputError(
                f"a space has 1 to {MAX_DIMENSIONS} dimensions, not {len(self.dimensions)}"
            )
        for name in self.names:
            if self.names.count(name) > 1:
                raise InputError(f"the space has {quoted(name)} twice")
        uses = [(each.name, each.needs()) for each in self.dimensions]
        for user, names in [*uses, *((quoted(f), parse(f).names()) for f in self.forbidden)]:
            if unknown := set(names).difference(self.names):
                raise InputError(f"{user} depends on {quoted(min(unknown))}, which the space lacks")
        _ = self.order

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    @functools.cached_property
    def order(self) -> tuple[int, ...]:
        """The positions of the dimensions, each after all that it depends on."""
        graph = {each.name: list(each.needs()) for each in self.dimensions}
        try:
            return tuple(map(self.names.index, graphlib.TopologicalSorter(graph).static_order()))
        except graphlib.CycleError as error:
            circle = " -> ".join(error.args[1])
            raise InputError(f"parameters depend on each other in a circle: {circle}") from None

    @property
    def types(self) -> dict[str, Type]:
        return {each.name: _type(each) for each in self.dimensions}

    def decode(self, units: ArrayLike) -> list[dict[str, Value] | None]:
        """The tuple at each row of positions in [0, 1), or None where it is forbidden.

        A tuple holds only its active parameters.
        """
        points = np.asarray(units, np.float64).reshape(-1, len(self.dimensions))
        rows: list[dict[str, Value] | None] = [{} for _ in points]
        for axis in self.order:
            dimension, column = self.dimensions[axis], points[:, axis]
            plain = []
            for number, row in enumerate(rows):
                if row is None or not _active(dimension, row):
                    continue
                if (left := dimension.given(row)) is dimension:
                    plain.append((number, row))
                elif left:
                    (row[dimension.name],) = left.at(column[number : number + 1])
                else:
                    rows[number] = None
            values = dimension.at(column[[number for number, _ in plain]])
            for (_, row), value in zip(plain, values, strict=True):
                row[dimension.name] = value
        return [None if row is None else self._finished(row) for row in rows]

    def encode(self, parameters: Parameters) -> NDArray[np.float64]:
        """The inverse of `decode`, for one tuple. A parameter that it lacks is NaN."""
        return np.array(
            [
                (each.given(parameters) or each).position(parameters[each.name])
                if each.name in parameters
                else math.nan
                for each in self.dimensions
            ]
        )

    def settled(self, tuples: Mapping[int, Parameters]) -> dict[int, Parameters]:
        """Tuples that were drawn a dimension at a time, made to obey conditions and bounds.

        Forbidden ones are left out, and the others keep their index.
        """
        if not (
            self.forbidden or any(each.condition or [*each.needs()] for each in self.dimensions)
        ):
            return dict(tuples)
        units = [[d.position(own[d.name]) for d in self.dimensions] for own in tuples.values()]
        moved = {d.name for d in self.dimensions if d.given({}) is not d}
        kept: dict[int, Parameters] = {
            index: {name: row[name] if name in moved else own[name] for name in row}
            for (index, own), row in zip(tuples.items(), self.decode(units), strict=True)
            if row is not None
        }
        if not kept:
            raise InputError(f"all {len(tuples):,} sampled tuples are forbidden: ask for more")
        return kept

    def active(self, parameters: Parameters) -> dict[str, Value]:
        """The parameters without those of its dimensions that are inactive."""
        kept = dict(parameters)
        for axis in self.order:
            if not _active(self.dimensions[axis], kept):
                kept.pop(self.names[axis], None)
        return kept

    def forbids(self, parameters: Parameters) -> str | None:
        """The first forbidden combination that the tuple meets."""
        return next((text for text in self.forbidden if parse(text).holds(parameters)), None)

    def fixing(self, fixed: Parameters) -> Self:
        """The space in which these parameters have one value each."""
        dimensions = (
            Choice(d.name, (fixed[d.name],), condition=d.condition, switch=d.switch)
            if d.name in fixed
            else d
            for d in self.dimensions
        )
        return replace(self, dimensions=tuple(dimensions))

    def _finished(self, row: dict[str, Value]) -> dict[str, Value] | None:
        return None if self.forbids(row) else {n: row[n] for n in self.names if n in row}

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
        rules = [{"forbidden": text} for text in self.forbidden]
        return [*map(_to_record, self.dimensions), *rules]

    @classmethod
    def from_record(cls, record: Sequence[Mapping[str, Any]]) -> Self:
        dimensions = [each for each in record if "name" in each]
        return cls(
            tuple(Choice(**each) if "choices" in each else Range(**each) for each in dimensions),
            tuple(each["forbidden"] for each in record if "forbidden" in each),
        )


def _active(dimension: Dimension, others: Parameters) -> bool:
    condition = dimension.condition
    return not condition or _holds(condition, *map(others.get, _names(condition)))


@functools.lru_cache(4096)
def _names(condition: str) -> tuple[str, ...]:
    return tuple(parse(condition).names())


@functools.lru_cache(4096, typed=True)
def _holds(condition: str, *values: Any) -> bool:
    """Most conditions are on a few choices, and are asked the same again and again."""
    return parse(condition).holds(dict(zip(_names(condition), values, strict=True)))


def _type(dimension: Dimension) -> Type:
    if isinstance(dimension, Range):
        return int if dimension.integer else float
    kinds = set(map(type, dimension.choices))
    if str in kinds:
        return tuple(map(str, dimension.choices))
    return float if float in kinds else int


def _to_record(dimension: Dimension) -> dict[str, Any]:
    values = {each.name: getattr(dimension, each.name) for each in fields(dimension)}
    return {n: list(v) if n == "choices" else v for n, v in values.items() if v is not None}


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
