"""Which cost counts as success, and which tuple does best at reaching it."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.errors import InputError
from mpiaco.stats.counting import count_hits, meets
from mpiaco.stats.fitting import fit_families
from mpiaco.stats.hazard import best_estimate
from mpiaco.study.known import Known, Target
from mpiaco.study.sample import Sample

NEGLIGIBLE = 1e-12
"""A chance below this is of use to nobody, and its estimate hangs on a single run."""


def choose_target(
    fixed: Target | None, costs: Iterable[ArrayLike], known: Known | None = None
) -> Target:
    """The fixed target, or else the least cost found: beforehand, or in any of the arrays."""
    if fixed:
        return fixed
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
        if equal:
            p = chance(sample, target)
        else:  # The interval's lower end keeps 1 hit in 1 run from beating 90 in 100.
            hits = count_hits(sample.costs, target)
            p = best_estimate(hits, len(sample.costs), sample.hazards, True)[0].low
        return p if p >= NEGLIGIBLE else 0.0

    def key(index: int) -> tuple[float, float, float, int]:
        sample = samples[index]
        return -merit(sample), sample.failures / len(sample.costs), sample.mean, index

    return sorted(samples, key=key)


def chance(sample: Sample, target: float) -> float:
    """The mean hazard, or the share of hits where there is none or that varies less."""
    share, hazards = count_hits(sample.costs, target) / len(sample.costs), sample.hazards
    if hazards is None or (share > 0 and share * (1 - share) <= hazards.var()):
        return share
    return min(math.fsum(hazards.tolist()) / len(hazards), 1.0)
