"""Proofs that missing edges leave no route. Where none applies, there may still be no route."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.words import first_few

if TYPE_CHECKING:
    from mpiaco.problems.instance import Instance

Edges = NDArray[np.bool_]
Naming = Callable[[Iterable[int]], str]


def check_passable(instance: "Instance") -> None:
    """Raise InputError, with the cause, if it is plain that no route visits every city once."""

    def named(cities: Iterable[int]) -> str:
        names = [instance.city(int(city)) for city in cities if city < instance.size]
        prefix = "" if instance.names else "city " if len(names) == 1 else "cities "
        return prefix + first_few(names)

    edges = instance.distances() < np.inf
    np.fill_diagonal(edges, False)
    cause = _apart(edges | edges.T, named)
    if instance.open:
        edges = _with_gate(edges, instance.start, instance.end)
    cause = cause or _one_way(edges, named, instance.size) or _dead_end(edges | edges.T, named)
    cause = cause or _bottleneck(edges | edges.T, named) or _crowded(edges, named, instance.size)
    if cause:
        raise InputError(
            f"no {'path' if instance.open else 'tour'} exists in {instance.name}: {cause}"
        )


def _with_gate(edges: Edges, start: int | None, end: int | None) -> Edges:
    """The graph whose tours are this one's paths: one more city leads from the end to the start."""
    gated = np.pad(edges, (0, 1))
    gated[-1, slice(-1) if start is None else start] = True
    gated[slice(-1) if end is None else end, -1] = True
    if start is not None:
        gated[:-1, start] = gated[start, -1] = False
    if end is not None:
        gated[end, :-1] = gated[-1, end] = False
    return gated


def _reached(edges: Edges, city: int) -> Edges:
    seen = np.arange(len(edges)) == city
    frontier = seen.copy()
    while frontier.any():
        frontier = edges[frontier].any(axis=0) & ~seen
        seen |= frontier
    return seen


def _apart(links: Edges, named: Naming) -> str | None:
    joined = _reached(links, 0)
    if joined.all():
        return None
    fewer = np.flatnonzero(joined if 2 * joined.sum() < len(links) else ~joined)
    return f"{named(fewer)} {'is' if len(fewer) == 1 else 'are'} unreachable from the rest"


def _one_way(edges: Edges, named: Naming, cities: int) -> str | None:
    root = cities if len(edges) > cities else int((edges.any(0) & edges.any(1)).argmax())
    for graph, words in (edges, "no route leads to"), (edges.T, "no route leads on from"):
        if len(cut_off := np.flatnonzero(~_reached(graph, root))):
            return f"{words} {named(cut_off)}"
    return None


def _dead_end(links: Edges, named: Naming) -> str | None:
    lonely = np.flatnonzero(links.sum(axis=1) < 2)
    if len(links) < 3 or not len(lonely):
        return None
    return f"{named(lonely[:1])} is a dead end, with only one neighbour"


def _bottleneck(links: Edges, named: Naming) -> str | None:
    """A city whose removal splits the graph, by depth-first search (Hopcroft and Tarjan)."""
    n = len(links)
    depth = np.full(n, n)
    depth[0], low, path = 0, np.zeros(n, int), [0]
    while True:
        city = path[-1]
        fresh = links[city] & (depth == n)
        if fresh.any():
            path.append(following := int(fresh.argmax()))
            depth[following] = len(path) - 1
            low[following] = depth[links[following]].min()
            continue
        path.pop()
        if len(path) <= 1 and (depth < n).all():
            return None
        if low[city] >= depth[path[-1]]:
            behind = named([city])
            gate = named([path[-1]])
            return f"the only way to {behind} and back passes {gate} twice" if gate else None
        low[path[-1]] = min(low[path[-1]], low[city])


def _crowded(edges: Edges, named: Naming, cities: int) -> str | None:
    """A tour gives each city a successor of its own, so a perfect matching must exist."""
    if min(edges.sum(axis=0).min(), edges.sum(axis=1).min()) >= len(edges) / 2:
        return None
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    owner = maximum_bipartite_matching(csr_array(edges), perm_type="row")
    if (owner >= 0).all():
        return None
    # The cities that an unmatched one reaches by alternating paths have too few successors.
    group = np.arange(len(edges)) == np.setdiff1d(np.arange(len(edges)), owner)[0]
    frontier = group.copy()
    while frontier.any():
        frontier = np.isin(np.arange(len(edges)), owner[edges[frontier].any(axis=0)]) & ~group
        group |= frontier
    following = edges[group].any(axis=0)
    if group[cities:].any() or following[cities:].any():
        return f"with these ends, {named(np.flatnonzero(group))} have too few places to go on to"
    return f"{named(np.flatnonzero(group))} lead only to {named(np.flatnonzero(following))}"
