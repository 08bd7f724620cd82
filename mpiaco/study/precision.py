"""How many runs a precision takes.

A confirmation is sized beforehand, from the runs that chose the winner. Stopping once the interval
looks narrow would bend its coverage.
"""

import bisect
import math

from mpiaco.stats.counting import Estimate, count_hits, counted
from mpiaco.stats.hazard import best_estimate, from_hazards
from mpiaco.study.sample import Sample
from mpiaco.study.winner import NEGLIGIBLE

_MARGIN = 2 / 3
"""The share of the precision to aim at: earlier runs flatter the winner, and lack its tail."""

_LADDER = [
    step * 10**power for power in range(15) for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
]
"""Round numbers of runs."""


def error(estimate: Estimate) -> float:
    """How far the interval reaches from the estimate, as a fraction of it."""
    p, low, high = estimate
    return max(p - low, high - p) / p if p >= NEGLIGIBLE else math.inf


def runs_for_precision(
    earlier: Sample, target: float, complete: bool, precision: float
) -> int | None:
    """The runs whose interval should be that precise. None if the earlier runs give no chance."""
    hits, made = count_hits(earlier.costs, target), len(earlier.costs)
    p = best_estimate(hits, made, earlier.hazards, complete)[0].p
    if p < NEGLIGIBLE:
        return None
    # Runs that all hit do not show that the next one will.
    p = min(p, made / (made + 1))

    def suffice(runs: int) -> bool:
        foretold = [counted(p * runs, runs)]
        if earlier.hazards is not None:
            foretold.append(from_hazards(earlier.hazards, complete, copies=runs / made))
        return min(map(error, foretold)) <= _MARGIN * precision

    return _LADDER[bisect.bisect(_LADDER, False, hi=len(_LADDER) - 1, key=suffice)]
