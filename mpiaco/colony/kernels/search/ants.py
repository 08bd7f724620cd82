"""A focused ant: it walks until it has chosen a few new edges, and keeps the rest of the source."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.random import below, draw, uniform
from mpiaco.colony.kernels.search.costs import signed
from mpiaco.colony.kernels.search.leaps import Leaps, leap, will_leap
from mpiaco.colony.kernels.search.moves import Search, is_awake, look, take, wake, widest_move
from mpiaco.colony.kernels.search.tour import (
    arrange,
    exchange,
    has_room,
    is_source,
    source_mate,
)
from mpiaco.jit import inline, routine


class Ant(NamedTuple):
    search: Search
    candidates: NDArray[np.uint32]
    weights: NDArray[np.float64]
    """trail^alpha x visibility^beta, for each city's candidates."""
    visited: NDArray[np.uint8]
    path: NDArray[np.uint32]
    new_edges: int


@inline
def build(ant: Ant, leaps: Leaps, key: np.uint64, tolerance: float) -> tuple[float, bool]:
    """Turn the source into this ant's tour. Return the added length, and whether it differs."""
    search, tour = ant.search, ant.search.tour
    leaping = will_leap(leaps, draw(key, -2))
    change = leap(leaps, tour, search.costs, key) if leaping else _walk(ant, key)
    arrange(tour)
    for at in range(tour.used[0].entries):
        wake(search, signed(tour.journal[at].port) >> 1)
    # Most ants are led straight back to the source, where there is nothing more to look for.
    differs = abs(change) > tolerance or not is_source(tour)
    while differs and is_awake(search) and has_room(tour, widest_move(search)):
        gain = look(search, np.bool_(False))
        if gain != 0.0:
            change -= gain
            differs = abs(change) > tolerance or not is_source(tour)
    while is_awake(search):
        take(search)
    return change, differs


@inline
def _walk(ant: Ant, key: np.uint64) -> float:
    """Walk from a random city, and return the change in length.

    The path is made of runs of the source. Each run is lifted out, its gap is closed, and it is
    put in after the run before it. The walk ends before the edge that would be one new edge too
    many, or where no candidate is left.
    """
    tour, directed = ant.search.tour, ant.search.costs.directed
    bits = draw(key, 0)
    city = signed(below(bits, len(ant.visited)))
    leaving = 2 * city + (1 if directed else signed(bits & np.uint64(1)))
    entering, tail = leaving ^ 1, -1
    change, steps, new_edges = 0.0, 0, 0
    while True:
        ant.visited[np.uint64(city)], ant.path[np.uint64(steps)] = 1, city
        steps += 1
        city = choose(ant, city, uniform(draw(key, steps)))
        if not directed and entering == leaving ^ 1 and source_mate(tour, entering) >> 1 == city:
            entering, leaving = leaving, entering
        following = source_mate(tour, leaving)
        if following >> 1 == city:
            leaving = following ^ 1
            continue
        if tail >= 0:
            change += _splice(ant.search, tail, entering, leaving)
        if city < 0 or new_edges == ant.new_edges:
            break
        new_edges += 1
        tail, entering, leaving = leaving, 2 * city, 2 * city + 1
    for step in range(steps):
        ant.visited[ant.path[step]] = 0
    return change


@routine
def choose(ant: Ant, city: int, chance: float) -> int:
    """An unvisited candidate, in proportion to its weight, or -1 if there is none."""
    candidates = ant.candidates[np.uint64(city)]
    weights = ant.weights[np.uint64(city)]
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * (1 - ant.visited[candidates[i]])
    # The second sum repeats the first, so it passes the threshold at an unvisited candidate.
    threshold, total = chance * total, 0.0
    for i in range(len(weights)):
        total += weights[i] * (1 - ant.visited[candidates[i]])
        if total > threshold:
            return signed(candidates[i])
    return -1


@inline
def _splice(search: Search, tail: int, entering: int, leaving: int) -> float:
    """Move the run between two ports, so that `entering` is tied to `tail`."""
    ports, pairs = search.tour.ports, search.tour.pairs
    after_tail = ports[np.uint64(tail)].mate
    if after_tail == entering:
        return 0.0
    before, after = ports[np.uint64(entering)].mate, ports[np.uint64(leaving)].mate
    in_place = after_tail == leaving
    pairs[0], pairs[1], pairs[2] = tail, entering, before
    pairs[3], pairs[4], pairs[5] = leaving if in_place else after, leaving, after_tail
    return exchange(search.tour, search.costs, 2 if in_place else 3)
