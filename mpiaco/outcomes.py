"""The outcomes of many runs, as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from mpiaco.runs import Outcome

_FEW_VALUES, _GATHERED_AT_ONCE = 1 << 12, 1 << 20


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of unequal length. Row i is `values[offsets[i] : offsets[i + 1]]`."""

    values: NDArray[Any]
    offsets: NDArray[np.int64]

    @classmethod
    def of(cls, rows: Sequence[NDArray[Any]], dtype: type) -> Self:
        """Whole numbers are kept in the narrowest type that holds them."""
        parts = [np.empty(0, dtype), *rows]
        values: NDArray[Any] = np.concatenate(parts, dtype=dtype, casting="unsafe")
        if values.dtype.kind == "i":
            reach = max(int(values.max(initial=0)), -int(values.min(initial=0)) - 1)
            values = values.astype(np.min_scalar_type(-reach - 1))
        return cls(values, _offsets(np.fromiter(map(len, rows), np.int64, len(rows))))

    @classmethod
    def concatenate(cls, parts: Sequence["Ragged"]) -> Self:
        lengths = np.concatenate([part.lengths() for part in parts])
        return cls(np.concatenate([part.values for part in parts]), _offsets(lengths))

    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    def row(self, position: int) -> NDArray[Any]:
        return self.values[self.offsets[:-1][position] : self.offsets[1:][position]]

    def __getitem__(self, positions: NDArray[np.intp]) -> "Ragged":
        starts = self.offsets[:-1][positions]
        lengths = self.offsets[1:][positions] - starts
        offsets = _offsets(lengths)
        if offsets[-1] > _FEW_VALUES and lengths.min() == lengths.max():  # Tours, mostly.
            return Ragged(sliding_window_view(self.values, lengths[0])[starts].ravel(), offsets)
        values = np.empty(offsets[-1], self.values.dtype)
        # In steps, since the index of a value can be eight times as large as the value.
        step = max(1, _GATHERED_AT_ONCE // int(lengths.max(initial=1) or 1))
        shifts = starts - offsets[:-1]
        for first in range(0, len(starts), step):
            last = min(first + step, len(starts))
            sources = np.repeat(shifts[first:last], lengths[first:last])
            sources += np.arange(offsets[first], offsets[last])
            values[offsets[first] : offsets[last]] = self.values[sources]
        return Ragged(values, offsets)


def _offsets(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A table with one row for each finished run. (index, run) names a row."""

    index: NDArray[np.int64]
    run: NDArray[np.int64]
    seed: NDArray[np.uint64]
    solver: NDArray[np.int32]
    """The position of the run's solver, and so of its instance, in the job's list."""
    cost: NDArray[np.float64]
    evaluations: NDArray[np.int64]
    seconds: NDArray[np.float64]
    hazard: NDArray[np.float64]
    unknown_hit: NDArray[np.bool_]
    solutions: Ragged
    improved_at: Ragged
    improved_to: Ragged
    failures: Ragged
    """UTF-8 text, which is empty unless the run failed."""

    @classmethod
    def of(
        cls,
        outcomes: Sequence[Outcome],
        *,
        index: ArrayLike,
        run: ArrayLike,
        seed: ArrayLike,
        solver: ArrayLike = 0,
    ) -> Self:
        """A table of `outcomes`. Each label is one value or one a row."""
        count = len(outcomes)
        texts = [each.failure.encode(errors="replace") for each in outcomes]
        text_offsets = _offsets(np.fromiter(map(len, texts), np.int64, count))
        return cls(
            index=np.full(count, np.asarray(index, np.int64)),
            run=np.full(count, np.asarray(run, np.int64)),
            seed=np.full(count, np.asarray(seed, np.uint64)),
            solver=np.full(count, np.asarray(solver, np.int32)),
            cost=np.array([each.cost for each in outcomes], np.float64),
            evaluations=np.array([each.evaluations for each in outcomes], np.int64),
            seconds=np.array([each.seconds for each in outcomes], np.float64),
            hazard=np.array([each.hazard for each in outcomes], np.float64),
            unknown_hit=np.array([each.unknown_hit for each in outcomes], np.bool_),
            solutions=Ragged.of([each.solution for each in outcomes], np.int32),
            improved_at=Ragged.of([each.improved_at for each in outcomes], np.int64),
            improved_to=Ragged.of([each.improved_to for each in outcomes], np.float64),
            failures=Ragged(np.frombuffer(b"".join(texts), np.uint8), text_offsets),
        )

    @classmethod
    def empty(cls) -> Self:
        return cls.of([], index=[], run=[], seed=[])

    @classmethod
    def concatenate(cls, tables: Iterable["Outcomes"]) -> "Outcomes":
        parts = list(tables) or [cls.empty()]
        if len(parts) == 1:
            return parts[0]
        joined: dict[str, Any] = {}
        for name in COLUMNS:
            pieces = [getattr(part, name) for part in parts]
            joined[name] = (
                Ragged.concatenate(pieces) if name in RAGGED_COLUMNS else np.concatenate(pieces)
            )
        return cls(**joined)

    def __len__(self) -> int:
        return len(self.index)

    @cached_property
    def least_cost(self) -> float:
        return float(self.cost.min(initial=np.inf))

    @cached_property
    def failed_runs(self) -> int:
        return int(np.count_nonzero(self.failures.lengths()))

    def solution(self, position: int) -> NDArray[np.int32]:
        return self.solutions.row(position).astype(np.int32)

    def improvements(self, position: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The evaluation count and the cost of each new best of one run."""
        return self.improved_at.row(position).astype(np.int64), self.improved_to.row(position)

    def failure(self, position: int) -> str | None:
        """What a failed run had to say."""
        return self.failures.row(position).tobytes().decode() or None

    def select(self, rows: ArrayLike | slice) -> "Outcomes":
        """The rows given by a mask, a slice or a list of positions."""
        if isinstance(rows, slice):
            positions = np.arange(*rows.indices(len(self)))
        elif (chosen := np.atleast_1d(rows)).dtype == bool:
            positions = np.arange(len(self))[chosen]
        else:
            positions = chosen.astype(np.intp, copy=False)
        return Outcomes(**{name: getattr(self, name)[positions] for name in COLUMNS})

    def sorted(self) -> "Outcomes":
        """In order of (index, run)."""
        order = np.lexsort((self.run, self.index))
        return self if np.all(order[1:] > order[:-1]) else self.select(order)

    def by_index(self) -> dict[int, "Outcomes"]:
        """Each tuple's rows in order of run, and the tuples in order of index."""
        order = np.lexsort((self.run, self.index))
        indices, starts = np.unique(self.index[order], return_index=True)
        tables = map(self.select, np.split(order, starts[1:]))
        return dict(zip(indices.tolist(), tables, strict=False))


COLUMNS = tuple(field.name for field in fields(Outcomes))
RAGGED_COLUMNS = tuple(field.name for field in fields(Outcomes) if field.type is Ragged)
