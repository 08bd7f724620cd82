"""Held and Karp's subgradient ascent, on the spanning trees of a sparse graph."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.search.costs import signed
from mpiaco.jit import inline, kernel

EDGE = np.dtype([("a", "u4"), ("b", "u4"), ("length", "f8")])
LINK = np.dtype([("a", "u4"), ("b", "u4"), ("edge", "u4"), ("net", "f8")], align=True)
GROUP = np.dtype([("link", "u4"), ("parent", "u4"), ("net", "f8")])


class Ascent(NamedTuple):
    edges: NDArray[Any]
    """A connected graph."""
    links: NDArray[Any]
    """The edges that still join two different groups."""
    groups: NDArray[Any]
    """Borůvka's tree: the cities, then the groups of each round. Each has its cheapest link."""
    hooks: NDArray[np.uint32]
    """For each group, one that it is merging with."""
    degrees: NDArray[np.float64]
    drift: NDArray[np.float64]
    """A running mean of each city's shortfall from the degree 2."""
    scales: NDArray[np.float64]
    """Each city's unit for a step."""
    prices: NDArray[np.float64]


@kernel
def ascend(ascent: Ascent, rounds: int, step: float) -> None:
    """Move the prices so that the cheapest spanning tree comes to look like a tour.

    The step shrinks to about a fiftieth. `groups` is left with the tree at the last prices.
    """
    for left in range(rounds, -1, -1):
        _span(ascent)
        for city in range(len(ascent.prices) if left else 0):
            drift = (ascent.drift[city] + 2 - ascent.degrees[city]) / 2
            ascent.prices[city] += step * ascent.scales[city] * drift
            ascent.drift[city] = drift
        step *= rounds / (rounds + 4)


@inline
def _span(ascent: Ascent) -> None:
    """Find the degrees in the spanning tree of least net length, by Borůvka's algorithm."""
    edges, links, groups, hooks = ascent.edges, ascent.links, ascent.groups, ascent.hooks
    for at in range(len(edges)):
        edge, link = edges[at], links[at]
        link.a, link.b, link.edge = edge.a, edge.b, at
        link.net = edge.length - ascent.prices[edge.a] - ascent.prices[edge.b]
    low, high, count = 0, len(ascent.prices), len(edges)
    for city in range(high):
        ascent.degrees[city] = 0.0
    while count:
        for group in range(np.uint64(low), np.uint64(high)):
            groups[group].net = np.inf
        for at in range(count):  # Ties go to the first link, so the links chosen make no cycle.
            link = links[at]
            _offer(groups[link.a], link.net, at)
            _offer(groups[link.b], link.net, at)
        fresh = high
        for group in range(np.uint64(low), np.uint64(high)):
            link = links[groups[group].link]
            other = link.a ^ link.b ^ np.uint32(group)
            if (groups[other].link == groups[group].link) & (group < other):
                hooks[group], groups[group].parent = group, fresh
                fresh += 1
            else:
                hooks[group] = other
                ascent.degrees[edges[link.edge].a] += 1.0
                ascent.degrees[edges[link.edge].b] += 1.0
        for group in range(np.uint64(low), np.uint64(high)):
            root = hooks[hooks[group]]
            while hooks[root] != root:
                hooks[root] = hooks[hooks[root]]
                root = hooks[root]
            hooks[group], groups[group].parent = root, groups[root].parent
        kept = np.uint64(0)
        for at in range(count):
            link, into = links[at], links[kept]
            a, b = groups[link.a].parent, groups[link.b].parent
            into.a, into.b, into.edge, into.net = a, b, link.edge, link.net
            kept += np.uint64(a != b)
        low, high, count = high, fresh, signed(kept)


@inline
def _offer(group: Any, net: float, link: int) -> None:
    """Keep the cheaper link. A branch here would be mispredicted, so a mask chooses."""
    better = np.uint32(0) - np.uint32(net < group.net)
    group.link ^= (group.link ^ link) & better
    group.net = min(group.net, net)
