"""What a focused colony works out about an instance before its first ant."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.colony.kernels.search.ascent import EDGE, GROUP, LINK, Ascent, ascend
from mpiaco.colony.kernels.search.moves import Search
from mpiaco.colony.neighbours import (
    MOST_TABULATED,
    Cities,
    Surroundings,
    among,
    greedy_tour,
    in_order,
)
from mpiaco.colony.search import prepare_search, search_over
from mpiaco.problems import Instance

_RANKED = 12
"""The fewest neighbours of a city among which the most promising are sought."""
_NEAR = 8
"""So many neighbours make the graph of the ascent. An edge that passes over them is long."""
_SEARCHED = 5
"""The local search tries so many of the most promising, and the long edges in each direction."""
_STEP = 0.1
"""Of the ascent. A sparse graph's prices run away on clusters, so they are not let go far."""


class Ground(NamedTuple):
    search: Search
    candidates: NDArray[np.uint32]
    visibility: Floats
    """As a share of the greatest among the city's candidates."""
    start: NDArray[np.int32]
    reach: Floats
    """The length beyond which a city's edge is long."""


def survey(instance: Instance, count: int, rounds: int) -> Ground:
    """With `count` candidates a city, after so many rounds of the ascent."""
    size = instance.size
    if size < 3:
        search, start = prepare_search(instance, "none"), np.arange(size, dtype=np.int32)
        candidates = np.zeros((size, 0), np.int64)
    elif instance.symmetric:
        search, candidates, start = _symmetric(instance, count, rounds)
    else:
        search = prepare_search(instance, "none", max(count, _NEAR))
        outgoing = search.neighbours[1::2]
        ranked = outgoing["city"].astype(np.int64)
        start = greedy_tour(instance, ranked, outgoing["net"] - search.prices[1::2, None])
        candidates = ranked[:, :count]
    lengths = instance.between(np.arange(size)[:, None], candidates)
    least = lengths.min(where=lengths > 0, initial=math.inf)
    floored = np.maximum(lengths, least / 10 if least < math.inf else 1.0)
    visibility = floored.min(axis=1, keepdims=True, initial=math.inf) / floored
    reach = np.sort(lengths)[:, :_NEAR].max(axis=1, initial=0.0)
    return Ground(search, candidates.astype(np.uint32), visibility, start, reach)


def shaken_start(instance: Instance, ground: Ground, seed: list[int]) -> NDArray[np.int32]:
    """Another greedy tour, with each candidate edge made up to half as long again at random."""
    cities, candidates = np.arange(instance.size)[:, None], ground.candidates.astype(np.int64)
    noise = np.random.PCG64(seed).random_raw(candidates.shape) * 2.0**-65
    prices = ground.search.prices[2 * cities + 1] + ground.search.prices[2 * candidates]
    net = instance.between(cities, candidates) * (1 + noise) - prices
    return greedy_tour(instance, candidates, net)


def _symmetric(
    instance: Instance, count: int, rounds: int
) -> tuple[Search, Cities, NDArray[np.int32]]:
    """Rank neighbours by Helsgaun's alpha: what it costs to force them into the cheapest tree."""
    cities = np.arange(instance.size)[:, None]
    surroundings = Surroundings(instance, min(max(count, _RANKED), instance.size - 1))
    pool, near = surroundings.lists(max(count, _RANKED)), surroundings.lists(_NEAR)
    lengths = instance.between(cities, pool)
    start = greedy_tour(instance, pool, lengths)
    prices, groups = _ascend(instance, near, start, rounds)
    # In the ascent's order, so that a tree's edge has an alpha of exactly zero in any unit.
    net = lengths - prices[np.minimum(cities, pool)] - prices[np.maximum(cities, pool)]
    ranked = np.take_along_axis(pool, np.lexsort((net, net - _bottlenecks(groups, pool))), axis=1)

    promising, around = ranked[:, :_SEARCHED], surroundings.around
    skipped = among(around, np.hstack([cities, promising, surroundings.nearest[:, :_NEAR]]))
    far = in_order(np.where(skipped, cities, around), skipped)[:, :4]
    lists, dense = [np.hstack([promising, far])], instance.size <= MOST_TABULATED
    search = search_over(instance, lists, np.column_stack([prices, prices]), "none", dense)
    return search, ranked[:, :count], greedy_tour(instance, pool, net) if rounds else start


def _ascend(
    instance: Instance, lists: Cities, tour: NDArray[np.int32], rounds: int
) -> tuple[Floats, NDArray[Any]]:
    """The prices, and their tree's groups. The tour's edges make the graph connected."""
    size, width = lists.shape
    cities = np.arange(size)
    a, b = np.append(cities.repeat(width), tour), np.append(lists, np.roll(tour, 1))
    keys = np.sort(np.minimum(a, b) * size + np.maximum(a, b))
    a, b = np.divmod(keys[np.diff(keys, prepend=-1) > 0], size)
    edges = np.zeros(len(a), EDGE)
    edges["a"], edges["b"], edges["length"] = a, b, instance.between(a, b)
    second, fourth = (instance.between(cities, lists[:, min(at, width - 1)]) for at in (1, 3))
    ascent = Ascent(
        edges=edges,
        links=np.zeros(len(edges), LINK),
        groups=np.zeros(2 * size, GROUP),
        hooks=np.zeros(2 * size, np.uint32),
        degrees=np.zeros(size),
        drift=np.zeros(size),
        scales=np.minimum(fourth, 3 * second),  # The fourth may be in another cluster, or missing.
        prices=np.zeros(size),
    )
    ascend(ascent, rounds, _STEP)
    return ascent.prices, ascent.groups


def _bottlenecks(groups: NDArray[Any], lists: Cities) -> Floats:
    """The dearest edge on the tree's path from each city to each of its list."""
    parents, nets = groups["parent"].astype(np.int64), groups["net"].copy()
    a, b = np.arange(len(lists)).repeat(lists.shape[1]), lists.ravel()
    dearest, apart = np.full(lists.size, -np.inf), np.arange(lists.size)
    while len(apart):
        dearest[apart] = np.maximum(dearest[apart], np.maximum(nets[a], nets[b]))
        a, b = parents[a], parents[b]
        differ = a != b
        a, b, apart = a[differ], b[differ], apart[differ]
    return dearest.reshape(lists.shape)
