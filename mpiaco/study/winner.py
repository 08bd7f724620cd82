"""Which cost counts as success, and which tuple does best at reaching it."""

import math
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.errors import InputError
from mpiaco.stats.counting import count_hits, counted
from mpiaco.stats.fitting import fit_families


class Target(NamedTuple):
    value: float
    source: Literal["given", "known optimum", "best found"]


def choose_target(given: float | None, optimum: float | None, costs: Iterable[ArrayLike]) -> Target:
    """The given target, else the known optimum, else the least cost in any of the arrays."""
    if given is not None:
        return Target(float(given), "given")
    if optimum is not None:
        return Target(float(optimum), "known optimum")
    best = min((np.asarray(part, float).min(initial=math.inf) for part in costs), default=math.inf)
    if best == math.inf:
        raise InputError(
            "there is no target: none was given, no optimum is known, no run has ended"
        )
    return Target(float(best), "best found")


def rank_tuples(costs: Mapping[int, ArrayLike], target: float, preset: str | None) -> list[int]:
    """The indices of the tuples that have runs, the best first.

    Tuples rank by counted hits, or under the paper preset by fitted probability; then by mean cost,
    then by index. Hits are compared by the lower end of their exact interval. That is the order of
    the hits when run counts are equal, and keeps 1 hit in 1 run from beating 90 in 100 when not.
    """

    def key(index: int) -> tuple[float, float, int]:
        runs = np.asarray(costs[index], dtype=float)
        if preset == "paper":
            merit = fit_families(runs, target).best.p
        else:
            merit = counted(count_hits(runs, target), len(runs)).low
        return -merit, math.fsum(runs.tolist()) / len(runs), index

    return sorted((index for index in costs if np.size(costs[index])), key=key)


def pick_winner(costs: Mapping[int, ArrayLike], target: float, preset: str | None) -> int:
    """The index that `rank_tuples` puts first."""
    return rank_tuples(costs, target, preset)[0]
