"""The metric H, and what else a race may minimise."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.arrays import Floats
from mpiaco.outcomes import Outcomes
from mpiaco.tuning.cube import Ints

OBJECTIVES = ("gap", "success", "time")

MISS_PENALTY = 2.0
"""A run that misses the target counts as this many whole runs (PAR2)."""
_NEAR_MISS = 0.1
"""The weight of how far a run missed, which guides the race while no run hits."""


def gaps(costs: ArrayLike, best: ArrayLike) -> Floats:
    """H = |best - cost| / |best| (Definition 3). Where the best is 0, H is the bare difference."""
    costs, best = np.asarray(costs, float), np.asarray(best, float)
    with np.errstate(invalid="ignore", over="ignore"):
        found = np.abs(best - costs) / np.where(best == 0, 1.0, np.abs(best))
    return np.where(np.isfinite(costs), np.minimum(found, 1e150), np.inf)


class Results:
    """Runs in a fixed order, filled in as their outcomes arrive."""

    def __init__(self, count: int) -> None:
        self.instance: Ints = np.zeros(count, np.intp)
        self.cost, self.seconds = np.zeros(count), np.zeros(count)
        self.evaluations = np.zeros(count, np.int64)
        self._sources: list[tuple[Outcomes, int] | None] = [None] * count

    @classmethod
    def of(cls, outcomes: Outcomes) -> Self:
        results, rows = cls(len(outcomes)), list(range(len(outcomes)))
        results.put(rows, outcomes, rows)
        return results

    def put(self, slots: list[int], outcomes: Outcomes, rows: list[int]) -> None:
        self.instance[slots], self.cost[slots] = outcomes.solver[rows], outcomes.cost[rows]
        self.seconds[slots] = outcomes.seconds[rows]
        self.evaluations[slots] = outcomes.evaluations[rows]
        for slot, row in zip(slots, rows, strict=True):
            self._sources[slot] = outcomes, row

    def improvements(self, slot: int) -> tuple[NDArray[np.int64], Floats]:
        source = self._sources[slot]
        assert source
        return source[0].improvements(source[1])


@dataclass(frozen=True)
class Objective:
    name: str = "gap"
    target: float | None = None
    """The cost that counts as a success on every instance. None stands for each one's best."""
    target_gap: float = 0.0
    """How far above its best an instance's target lies, as a value of H."""
    by_clock: bool = False
    """Whether the budget of a run is in seconds."""

    def targets(self, best: Floats) -> Floats:
        if self.target is not None:
            return np.full(len(best), self.target)
        finite = np.where(np.isfinite(best), best, 0.0)
        return finite + self.target_gap * np.where(finite == 0, 1.0, np.abs(finite))

    def unit(self, results: Results, count: int) -> str:
        """Evaluations, unlike seconds, repeat. Not every outside solver counts them."""
        counts = results.evaluations[:count][np.isfinite(results.cost[:count])].all()
        return "evaluations" if counts and not self.by_clock else "seconds"

    def times(self, results: Results, count: int, best: Floats) -> tuple[Floats, Floats]:
        """When each of the first runs met its target, or infinity, and how long it lasted."""
        from mpiaco.stats.counting import with_rounding

        limits = with_rounding(self.targets(best))[results.instance[:count]]
        counts = self.unit(results, count) == "evaluations"
        lasted = (results.evaluations if counts else results.seconds)[:count].astype(float)
        times = np.where(results.cost[:count] <= limits, lasted, np.inf)
        for slot in np.flatnonzero(np.isfinite(times) & (results.evaluations[:count] > 0)).tolist():
            at, to = results.improvements(slot)
            if len(met := at[to <= limits[slot]]):
                times[slot] = (
                    met[0] if counts else lasted[slot] * met[0] / results.evaluations[slot]
                )
        return times, lasted

    def losses(self, results: Results, count: int, optima: Floats) -> Floats:
        """Of the first runs, from 0 up. They alone say what is best where no optimum is known."""
        instance, costs = results.instance[:count], results.cost[:count]
        best = optima.copy()
        np.minimum.at(best, instance, costs)
        found = gaps(costs, best[instance])
        if self.name == "gap":
            return found
        times, lasted = self.times(results, count, best)
        missed = np.isinf(times) & np.isfinite(found)
        losses = np.where(np.isfinite(found), 0.0, np.inf)
        if missed.any():
            far = found[missed]
            losses[missed] = 1 + _NEAR_MISS * far / (far + (np.median(far) or 1.0))
        if self.name == "time":
            longest = np.zeros(len(best))
            np.maximum.at(longest, instance, np.where(np.isfinite(found), lasted, 0.0))
            shares = times / np.where(longest > 0, longest, 1.0)[instance]
            losses = np.where(np.isfinite(times), shares, MISS_PENALTY * losses)
        return losses
