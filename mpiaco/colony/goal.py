"""What is asked of a colony's runs, beyond their settings."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.errors import InputError
from mpiaco.problems import Instance


@dataclass(frozen=True, eq=False)
class KnownTours:
    """Tours that meet a target, for the hazard estimator."""

    target: float
    tours: NDArray[np.int32]
    """Distinct directed tours, one a row, each from city 0."""

    @classmethod
    def of(cls, instance: Instance, tours: Iterable[ArrayLike], target: float) -> "KnownTours":
        """These tours, and on symmetric costs their reversals, each counted once."""
        cycle, rows = instance.cycle, []
        for route in map(instance.checked_tour, tours):
            if (cost := instance.cost(route)) > target:
                raise InputError(f"a tour of length {cost:g} does not meet the target {target:g}")
            tour = cycle.tour(route)
            for way in (tour, tour[::-1]) if cycle.instance.symmetric else (tour,):
                rows.append(np.roll(way, -int(way.argmin())))
        table = np.array(rows, np.int32).reshape(-1, cycle.instance.size)
        return cls(cycle.target(target) or 0.0, np.unique(table, axis=0))


@dataclass(frozen=True)
class Goal:
    stop_at: float | None = None
    """A run ends with the iteration that reaches this cost."""
    known: KnownTours | None = None
    """If given, each run sums its hazard, where that is valid."""
    start: int | None = None
    """The city at which all ants start. By default each ant draws its own."""
