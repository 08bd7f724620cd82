"""A study and its evaluation, in the shapes that the sections share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.outcomes import Outcomes
from mpiaco.report.style import BLUE, COLOURS, RED
from mpiaco.stats.counting import meets
from mpiaco.study.evaluation import Evaluation, TupleEvaluation
from mpiaco.study.known import Known
from mpiaco.study.store import Study
from mpiaco.study.winner import NEGLIGIBLE

STAGES = ("explore", "exploit", "confirm", "solve")
LEADERS = 10

_GAPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0, 2.0, 5.0, 10.0)


class Summary(NamedTuple):
    """A stage's runs by tuple, in order of index. Figures of cost leave the failed runs out."""

    indices: NDArray[np.int64]
    runs: NDArray[np.int64]
    failed: NDArray[np.int64]
    hits: NDArray[np.int64]
    mean: Floats
    sd: Floats
    quantiles: Floats
    """Tuples x 5: the least cost, the quartiles and the greatest."""
    evaluations: Floats
    """Of one run, on average."""
    hazard: Floats
    """The mean of the runs' sums, or NaN."""
    hazard_sd: Floats

    @property
    def hazard_is_sharper(self) -> bool:
        """Whether the hazard tells the tuples apart better than their hits do."""
        return bool(self.hazard.max() >= NEGLIGIBLE and self.hits.sum() < self.runs.sum() / 4)

    def rows(self, indices: Any) -> NDArray[np.intp]:
        return np.searchsorted(self.indices, indices)


def summarise(runs: Outcomes, target: float, with_hazard: bool) -> Summary:
    indices, starts, counts = np.unique(runs.index, return_index=True, return_counts=True)
    finite = np.isfinite(runs.cost)
    finished = np.add.reduceat(finite, starts)

    def moments(values: Floats, kept: Any, number: NDArray[Any]) -> tuple[Floats, Floats]:
        with np.errstate(invalid="ignore", divide="ignore"):
            # About the least, so that equal values have no spread from rounding.
            least = np.minimum.reduceat(values, starts)
            above = np.where(kept, values - np.repeat(least, counts), 0)
            mean = least + np.add.reduceat(above, starts) / number
            squares = np.where(kept, values - np.repeat(mean, counts), 0) ** 2
            return mean, np.sqrt(np.add.reduceat(squares, starts) / np.maximum(number - 1, 0))

    ordered = np.where(finite, runs.cost, np.nan)
    ordered = ordered[np.lexsort((ordered, runs.index))]
    places = np.maximum(finished - 1, 0)[:, None] * np.linspace(0, 1, 5)
    below, above = (ordered[starts[:, None] + f(places).astype(int)] for f in (np.floor, np.ceil))
    return Summary(
        indices,
        counts,
        counts - finished,
        np.add.reduceat(meets(runs.cost, target), starts),
        *moments(runs.cost, finite, finished),
        below + (above - below) * (places % 1),
        np.add.reduceat(runs.evaluations, starts) / counts,
        *moments(runs.hazard, True, counts if with_hazard else counts * np.nan),
    )


@dataclass(frozen=True, eq=False)
class View:
    study: Study
    evaluation: Evaluation

    @property
    def target(self) -> float:
        return self.evaluation.target.value

    @cached_property
    def summaries(self) -> dict[str, Summary]:
        """Of the stages that have runs."""
        found = {}
        for name in STAGES:
            if len(runs := self.study.outcomes(name)):
                known = Known.stored_in(self.study.stages[name].settings)
                found[name] = summarise(
                    runs, self.target, bool(known and known.is_for(self.target))
                )
        return found

    @cached_property
    def leaders(self) -> list[TupleEvaluation]:
        """The winner, and after it the best of the other tuples."""
        evaluation = self.evaluation
        others = [row for row in evaluation.tuples[:LEADERS] if row.index != evaluation.winner]
        return [evaluation.winning_tuple, *others][:LEADERS]

    @property
    def coloured(self) -> list[tuple[TupleEvaluation, str]]:
        """As many leaders as there are colours. The winner is red in every figure."""
        colours = [RED, BLUE, *COLOURS[2:]]
        return list(zip(self.leaders, colours, strict=False))

    @cached_property
    def looser_targets(self) -> dict[str, float]:
        """Ever further above the target, by label."""
        if self.target:
            return {f"+{100 * gap:g}%": self.target + gap * abs(self.target) for gap in _GAPS}
        costs = np.concatenate([each.quantiles[:, 2] for each in self.summaries.values()])
        unit = 2 ** np.ceil(np.log2(np.nanmax(np.abs(costs)) or 1))
        return {f"+{unit / 2**k:g}": unit / 2**k for k in range(6, -1, -1)}

    def varied(self, stage: str) -> list[str]:
        """The parameters in which the stage's tuples differ."""
        own = self.study.stages[stage]
        first = next(iter(own.tuples.values()))
        return [
            name
            for name in own.settings.get("varied", [])
            if len(own.tuples) == 1
            or any(each.get(name) != first.get(name) for each in own.tuples.values())
        ]
