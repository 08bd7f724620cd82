"""The chance of reaching a target, from counted hits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

TAIL = 0.025
"""The chance left outside each end of a 95% interval."""

ROUNDING = 1e-12
"""Relative room for adding one tour's lengths in another order: 10,000 roundings of a double."""


class Estimate(NamedTuple):
    """A probability and its 95% interval."""

    p: float
    low: float
    high: float


class Posterior(NamedTuple):
    """The Beta(a, b) law of a probability, with its mean and central 95% interval."""

    a: float
    b: float
    mean: float
    low: float
    high: float


def with_rounding(target: float | NDArray[np.float64]) -> NDArray[np.float64]:
    """The greatest cost that counts as the target. Whole numbers that differ never tie."""
    return target + np.minimum(ROUNDING * np.abs(target), 0.25)


def meets(costs: ArrayLike, target: float | NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which costs reach the target, up to rounding."""
    return np.asarray(costs) <= with_rounding(target)


def count_hits(costs: ArrayLike, target: float) -> int:
    return int(np.count_nonzero(meets(costs, target)))


def counted(hits: float, runs: int, tail: float = TAIL) -> Estimate:
    """hits / runs, with Clopper and Pearson's exact interval. No runs give 0 in [0, 1]."""
    from scipy.special import betainccinv, betaincinv

    low = betaincinv(hits, runs - hits + 1, tail) if hits > 0 else 0.0
    high = betainccinv(hits + 1, runs - hits, tail) if hits < runs else 1.0
    return Estimate(hits / runs if runs else 0.0, float(low), float(high))


def counted_after_selection(hits: Sequence[int], runs: Sequence[int], chosen: int) -> Estimate:
    """The estimate for one of several candidates, with an interval that survives the choice.

    Bonferroni's bound makes the ends hold for all candidates at once. With equal run counts the
    upper end needs none: no candidate beats the truly best one, whose plain upper end is at most
    that of the candidate with most hits.
    """
    estimate = counted(hits[chosen], runs[chosen], TAIL / len(runs))
    if len(set(runs)) > 1:
        return estimate
    return estimate._replace(high=counted(max(hits), runs[chosen]).high)


def posterior(hits: int, runs: int) -> Posterior:
    """The law of the probability after these runs, from a uniform prior."""
    from scipy.special import betaincinv

    a, b = hits + 1.0, runs - hits + 1.0
    low, high = betaincinv(a, b, [TAIL, 1 - TAIL]).tolist()
    return Posterior(a, b, a / (a + b), low, high)


def at_least_once(p: ArrayLike, k: int) -> NDArray[np.float64]:
    """1 - (1 - p)^k, without losing a tiny p."""
    with np.errstate(divide="ignore"):
        return -np.expm1(k * np.log1p(-np.asarray(p, dtype=float)))


def runs_for_confidence(p: float, confidence: float) -> int | None:
    """The fewest runs of which at least one succeeds with that chance. None if out of all reach."""
    if p < 1e-18:
        return None
    return 1 if p >= confidence else math.ceil(math.log1p(-confidence) / math.log1p(-p))
