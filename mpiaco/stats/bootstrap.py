"""The paper's bootstrap: resample the runs, refit one family, read its CDF at the target."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.arrays import Floats
from mpiaco.stats.counting import TAIL, at_least_once, meets
from mpiaco.stats.families import FAMILIES
from mpiaco.stats.fitting import CONSTANT

_BLOCK = 2**15
"""Weights fitted at once: few enough for the processor's cache."""

_FEW_RUNS = 512
"""Up to here runs are drawn one by one, and tuples with equally many runs share the draws."""

_MOST_VALUES = 512
"""A sample with more different values than this is condensed before it is resampled."""

_CELLS = 64


class Spread(NamedTuple):
    """The mean of a bootstrap distribution and its central 95%."""

    mean: float
    low: float
    high: float


def bootstrap_probabilities(
    costs: ArrayLike, target: float, family: str, draws: int, seed: int
) -> Floats:
    """P(X <= target) under `family`, fitted to each of `draws` resamples of the costs."""
    if family == CONSTANT:
        return np.full(draws, float(meets(np.min(costs), target)))
    return np.concatenate(
        [
            _fitted_probabilities(values, weights, target, family)
            for values, weights in resamples(costs, draws, seed)
        ]
    )


def summarise(probabilities: Floats, k: int = 1) -> Spread:
    """The spread of the chance that at least one of k runs succeeds."""
    p = probabilities if k == 1 else at_least_once(probabilities, k)
    low, high = np.quantile(p, [TAIL, 1 - TAIL]).tolist()
    return Spread(float(p.mean()), low, high)


def resamples(costs: ArrayLike, draws: int, seed: int) -> Iterator[tuple[Floats, Floats]]:
    """Blocks of resamples, as sorted values and a column of their shares for each resample.

    They depend on the seed and on the costs as a set, not on their order.
    """
    values = np.sort(np.asarray(costs, dtype=float))
    runs = len(values)
    if runs > _FEW_RUNS:
        values, counts = np.unique(values, return_counts=True)
        shares = counts / runs
        if len(values) > _MOST_VALUES:
            values, shares = _condense(values, shares)
    width = _BLOCK // len(values)
    for start in range(0, draws, width):
        size = min(width, draws - start)
        if runs > _FEW_RUNS:
            drawn = _generator(seed, start).multinomial(runs, shares, size)
            yield values, np.ascontiguousarray(drawn.T) / runs
        else:
            yield values, _draw_runs(runs, size, seed, start)


def _generator(seed: int, start: int) -> np.random.Generator:
    return np.random.default_rng([seed, start])


@lru_cache(maxsize=160)  # 10,000 draws of _FEW_RUNS runs, in 42 MB
def _draw_runs(runs: int, size: int, seed: int, start: int) -> Floats:
    picks = _generator(seed, start).integers(runs, size=(runs, size))
    counts = np.bincount((picks * size + np.arange(size)).ravel(), minlength=runs * size)
    weights = counts.reshape(runs, size) / runs
    weights.flags.writeable = False
    return weights


def _fitted_probabilities(values: Floats, weights: Floats, target: float, family: str) -> Floats:
    drawn = weights > 0
    least = values[drawn.argmax(axis=0)]
    greatest = values[len(values) - 1 - drawn[::-1].argmax(axis=0)]
    # A resample that repeats one value has no fit; its limit puts all the mass on that value.
    varied = ~meets(greatest, least)
    if varied.all():
        return FAMILIES[family](values, weights).cdf(target)
    p = meets(least, target).astype(float)
    p[varied] = FAMILIES[family](values, weights[:, varied]).cdf(target)
    return p


def _condense(values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """A few hundred weighted values that every fit takes for the sample itself.

    The sample is cut into cells that are narrow in value, in logarithm and in rank. Each becomes
    the two nodes of its Gauss rule, which lie inside it and keep its mass and first three moments.
    """
    edges = [np.linspace(values[0], values[-1], _CELLS), values[:: len(values) // _CELLS]]
    if values[0] > 0:
        edges.append(np.geomspace(values[0], values[-1], _CELLS))
    starts = np.unique(np.searchsorted(values[:-1], np.concatenate(edges)))
    nodes, masses = [], []
    for cell, share in zip(np.split(values, starts[1:]), np.split(shares, starts[1:]), strict=True):
        if len(cell) > 2:
            mass, width = share.sum(), cell[-1] - cell[0]
            x = (cell - cell[0]) / width
            mean = share @ x / mass
            variance, third = (share @ (x - mean) ** power / mass for power in (2, 3))
            lean = third / (2 * variance)
            reach = np.sqrt(lean**2 + variance)
            x = np.clip(mean + lean + np.array([-reach, reach]), 0, 1)
            cell = cell[0] + width * x
            share = mass * np.array([reach + lean, reach - lean]) / (2 * reach)
        nodes.append(cell)
        masses.append(share)
    condensed = np.concatenate(masses)
    return np.concatenate(nodes), condensed / condensed.sum()
