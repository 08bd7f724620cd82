"""How many evaluations runs take to reach a target, and when to restart them.

Runs arrive as their improvements: run i reached `to[k]` at evaluation `at[k]`, for each k from
`offsets[i]` to `offsets[i + 1]`. A run's hitting time is infinite if it never reached the target.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from mpiaco.arrays import Floats
from mpiaco.stats.counting import TAIL, counted, meets

Integers = NDArray[np.integer[Any]]

LEAST_HITS = 10
"""A cutoff is judged only where this many runs have hit, so that one lucky run cannot set it."""


class RunningTime(NamedTuple):
    """The evaluations that a success costs when failed runs are restarted, and a 95% interval."""

    expected: float
    low: float
    high: float


class Restart(NamedTuple):
    cutoff: float
    """The evaluations after which a new run does better than going on."""
    time: RunningTime
    """With restarts, each half of the runs being cut off where the other half says."""


def hitting_times(at: Integers, to: Floats, offsets: Integers, target: float) -> Floats:
    """The evaluation at which each run first met the target."""
    hits = np.append(np.flatnonzero(meets(to, target)), len(to))
    first = hits[np.searchsorted(hits, offsets[:-1])]
    reached = first < offsets[1:]
    times = np.full(len(first), np.inf)
    times[reached] = at[first[reached]]
    return times


def best_so_far(at: Integers, to: Floats, offsets: Integers, grid: Integers) -> Floats:
    """Runs x grid: each run's best cost after that many evaluations; infinite before its first."""
    runs = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    best = np.full((len(offsets) - 1, len(grid) + 1), np.inf)
    np.minimum.at(best, (runs, np.searchsorted(grid, at)), to)
    return np.minimum.accumulate(best[:, :-1], axis=1)


def run_length_distribution(times: Floats, grid: Integers) -> Floats:
    """The share of the runs that have hit after each number of evaluations."""
    return np.searchsorted(np.sort(times), grid, side="right") / len(times)


def expected_running_time(times: Floats, budgets: Integers | Floats) -> RunningTime:
    """All evaluations up to each run's hit or its end, over the number of hits.

    That is s + f (1 - p) / p, for a mean of s evaluations in a success and f in a failure. The
    interval joins the exact one for p and one for s in quadrature. With no hit it has no upper end.
    """
    hit = times <= budgets
    hits, runs = int(hit.sum()), len(times)
    failing = float(np.mean(budgets[~hit] if hits < runs else budgets))
    p, low, high = counted(hits, runs)
    waste, most, least = (failing * (1 - x) / x if x else math.inf for x in (p, low, high))
    if not hits:
        return RunningTime(math.inf, least, math.inf)

    mean, longest = float(times[hit].mean()), float(budgets.max())
    shortest = 0.0
    if hits > 1:
        # On the logarithm, since hitting times are skewed to the right.
        error = times[hit].std(ddof=1) / math.sqrt(hits) / mean
        factor = math.exp(stdtrit(hits - 1, 1 - TAIL) * error)
        shortest, longest = mean / factor, min(mean * factor, longest)
    return RunningTime(
        mean + waste,
        mean + waste - math.hypot(mean - shortest, waste - least),
        mean + waste + math.hypot(longest - mean, most - waste),
    )


def restart_curve(times: Floats, budgets: Integers) -> tuple[Floats, Floats]:
    """The cutoffs that can be judged, and the expected running time with restarts at each.

    Between two hitting times it only grows, so the best cutoff is one of them.
    """
    hits = np.sort(times[np.isfinite(times)])
    cutoffs = np.unique(hits[LEAST_HITS - 1 :])
    ends = np.sort(np.minimum(times, budgets))
    ended = np.searchsorted(ends, cutoffs, side="right")
    spent = np.append(0.0, np.cumsum(ends))[ended] + cutoffs * (len(ends) - ended)
    return cutoffs, spent / np.searchsorted(hits, cutoffs, side="right")


def best_restart(times: Floats, budgets: Integers) -> Restart | None:
    """The cutoff of least expected running time, or None if too few runs hit.

    The least point of a noisy curve flatters itself, so its time is taken from held-out runs.
    """

    def cutoff(runs: slice) -> float:
        cutoffs, expected = restart_curve(times[runs], budgets[runs])
        return float(cutoffs[expected.argmin()]) if len(cutoffs) else math.inf

    if np.isfinite(times).sum() < 2 * LEAST_HITS:
        return None
    even, odd = slice(0, None, 2), slice(1, None, 2)
    limits = np.empty(len(times))
    limits[even], limits[odd] = cutoff(odd), cutoff(even)
    return Restart(cutoff(slice(None)), expected_running_time(times, np.minimum(budgets, limits)))
