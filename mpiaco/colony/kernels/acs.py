"""Ant Colony System. Its ants take turns, since each one wears down the trail for the next.

A trail is kept as trail / tau0, which never passes a known greatest value. So a weight is its first
value times a factor of at most 1, and no row needs rescaling.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.ants import SEED_DRAWS
from mpiaco.colony.kernels.careful import choose_unlisted
from mpiaco.colony.kernels.elementary import scalar_exp2, scalar_log2
from mpiaco.colony.kernels.listed import USUAL_WIDTH
from mpiaco.colony.kernels.random import draw, uniform
from mpiaco.colony.kernels.sets import holds_each, remove
from mpiaco.colony.kernels.state import State, signed
from mpiaco.colony.kernels.trails import mark
from mpiaco.colony.kernels.vector import (
    LANES,
    lane_max,
    lane_min,
    lane_numbers,
    larger,
    load,
    shifted,
    splat,
    store,
    where,
)
from mpiaco.colony.kernels.weights import FAINT, edge_number
from mpiaco.jit import inline, routine


@inline
def _relative(state: State, trail: float) -> float:
    return min(max(trail / state.rules.tau0, 1e-300), 1e300)


@inline
def _earned(state: State, length: float) -> float:
    """The trail that a tour's deposits lead to."""
    return _relative(state, state.rules.q / max(length, state.graph.least_length))


@inline
def _greatest(state: State) -> float:
    return max(1.0, _earned(state, 0.0), _relative(state, state.trails.highest_given))


@inline
def _factors(state: State, trail: float, greatest: float) -> tuple[np.float32, np.float32]:
    """(trail / greatest)**alpha as a product, since it can pass the range of one float32."""
    alpha, factor = state.castes[0].alpha, trail * (1 / greatest)
    if alpha != 1:
        factor = scalar_exp2(alpha * (scalar_log2(trail) - scalar_log2(greatest)))
    return np.float32(max(factor, 2.0**-100)), np.float32(min(factor * 2.0**100, 1.0))


@inline
def _pull(
    state: State, here: int, there: int, rate: float, goal: float, greatest: float, width: int
) -> None:
    """Move an edge's trail a share `rate` of the way to `goal`."""
    graph, table = state.graph, state.castes[0]
    edge = edge_number(graph, here, there)
    trail = state.trails.level[edge]
    trail = state.trails.level[edge] = goal if trail == goal else (1 - rate) * trail + rate * goal
    factor, remainder = _factors(state, trail, greatest)
    for side in range(2):
        if side == 0 or graph.symmetric_trails:
            for slot in range(0, width, LANES):
                at = here * width + slot
                weight = load(table.first_weight, at) * factor * remainder
                match = load(table.head_city, at) == there
                store(table.weight, at, where(match, weight, load(table.weight, at)))
            here, there = there, here


@routine
def _reinforce_edge(state: State, here: int, there: int, rate: float, goal: float) -> None:
    _pull(state, here, there, rate, goal, _greatest(state), state.graph.width)
    mark(state, here, there)


@routine
def begin(state: State) -> None:
    """From level trails, whose weights have been kept as the first."""
    graph, table, n = state.graph, state.castes[0], state.graph.cities
    for edge in range(n * n):
        state.trails.level[edge] = 1.0
    factor, remainder = _factors(state, 1.0, _greatest(state))
    for slot in range(0, n * graph.width, LANES):
        store(table.weight, slot, load(table.first_weight, slot) * factor * remainder)
    for here in range(n if state.trails.highest_given else 0):
        for there in range(n):
            trail = _relative(state, state.trails.given[here * n + there])
            if there != here:
                _reinforce_edge(state, here, there, 1.0, trail)


@routine
def reinforce(state: State, tour: NDArray[np.int32], length: float) -> None:
    """The global update."""
    here, goal = signed(tour[state.graph.cities - 1]), _earned(state, length)
    for step in range(state.graph.cities):
        _reinforce_edge(state, here, signed(tour[step]), state.rules.rho, goal)
        here = signed(tour[step])


@routine
def _draw_slot(offer: NDArray[np.float32], count: int, fraction: float) -> int:
    total = 0.0
    for slot in range(count):
        total += offer[slot]
    point, total, chosen = fraction * total, 0.0, 0
    for slot in range(count):
        total += offer[slot]
        chosen += total <= point
    return chosen


@inline
def _choose(state: State, step: int, ant: int, width: int) -> None:
    graph, ants, table = state.graph, state.ants, state.castes[0]
    here = shifted(ants.tour, step * ants.batch + ant)
    row, unvisited = signed(here[0]) * width, shifted(ants.open, ant * graph.words)
    remove(unvisited, graph.words, signed(here[0]))
    best, best_slot = splat(np.float32(0)), splat(np.int32(0))
    for slot in range(0, width, LANES):
        is_open = holds_each(unvisited, graph.words, load(table.head_city, row + slot))
        weight = where(is_open, load(table.weight, row + slot), 0.0)
        store(ants.offer, slot, weight)
        best_slot = where(weight > best, slot, best_slot)
        best = larger(weight, best)
    most = lane_max(best)
    if most < FAINT:
        choose_unlisted(state, table, step, ant)
        return
    if uniform(draw(ants.key[ant], SEED_DRAWS + 2 * step)) < state.rules.q0:
        chosen = signed(lane_min(where(best == most, best_slot + lane_numbers(), width)))
    else:
        fraction = uniform(draw(ants.key[ant], SEED_DRAWS + 2 * step + 1))
        chosen = _draw_slot(ants.offer, graph.heads, fraction)
    here[ants.batch] = table.head_city[row + chosen]


@inline
def _walk(state: State, count: int, width: int) -> None:
    ants, greatest = state.ants, _greatest(state)
    for step in range(state.graph.cities):
        for ant in range(count):
            if step < state.graph.cities - 1:
                _choose(state, step, ant, width)
            here = shifted(ants.tour, step * ants.batch + ant)
            there = signed(here[ants.batch])
            _pull(state, signed(here[0]), there, state.rules.xi, 1.0, greatest, width)


@routine
def walk_in_turn(state: State, count: int) -> None:
    """Build the tours of all the ants, with the local update after each one's step."""
    if state.graph.width == USUAL_WIDTH:
        _walk(state, count, USUAL_WIDTH)
    else:
        _walk(state, count, state.graph.width)
