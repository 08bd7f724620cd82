"""The chance of reaching a target, from each run's summed hazard.

The mean of the sums is unbiased, but they are skewed to the right: most samples lack the rare runs
that carry much of the mean, and so understate their own variance too. The interval is therefore
Gaffke's: the Bayesian bootstrap of the mean, with one run more than were made. That run is worth 0
for the lower end, and for the upper end as much as an unseen run might be. On sums that are all 0
or 1 this is Clopper and Pearson's interval.
"""

import math

import numpy as np
from scipy.special import gammaincinv

from mpiaco.stats.counting import TAIL, Estimate, counted
from mpiaco.stats.families import Floats

FEWEST_RUNS = 10
"""Below this the sums say too little of their own tail, and an unseen run may be worth a hit."""


def from_hazards(sums: Floats, complete: bool, tail: float = TAIL, copies: float = 1) -> Estimate:
    """The mean of the runs' sums, with its interval.

    Unless the known tours are `complete`, the unseen run is a hit on an unknown tour, which adds
    the binomial bound to the upper end. `copies` foretells the interval of so many such samples.
    """
    mean = float(sums.mean())
    unseen = _unseen(sums) if complete and len(sums) >= FEWEST_RUNS else 1 + mean
    low, high = _quantile(sums, copies, 0.0, tail), _quantile(sums, copies, unseen, 1 - tail)
    return Estimate(min(mean, 1.0), min(max(low, 0.0), mean, 1.0), min(max(high, mean), 1.0))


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
    if sums.min() <= 0:
        return 1.0
    return min(1.0, float(sums.max() * np.exp(2 * np.log(sums).std())))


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
