"""The exact chance that an iteration builds one of the known tours.

An ant that follows a known tour has, at each city, just the tour's next few cities unvisited: how
many depends on where it started. So one running sum along the tour gives a city's denominator for
every start at once, and a tour costs O(n^2).
"""

import numpy as np

from mpiaco.colony.kernels.careful import exact_logs, outweighs
from mpiaco.colony.kernels.elementary import exp2
from mpiaco.colony.kernels.sets import holds
from mpiaco.colony.kernels.state import State, Weights, signed
from mpiaco.colony.kernels.vector import LANES, convert, load, shifted, store
from mpiaco.colony.kernels.weights import FAINT
from mpiaco.jit import inline, routine


@inline
def _rivals(state: State, table: Weights, here: int, there: int) -> None:
    """Fill `watch.rival` so that the step is taken with chance 1 / (sum over open cities)."""
    graph, rival = state.graph, state.watch.rival
    if not graph.listed and table.weight[here * graph.stride + there] >= FAINT:
        row = shifted(table.weight, here * graph.stride)
        inverse = 1 / np.float64(row[there])
        for first in range(0, graph.stride, LANES):
            store(rival, first, convert(load(row, first), np.float64) * inverse)
    else:
        _rivals_from_logs(state, table, here, there)


@routine
def _rivals_from_logs(state: State, table: Weights, here: int, there: int) -> None:
    graph, rival = state.graph, state.watch.rival
    cities, logs = state.scratch.cities, state.scratch.values
    rest = shifted(table.rest, here * graph.words)
    among_heads = graph.listed and not holds(rest, there)
    count, own = graph.heads if among_heads else graph.cities, 0
    for place in range(count):
        cities[place] = table.head_city[here * graph.width + place] if among_heads else place
        own = place if cities[place] == there else own
    exact_logs(state, table, here, count)
    if graph.listed and not among_heads:  # an open candidate or a heavier edge rules the step out
        for other in range(count):
            wins = outweighs(state, here, other, own) or not holds(rest, other)
            rival[other] = np.inf if wins else 0.0
        return
    own_log = logs[own]
    for first in range(0, count, LANES):
        store(logs, first, exp2(load(logs, first) - own_log))
    for other in range(graph.cities):
        rival[other] = 0.0
    for place in range(count):
        rival[cities[place]] = logs[place]


@routine
def known_chance(state: State, table: Weights) -> float:
    """The chance that one ant builds a known tour."""
    n, watch, rival = state.graph.cities, state.watch, state.watch.rival
    odds, chance = watch.odds, 0.0
    for known in range(watch.tours):
        tour = shifted(watch.tour, known * 2 * n)
        for start in range(2 * n):
            odds[start] = 1.0
        for position in range(n):
            _rivals(state, table, signed(tour[position]), signed(tour[position + 1]))
            total = 1.0
            for last_open in range(position + 2, position + n):
                total += rival[tour[last_open]]
                odds[last_open] *= total
        for last in range(n):
            from_start = 1.0 / (odds[last] * odds[last + n])
            if state.rules.start < 0:
                chance += from_start / n
            elif state.rules.start == tour[last + 1]:
                chance += from_start
    return min(chance, 1.0)


@inline
def _either(first: float, second: float) -> float:
    return first + second * (1 - first)


@routine
def iteration_chance(state: State, ants: int) -> float:
    """1 - (1 - q)**ants over the castes, by squaring, in a form that keeps a tiny q."""
    chance, first_caste = 0.0, min(ants, state.rules.first_caste)
    for caste in range(state.rules.castes):
        left = ants - first_caste if caste else first_caste
        some = known_chance(state, state.castes[caste])
        while left:
            if left & 1:
                chance = _either(chance, some)
            some, left = _either(some, some), left >> 1
    return chance


@routine
def is_known(state: State, ant: int) -> bool:
    """Whether an ant of the batch built a known tour."""
    n, ants = state.graph.cities, state.ants
    for known in range(state.watch.tours):
        successor, step = shifted(state.watch.successor, known * n), 0
        while (
            successor[ants.tour[step * ants.batch + ant]]
            == ants.tour[(step + 1) * ants.batch + ant]
        ):
            step += 1
            if step == n:
                return True
    return False
