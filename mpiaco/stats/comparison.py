"""Which of several samples of costs is lower, with the risk of any false claim held to `LEVEL`.

A failed run has infinite cost. It ranks last, and leaves its sample with no mean.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtrit

from mpiaco.arrays import Floats
from mpiaco.stats.counting import ROUNDING, Estimate, meets

LEVEL = 0.05

_MAGNITUDES = {"large": 0.21, "medium": 0.14, "small": 0.06, "negligible": 0.0}
"""Vargha and Delaney's names, by the least distance of their A from one half."""

Pairs = Sequence[tuple[Floats, Floats]]
"""The costs of a first and a second configuration, on each of some instances."""


class Difference(NamedTuple):
    value: float
    low: float
    high: float


class Contrast(NamedTuple):
    """The second configuration against the first. The intervals of all contrasts hold together."""

    instance: int | None
    """A position, or None for all instances together."""
    first: int
    second: int
    difference: Difference | None
    """The second's mean cost less the first's, on one instance."""
    relative: Difference | None
    """That as a share of the higher of the two means, averaged over the instances."""
    effect: Estimate
    """Vargha and Delaney's A: the chance that a run of the second beats one of the first."""
    p: float
    p_adjusted: float

    @property
    def better(self) -> int | None:
        """The configuration that is shown to be better, if one is."""
        if self.p_adjusted > LEVEL:
            return None
        return self.second if self.effect.p > 0.5 else self.first

    @property
    def magnitude(self) -> str:
        distance = round(abs(self.effect.p - 0.5), 12)
        return next(name for name, least in _MAGNITUDES.items() if distance >= least)


def contrasts(costs: Sequence[Sequence[ArrayLike]]) -> list[Contrast]:
    """Every pair of configurations, from costs[instance][configuration], of two runs or more each.

    Several instances give two families of tests: those over all instances, which come first, and
    those on each. A family has half of `LEVEL`, which Holm's method shares among its tests.
    """
    table = [[np.asarray(sample, dtype=float) for sample in row] for row in costs]
    pairs = list(itertools.combinations(range(len(table[0])), 2))
    families: list[Sequence[int | None]] = [[None]] if len(table) > 1 else []
    families.append(range(len(table)))
    found = []
    for scopes in families:
        tail = LEVEL / (2 * len(families) * len(scopes) * len(pairs))
        family = [_contrast(table, scope, *pair, tail) for scope in scopes for pair in pairs]
        adjusted = np.minimum(len(families) * holm([each.p for each in family]), 1).tolist()
        found += [each._replace(p_adjusted=p) for each, p in zip(family, adjusted, strict=True)]
    return found


def holm(p: ArrayLike) -> Floats:
    """P-values adjusted by Holm's method."""
    raw = np.asarray(p, dtype=float)
    order, adjusted = np.argsort(raw), np.empty(len(raw))
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1)


def rank_test(pairs: Pairs) -> tuple[float, float]:
    """The mean of A over the instances, and its two-sided p-value.

    On one instance this is Mann and Whitney's test by the normal law, corrected for ties and for
    continuity. On several it is van Elteren's, which ranks the runs within each instance.
    """
    excess = variance = 0.0
    for first, second in pairs:
        m, n = len(first), len(second)
        ranks = _ranks(np.concatenate([first, second])) - (m + n - 1) / 2
        excess += float(ranks[:m].sum()) / (m * n)
        variance += float(np.square(ranks).sum()) / ((m + n) * (m + n - 1) * m * n)
    step = 0.5 / max(len(first) * len(second) for first, second in pairs)
    z = max(abs(excess) - step, 0) / math.sqrt(variance) if variance else 0.0
    return min(max(0.5 + excess / len(pairs), 0.0), 1.0), float(2 * ndtr(-z))


def can_show_difference(runs: int, configurations: int, instances: int) -> bool:
    """Whether any claim could follow from so many untied runs, even if no two samples overlap."""
    apart = np.arange(runs, dtype=float), runs + np.arange(runs, dtype=float)
    tests = math.comb(configurations, 2) * min(instances, 2)
    return rank_test([apart] * instances)[1] * tests <= LEVEL


def _contrast(
    table: list[list[Floats]], scope: int | None, first: int, second: int, tail: float
) -> Contrast:
    pairs = [(row[first], row[second]) for row in (table if scope is None else [table[scope]])]
    effect, p = rank_test(pairs)
    difference = relative = None
    if all(np.isfinite(sample).all() for pair in pairs for sample in pair):
        scales = [max(np.abs(a).mean(), np.abs(b).mean()) or 1.0 for a, b in pairs]
        scaled = [(a / scale, b / scale) for (a, b), scale in zip(pairs, scales, strict=True)]
        relative = _welch(scaled, tail)
        difference = None if scope is None else _welch(pairs, tail)
    interval = _effect_interval(effect, pairs, tail)
    return Contrast(scope, first, second, difference, relative, interval, p, p)


def _ranks(costs: Floats) -> Floats:
    """From 0, with a tie given its mean rank. One tour summed in two orders is a tie."""
    order = np.argsort(costs)
    ordered = costs[order]
    starts = np.flatnonzero(np.append(True, ~meets(ordered[1:], ordered[:-1])))
    sizes, ranks = np.diff(starts, append=len(costs)), np.empty(len(costs))
    ranks[order] = np.repeat(starts + (sizes - 1) / 2, sizes)
    return ranks


def _welch(pairs: Pairs, tail: float) -> Difference:
    """The mean over the instances of the difference in means, with Welch's interval."""
    value = math.fsum(second.mean() - first.mean() for first, second in pairs) / len(pairs)
    sizes = np.array([len(sample) for pair in pairs for sample in pair])
    variances = np.array([sample.var(ddof=1) for pair in pairs for sample in pair]) / sizes
    margin = 0.0
    if total := variances.sum():
        freedom = 1 / (np.square(variances / total) / (sizes - 1)).sum()
        margin = float(-stdtrit(freedom, tail)) * math.sqrt(total) / len(pairs)
    if abs(value) + margin <= ROUNDING * abs(pairs[0][0][0]):  # One tour, summed in several orders.
        return Difference(0.0, 0.0, 0.0)
    return Difference(value, value - margin, value + margin)


def _effect_interval(effect: float, pairs: Pairs, tail: float) -> Estimate:
    """Newcombe's score interval on Hanley and McNeil's variance, which has width at 0 and 1."""
    z_squared = float(ndtri(tail)) ** 2
    base = sum(1 / (len(a) * len(b)) for a, b in pairs) / len(pairs) ** 2
    slope = sum(((len(a) + len(b)) / 2 - 1) / (len(a) * len(b)) for a, b in pairs) / len(pairs) ** 2

    def end(inside: float, outside: float) -> float:
        for _ in range(40):
            a = (inside + outside) / 2
            variance = a * (1 - a) * (base + slope * ((1 - a) / (2 - a) + a / (1 + a)))
            fits = (a - effect) ** 2 <= z_squared * variance
            inside, outside = (a, outside) if fits else (inside, a)
        return inside

    return Estimate(effect, end(effect, 0.0), end(effect, 1.0))
