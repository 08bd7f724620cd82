"""The chance of reaching a target, from each run's summed hazard.

The mean of the sums is unbiased, but they are skewed to the right: most samples lack the rare runs
that carry much of the mean, and so understate their own variance too. The interval is therefore
Gaffke's: the Bayesian bootstrap of the mean, with one run more than were made. That run is worth 0
for the lower end, and for the upper end as much as an unseen run might be. On sums that are all 0
or 1 this is nearly Clopper and Pearson's interval.
"""

import math

import numpy as np
from scipy.special import betaincinv, gammaincinv

from mpiaco.arrays import Floats
from mpiaco.stats.counting import TAIL, Estimate, counted

FEWEST_RUNS = 30
"""Below this the sums say too little of their own tail, and an unseen run may be worth a hit."""

_FEWEST_LARGER = 20
"""The spread is that of the larger half of the sums, but of at least so many."""

_COUNTS = np.linspace(0, 1, 12)
"""The k that are tried for the lower end's floor, as powers of the number of runs."""


def from_hazards(sums: Floats, complete: bool, tail: float = TAIL, copies: float = 1) -> Estimate:
    """The mean of the runs' sums, with its interval.

    Unless the known tours are `complete`, the unseen run is a hit on an unknown tour, which adds
    the binomial bound to the upper end. `copies` foretells the interval of so many such samples.
    """
    mean = float(sums.mean())
    unseen = _unseen(sums) if complete and len(sums) >= FEWEST_RUNS else 1 + mean
    # A run that misses where the others hit goes on summing, so even equal sums have a tail.
    high = _quantile(sums, copies, max(unseen, float(sums.max()) + mean), 1 - tail)
    return Estimate(min(mean, 1.0), lower_end(sums, tail, copies), min(max(high, mean), 1.0))


def lower_end(sums: Floats, tail: float = TAIL, copies: float = 1) -> float:
    """Of the interval. It does not depend on whether the known tours are complete."""
    # Three moments put it too low where one sum dwarfs the rest. But k runs worth the k-th largest
    # sum, and 0 for the others, have an exact lower end, and larger sums can only raise it.
    largest = np.sort(sums)[::-1]
    k = np.ceil(len(sums) ** _COUNTS).astype(int)
    floor = (largest[k - 1] * betaincinv(copies * k, copies * (len(sums) - k) + 1, tail)).max()
    return float(min(max(_quantile(sums, copies, 0.0, tail), floor), sums.mean(), 1.0))


def best_estimate(
    hits: int, runs: int, sums: Floats | None, complete: bool, tail: float = TAIL
) -> tuple[Estimate, str]:
    """The hazard's estimate, or the count where that is sharper, and which of the two it is."""
    count = counted(hits, runs, tail)
    if sums is not None:
        hazard = from_hazards(sums, complete, tail)
        if not hits or hazard.high - hazard.low < count.high - count.low:
            return hazard, "hazard"
    return count, "counted"


def _unseen(sums: Floats) -> float:
    """What a run that was not seen might be worth, from the spread of the larger sums' logs."""
    larger = np.sort(sums)[-max(_FEWEST_LARGER, len(sums) // 2) :]
    if larger[0] <= 0:
        return 1.0
    # Plus its own standard error: the samples that lack the tail also understate the spread.
    spread = float(np.log(larger).std(ddof=1)) * (1 + (2 * len(larger)) ** -0.5)
    return math.exp(min(0.0, math.log(larger[-1]) + 2 * spread))


def _quantile(sums: Floats, copies: float, extra: float, level: float) -> float:
    """Of the mean of the sums and `extra` under Dirichlet weights, from its first three moments."""
    scale = max(float(sums.max()), extra)
    if scale == 0:
        return 0.0
    values, extra, count = sums / scale, extra / scale, len(sums) * copies + 1
    mean = (copies * values.sum() + extra) / count
    second, third = (
        (copies * ((values - mean) ** power).sum() + (extra - mean) ** power) / count
        for power in (2, 3)
    )
    sd = math.sqrt(second / (count + 1))
    skew = 2 * third / ((count + 1) * (count + 2)) / sd**3 if sd else 0.0
    shape = 4 / max(skew**2, 1e-8)
    z = (gammaincinv(shape, level if skew >= 0 else 1 - level) - shape) / math.sqrt(shape)
    return float(scale * (mean + sd * (z if skew >= 0 else -z)))
