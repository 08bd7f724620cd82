"""2-opt, Or-opt and chains of 3-opt moves, over neighbour lists and a queue of active cities.

The names t1 to t6 are Lin and Kernighan's: a move removes the edges (t1, t2), (t3, t4) and
(t5, t6), and adds (t2, t3), (t4, t5) and (t6, t1). Here p1 to p6 are the ports at those cities.
A city that is not in the queue has its don't-look bit set.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.search.costs import Costs, distance, signed
from mpiaco.colony.kernels.search.tour import (
    Tour,
    arrange,
    commit,
    edge_length,
    exchange,
    has_room,
    is_kept,
    load,
    locate,
    store,
    undo,
)
from mpiaco.jit import inline, routine

NEIGHBOUR = np.dtype([("city", "u4"), ("length", "f8"), ("net", "f8")], align=True)
"""`net` is the length less the price of the port at the neighbour's end."""

LONGEST_REVERSAL = 50
"""Under directed costs, the most cities that a 2-opt move turns round. Each must be priced."""

_NOISE = 1e-13
"""A gain counts only above this share of the lengths removed. That is more than rounding can
make, so every move shortens the tour in exact arithmetic, and the search ends."""


class Search(NamedTuple):
    tour: Tour
    costs: Costs
    neighbours: NDArray[Any]
    """Least `net` first. A row for each city or, under directed costs, for each port."""
    prices: NDArray[np.float64]
    """Of each port. Every tour pays them all, so they alter no gain, but a half-made move is
    judged net of them, and that tells better whether it is worth going on with."""
    queue: NDArray[np.uint32]
    """A linked list. Each city's word names the next city, or `size` for the last one, or is
    `size + 1` if the city is not queued. The words `size` and `size + 1` are the head and tail."""
    carried: int
    """One of the three paths that a 3-opt move rejoins has at most so many cities."""
    depth: int
    """The most moves in a chain."""


@routine
def improve(search: Search, cities: NDArray[np.int32]) -> float:
    """Improve a tour in place, and return its length. Its first city stays first."""
    tour = search.tour
    load(tour, search.costs, cities)
    for city in cities:
        wake(search, signed(city))
    while is_awake(search):
        descend(search)
    commit(tour)
    return store(tour, cities)


@inline
def descend(search: Search) -> None:
    """Work on the next city in the queue, committing the tour when that has become worthwhile."""
    tour = search.tour
    # Each move of a chain walks every segment, and a commit every city. This balances the two.
    crowded = (tour.used[0].segments * search.depth) ** 2 > 2 * len(tour.slots)
    if crowded or not has_room(tour, widest_move(search)):
        commit(tour)
    look(search, np.bool_(True))


@inline
def widest_move(search: Search) -> int:
    """The most edges that one `look` exchanges."""
    return 3 * search.depth + (LONGEST_REVERSAL + 1 if search.costs.directed else 0)


@inline
def is_awake(search: Search) -> bool:
    size = len(search.tour.slots)
    return search.queue[size] != size


@inline
def wake(search: Search, city: int) -> None:
    queue, size = search.queue, len(search.tour.slots)
    if queue[np.uint64(city)] > size:
        queue[queue[size + 1]] = city
        queue[np.uint64(city)], queue[size + 1] = size, city


@inline
def take(search: Search) -> int:
    """Remove the first city from the queue."""
    queue, size = search.queue, len(search.tour.slots)
    city = signed(queue[size])
    queue[size], queue[city] = queue[city], size + 1
    if queue[size] == size:
        queue[size + 1] = size
    return city


@routine
def look(search: Search, everywhere: np.bool_) -> float:
    """Make an improving move at the next city in the queue, if there is one. Return its gain.

    Unless `everywhere`, a move must begin by removing an edge that the source does not have.
    """
    tour, costs = search.tour, search.costs
    city = take(search)
    entries, segments = tour.used[0].entries, tour.used[0].segments
    for p2 in range(2 * city, 2 * city + 2):
        p1 = signed(tour.ports[p2].mate)
        if not everywhere and is_kept(tour, p1, p2):
            continue
        gain, removed = 0.0, 0.0
        for left in range(search.depth - 1, -1, -1):
            edges = _reversal(search, p1) if costs.directed and left == search.depth - 1 else 0
            improves = edges > 0
            if not improves:
                edges, improves, removed = _best_move(search, p1, gain, removed, entries, left > 0)
            if edges == 0:
                break
            gain -= exchange(tour, costs, edges)
            arrange(tour)
            if improves:
                for at in range(entries, tour.used[0].entries):
                    wake(search, signed(tour.journal[at].port) >> 1)
                return gain
        if tour.used[0].entries > entries:
            undo(tour, entries, segments)
    return 0.0


