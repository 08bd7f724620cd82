"""The answer of a stage: its tuples in rank order, with their costs."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.outcomes import Outcomes
from mpiaco.runs import Parameters
from mpiaco.study.known import Known
from mpiaco.study.sample import Chance, Sample
from mpiaco.words import chance, counted, number, spelled

_MOST_SHOWN = 5

Costs = Mapping[int, NDArray[np.float64]]


@dataclass(frozen=True)
class Trial:
    """One tuple and its runs."""

    index: int
    parameters: Parameters
    costs: NDArray[np.float64]
    """One a run, in the order of the runs. A failed run's is infinite, and null in JSON."""

    def as_json(self) -> dict[str, Any]:
        return {
            "index": self.index,
            "parameters": dict(self.parameters),
            "costs": [cost if math.isfinite(cost) else None for cost in self.costs.tolist()],
        }


@dataclass(frozen=True)
class Ranking:
    instance: str
    study: Path
    tuples: list[Trial]
    """The best first."""
    varied: list[str]
    """The parameters that the tuples set for themselves."""
    search_seconds: float
    known: Known | None
    """The tours whose hazard the runs summed, if they did."""
    success: Mapping[int, Chance]
    """By index, on the runs that ranked the tuples. Empty if a cost ranked them."""

    @property
    def extent(self) -> str:
        runs = counted(len(self.tuples[0].costs), "run")
        return f"{self.instance}: {counted(len(self.tuples), 'tuple')} x {runs}"

    def __repr__(self) -> str:
        lines = [f"{self.extent}, in {self.study}. The best:"]
        for trial in self.tuples[:_MOST_SHOWN]:
            own = {name: trial.parameters[name] for name in self.varied if name in trial.parameters}
            sample = Sample(trial.costs)
            facts = [spelled(own), f"mean cost {number(float(sample.mean), 6)}"]
            facts += [f"{sample.failures:,} failed"] if sample.failures else []
            if success := self.success.get(trial.index):
                facts.append(f"success {chance(success.p)}, at least {chance(success.low)}")
            lines.append(f"  tuple {trial.index}: {'; '.join(filter(None, facts))}")
        return "\n".join(lines)

    def as_json(self) -> dict[str, Any]:
        def row(trial: Trial) -> dict[str, Any]:
            chance = self.success.get(trial.index)
            return {**trial.as_json(), "success": chance._asdict() if chance else None}

        return {
            "instance": self.instance,
            "study": str(self.study),
            "tuples": list(map(row, self.tuples)),
            "search_seconds": self.search_seconds,
            "known_tours": self.known.as_json() if self.known else None,
        }


def costs_by_tuple(outcomes: Outcomes) -> Costs:
    """The outcomes must be sorted."""
    indices, starts = np.unique(outcomes.index, return_index=True)
    return dict(zip(indices.tolist(), np.split(outcomes.cost, starts)[1:], strict=True))


def trials(order: Iterable[int], tuples: Mapping[int, Parameters], costs: Costs) -> list[Trial]:
    return [Trial(index, tuples[index], costs[index]) for index in order]


def rank_by_statistic(costs: Costs, statistic: str) -> list[int]:
    """The indices by mean, median or min, with a failed run as an infinite cost.

    Ties go to fewer failures, then to the lower mean of the other runs, then to the lower index.
    """

    def key(index: int) -> tuple[float, int, float, int]:
        sample = Sample(costs[index])
        return getattr(np, statistic)(sample.costs), sample.failures, sample.mean, index

    return sorted(costs, key=key)
