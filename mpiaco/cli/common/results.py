"""The parts of results that several commands print."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, SupportsFloat

from mpiaco.cli.common import output
from mpiaco.words import chance

if TYPE_CHECKING:
    from mpiaco.study.ranking import Ranking, Trial

_MOST_ROWS = 15
_COST_DIGITS = 6


def cost(value: SupportsFloat) -> str:
    return output.number(float(value), _COST_DIGITS)


def describe_ranking(
    ranking: Ranking, title: str, more: Mapping[str, Callable[[Trial], object]]
) -> None:
    """A table of the best tuples. `more` adds columns to it."""
    import numpy as np

    from mpiaco.study.sample import Sample

    def summary(trial: Trial) -> list[str]:
        finished = Sample(trial.costs).finished
        return [cost(f(finished)) if len(finished) else "-" for f in (np.mean, np.median, np.min)]

    if success := ranking.success:
        more = {
            **more,
            "success": lambda trial: chance(success[trial.index].p),
            "at least": lambda trial: chance(success[trial.index].low),
        }
    if any(Sample(trial.costs).failures for trial in ranking.tuples):
        more = {"failed": lambda trial: Sample(trial.costs).failures, **more}
    output.table(
        ["rank", "tuple", *ranking.varied, "mean", "median", "min", *more],
        (
            [rank, trial.index]
            + [trial.parameters.get(name) for name in ranking.varied]
            + summary(trial)
            + [column(trial) for column in more.values()]
            for rank, trial in enumerate(ranking.tuples[:_MOST_ROWS], 1)
        ),
        f"{ranking.extent}, {title}",
    )
    if len(ranking.tuples) > _MOST_ROWS:
        output.say(f"and {len(ranking.tuples) - _MOST_ROWS:,} more, which --json lists.")
    if ranking.known and success:
        output.say(f"Success is estimated from the hazard of {ranking.known.describe()}.")
