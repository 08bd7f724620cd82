"""One tuple's runs, as the estimators see them."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.outcomes import Outcomes


class Chance(NamedTuple):
    """A tuple's estimated chance of success, and the lower end of its 95% interval."""

    p: float
    low: float


@dataclass(frozen=True, eq=False)
class Sample:
    costs: Floats
    """One a run. A failed run's is infinite."""
    hazards: Floats | None = None
    """Each run's summed hazard, if every run has one."""
    unknown_hits: int = 0
    """The runs that first reached the target with none of the known tours."""
    evaluations: float | None = None
    """Of one run, on average; so is `seconds`."""
    seconds: float | None = None

    @property
    def finished(self) -> Floats:
        """The costs of the runs that did not fail."""
        return self.costs[np.isfinite(self.costs)]

    @property
    def failures(self) -> int:
        return len(self.costs) - len(self.finished)

    @property
    def mean(self) -> float:
        """Of the runs that did not fail. Infinite if all did."""
        finished = self.finished
        return math.fsum(finished.tolist()) / len(finished) if len(finished) else math.inf

    def without_hazards(self) -> Self:
        return replace(self, hazards=None, unknown_hits=0)


def samples_by_tuple(outcomes: Outcomes) -> dict[int, Sample]:
    """The outcomes must be sorted."""
    indices, starts = np.unique(outcomes.index, return_index=True)
    samples = {}
    for index, start, end in zip(indices.tolist(), starts, [*starts[1:], None], strict=False):
        rows = slice(start, end)
        hazards = outcomes.hazard[rows]
        summed = not np.isnan(hazards).any()
        samples[index] = Sample(
            outcomes.cost[rows],
            hazards if summed else None,
            int(outcomes.unknown_hit[rows].sum()) if summed else 0,
            float(outcomes.evaluations[rows].mean()),
            float(outcomes.seconds[rows].mean()),
        )
    return samples
