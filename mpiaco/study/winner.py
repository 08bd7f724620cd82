"""Which cost counts as success, and which tuple does best at reaching it."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.errors import InputError
from mpiaco.stats.counting import count_hits, counted, meets
from mpiaco.stats.fitting import fit_families
from mpiaco.study.known import Known, Target
from mpiaco.study.sample import Sample

NEGLIGIBLE = 1e-12
"""A chance below this is of use to nobody, and its estimate hangs on a single run."""


def choose_target(
    given: float | None,
    optimum: float | None,
    costs: Iterable[ArrayLike],
    known: Known | None = None,
) -> Target:
    """The given target, else the known optimum, else the least cost that has been found."""
    if given is not None:
        return Target(float(given), "given")
    if optimum is not None:
        return Target(float(optimum), "known optimum")
    best = min((np.asarray(part, float).min(initial=math.inf) for part in costs), default=math.inf)
    if known and (best == math.inf or meets(known.target.value, best)):
        return known.target
    if best == math.inf:
        raise InputError(
            "there is no target: none was given, no optimum is known, no run has given a cost"
        )
    return Target(float(best), "best found")


def rank_tuples(samples: Mapping[int, Sample], target: float, preset: str | None) -> list[int]:
    """The indices of the tuples that have runs, the best first.

    Tuples rank by their chance of success, or under the paper preset by fitted probability; then by
    failures, by mean cost and by index.
    """
    samples = {index: sample for index, sample in samples.items() if len(sample.costs)}
    equal = len({len(sample.costs) for sample in samples.values()}) == 1

    def merit(sample: Sample) -> float:
        if preset == "paper":
            return fit_families(sample.finished, target).best.p if len(sample.finished) else 0.0
        hits, runs = count_hits(sample.costs, target), len(sample.costs)
        if sample.hazards is not None and not _counting_is_sharper(hits, sample.hazards):
            chance = math.fsum(sample.hazards.tolist()) / runs
            return chance if chance >= NEGLIGIBLE else 0.0
        # The interval's lower end keeps 1 hit in 1 run from beating 90 in 100.
        return hits / runs if equal else counted(hits, runs).low

    def key(index: int) -> tuple[float, float, float, int]:
        sample = samples[index]
        return -merit(sample), sample.failures / len(sample.costs), sample.mean, index

    return sorted(samples, key=key)


def _counting_is_sharper(hits: int, hazards: np.ndarray) -> bool:
    share = hits / len(hazards)
    return hits > 0 and share * (1 - share) <= hazards.var()