@inline
def _best_move(
    search: Search, p1: int, gained: float, removed: float, chain: int, tentative: bool
) -> tuple[int, bool, float]:
    """Write to `tour.pairs` the first move from p1 that leaves a chain with a gain.

    Failing that, and if `tentative`, write the 3-opt move that gains most before it is closed,
    so that the chain can go on from there. No edge tied since the journal entry `chain` is
    removed by such a move. Returns the number of edges, whether the move improves the tour, and
    the chain's removed length.
    """
    tour, costs, neighbours = search.tour, search.costs, search.neighbours
    ports, size, directed = tour.ports, len(tour.slots), costs.directed
    shift = 0 if directed else 1
    p2 = signed(ports[p1].mate)
    g0 = gained + ports[p1].length
    removed += abs(ports[p1].length)
    origin, leaving = locate(tour, p2 >> 1)
    # Places are counted from t2 (0) away from t1 (size - 1), and "on" means in that direction.
    backward = signed(leaving == p2)
    price = search.prices[p1]
    best, most, best_removed = 0, price, removed

    for i in range(neighbours.shape[1]):
        third = neighbours[p2 >> shift, i]
        if not g0 - third.net > price:
            break
        g1 = g0 - third.length
        at3, on3 = _ahead(tour, signed(third.city), origin, backward)
        if at3 == size - 1 or (at3 == 1 and not directed):
            continue
        # With t4 on from t3, the new edge splits off a cycle t2..t3. That alone reverses no path.
        for splits in range(1 if directed else 0, 2):
            p3 = on3 ^ splits ^ 1
            p4 = signed(ports[p3].mate)
            g2 = g1 + ports[p3].length
            removed2 = removed + abs(ports[p3].length)
            if not splits and g2 - distance(costs, p4 >> 1, p1 >> 1) > _NOISE * removed2:
                _write(tour.pairs, p1, p2, p3, p4, p1, p1)
                return 2, True, removed2
            if search.carried == 0:
                break
            for j in range(neighbours.shape[1]):
                fifth = neighbours[p4 >> shift, j]
                if not g2 - fifth.net > price:
                    break
                g3 = g2 - fifth.length
                at5, on5 = _ahead(tour, signed(fifth.city), origin, backward)
                if splits:  # t5 must open the cycle, on either side
                    if at5 >= at3:
                        continue
                    first, last = 0, 1 if at5 > 0 and not directed else 0
                else:  # t6 lies towards t4 on the path that the 2-opt move left
                    if at3 - 2 <= at5 <= at3 or at5 == size - 1:
                        continue
                    first = last = 1 if at5 > at3 else 0
                for back in range(first, last + 1):
                    p5 = on5 ^ back
                    end = ports[np.uint64(p5)]
                    p6 = signed(end.mate)
                    g4 = g3 + end.length
                    removed3 = removed2 + abs(end.length)
                    if g4 - edge_length(costs, p6, p1) > _NOISE * removed3:
                        if _shortest_path(at3 + splits, at5 + 1 - back, size) <= search.carried:
                            _write(tour.pairs, p1, p2, p3, p4, p5, p6)
                            return 3, True, removed3
                    elif tentative:
                        net = g4 - search.prices[p6]
                        if net > most and max(end.stamp, ports[p3].stamp) < chain:
                            _write(tour.pairs, p1, p2, p3, p4, p5, p6)
                            best, most, best_removed = 3, net, removed3
    return best, False, best_removed


@inline
def _ahead(tour: Tour, city: int, origin: int, backward: int) -> tuple[int, int]:
    """How far a city lies on from the place `origin`, and its port that points on."""
    place, leaving = locate(tour, city)
    steps = ((place - origin) ^ -backward) + backward
    return steps + (len(tour.slots) & (steps >> 63)), leaving ^ backward


@inline
def _shortest_path(cut: int, other: int, size: int) -> int:
    """The fewest cities between cuts before the places 0, `cut` and `other`."""
    return min(min(cut, other), min(abs(cut - other), size - max(cut, other)))


@inline
def _write(pairs: NDArray[np.uint32], p1: int, p2: int, p3: int, p4: int, p5: int, p6: int) -> None:
    pairs[0], pairs[1], pairs[2], pairs[3], pairs[4], pairs[5] = p2, p3, p4, p5, p6, p1


@inline
def _reversal(search: Search, p1: int) -> int:
    """Write an improving 2-opt move under directed costs, and return its number of edges, or 0.

    Every edge of the path t2..t4 changes its direction, so every one of them is exchanged.
    """
    tour, costs = search.tour, search.costs
    ports, pairs = tour.ports, tour.pairs
    p2 = signed(ports[p1].mate)
    origin, leaving = locate(tour, p2 >> 1)
    for i in range(search.neighbours.shape[1]):
        third = search.neighbours[p2 ^ 1, i]
        if not third.net < ports[p1].length - search.prices[p1]:
            break
        cities, on3 = _ahead(tour, signed(third.city), origin, signed(leaving == p2))
        if 1 < cities <= LONGEST_REVERSAL:
            gain, removed = ports[p1].length - third.length, abs(ports[p1].length)
            pairs[0], pairs[1] = on3 ^ 1, p2 ^ 1
            back = p2
            for edge in range(1, cities + 1):
                old = ports[back ^ 1]
                other = signed(old.mate) ^ 1 if edge < cities else p1
                pairs[2 * edge], pairs[2 * edge + 1] = back, other
                gain += old.length - edge_length(costs, back, other)
                removed += abs(old.length)
                back = signed(old.mate)
            if gain > _NOISE * removed:
                return cities + 1
    return 0
