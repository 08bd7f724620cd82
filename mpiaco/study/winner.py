"""Which cost counts as success, and which tuple does best at reaching it."""

import itertools
import math
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.errors import InputError
from mpiaco.stats.counting import count_hits, counted, meets
from mpiaco.stats.fitting import fit_families
from mpiaco.stats.hazard import lower_end
from mpiaco.study.known import Known, Target
from mpiaco.study.sample import Chance, Sample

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

    Tuples rank by the lower end of their chance of success, so that a lucky run does not beat a
    steady record. Under the paper preset they rank by fitted probability.
    """

    def merit(sample: Sample) -> float:
        if preset == "paper":
            return fit_families(sample.finished, target).best.p if len(sample.finished) else 0.0
        return _notable(chance(sample, target).low)

    return _by_merit(samples, {i: merit(each) for i, each in samples.items() if len(each.costs)})


def rank_explored(samples: Mapping[int, Sample], chances: Mapping[int, Chance]) -> list[int]:
    """The indices by the better of two places: by the lower end, and by the estimate.

    A few runs cannot tell a lucky tuple from a great one, so the top holds both the surest tuples
    and the most promising.
    """
    surest = _by_merit(samples, {index: _notable(low) for index, (_, low) in chances.items()})
    promising = _by_merit(samples, {index: _notable(p) for index, (p, _) in chances.items()})
    return list(dict.fromkeys(itertools.chain.from_iterable(zip(surest, promising, strict=True))))


def chance(sample: Sample, target: float) -> Chance:
    """From the hazard, or from the hits where there is none or they vary less."""
    hits, runs, hazards = count_hits(sample.costs, target), len(sample.costs), sample.hazards
    share = hits / runs
    if hazards is None or (hits and share * (1 - share) <= hazards.var()):
        return Chance(share, counted(hits, runs).low)
    return Chance(min(math.fsum(hazards.tolist()) / runs, 1.0), lower_end(hazards))


def _notable(p: float) -> float:
    return p if p >= NEGLIGIBLE else 0.0


def _by_merit(samples: Mapping[int, Sample], merits: Mapping[int, float]) -> list[int]:
    """Ties go to fewer failures, then to the lower mean cost, then to the lower index."""

    def key(index: int) -> tuple[float, float, float, int]:
        sample = samples[index]
        return -merits[index], sample.failures / len(sample.costs), sample.mean, index

    return sorted(merits, key=key)
