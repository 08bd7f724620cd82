"""Ant Colony System. Its ants take turns, since each one wears down the trail for the next.

A trail is kept as trail / tau0, which never passes a known greatest value. So a weight is its first
value times a factor of at most 1, and no row needs rescaling.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.ants import next_fractions
from mpiaco.colony.kernels.elementary import scalar_exp2, scalar_log2
from mpiaco.colony.kernels.listed import USUAL_WIDTH, draw_fractions, move
from mpiaco.colony.kernels.state import State, signed
from mpiaco.colony.kernels.trails import mark
from mpiaco.colony.kernels.vector import (
    LANES,
    shifted,
    splat,
    store,
    where,
)
from mpiaco.colony.kernels.weights import FAINT, edge_number, slot_of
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
def _factor(state: State, trail: float, greatest: float) -> float:
    """(trail / greatest)**alpha"""
    alpha = state.castes[0].alpha
    if alpha == 1:
        return trail * (1 / greatest)
    return scalar_exp2(alpha * (scalar_log2(trail) - scalar_log2(greatest)))


@routine
def _slot_of(state: State, here: int, there: int) -> int:
    return slot_of(state.graph, state.castes[0], here, there)


@inline
def _slot_back(state: State, here: int, there: int) -> int:
    if state.graph.symmetric_trails:
        return _slot_of(state, there, here)
    return state.graph.cities * state.graph.width


@inline
def _pull(
    state: State, edge: int, slots: tuple[int, int], rate: float, goal: float, greatest: float
) -> None:
    """Move an edge's trail a share `rate` of the way to `goal`."""
    table, trail = state.castes[0], state.trails.level[edge]
    trail = state.trails.level[edge] = goal if trail == goal else (1 - rate) * trail + rate * goal
    factor = _factor(state, trail, greatest)
    for slot in slots:
        table.weight[slot] = table.first_weight[slot] * factor


@routine
def _reinforce_edge(state: State, here: int, there: int, rate: float, goal: float) -> None:
    slots = _slot_of(state, here, there), _slot_back(state, here, there)
    _pull(state, edge_number(state.graph, here, there), slots, rate, goal, _greatest(state))
    mark(state, here, there)


@routine
def begin(state: State) -> None:
    """From level trails, whose weights have been kept as the first."""
    graph, table, n = state.graph, state.castes[0], state.graph.cities
    for edge in range(n * n):
        state.trails.level[edge] = 1.0
    factor = _factor(state, 1.0, _greatest(state))
    for here in range(n):
        for slot in range(here * graph.width, here * graph.width + graph.heads):
            table.weight[slot] = table.first_weight[slot] * factor
            table.slot_back[slot] = _slot_back(state, here, signed(table.head_city[slot]))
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
def _move(state: State, step: int, first: int, last: int) -> None:
    if state.graph.width == USUAL_WIDTH:
        move(state, state.castes[0], step, (first, last), USUAL_WIDTH, True)
    else:
        move(state, state.castes[0], step, (first, last), state.graph.width, True)


@inline
def _stands(state: State, ant: int) -> bool:
    """Whether an ant took its heaviest candidate, and that weighs what it did."""
    ants = state.ants
    then = ants.column_sums[ant * LANES + ants.column[ant]]
    now = state.castes[0].weight[ants.slot[ant]]
    return (ants.greed[ant] > 0) & (then >= FAINT) & (then == now)


@routine
def walk_in_turn(state: State, count: int) -> None:
    """Build the tours of all the ants, with the local update after each one's step.

    All move at once. Then they wear their edges in turn, and one at a city whose trails have just
    been worn moves again, by the same draws: as if it had waited for its turn. A greedy ant need
    not, if its own edge is untouched and no trail has risen.
    """
    graph, ants, table = state.graph, state.ants, state.castes[0]
    greatest, last = _greatest(state), graph.cities - 1
    for city in range(graph.cities):
        ants.worn_at[city] = -1
    for step in range(graph.cities):
        here = shifted(ants.tour, step * ants.batch)
        if step < last:
            draw_fractions(ants, step, count)
            for first in range(0, count, LANES):
                greedy = next_fractions(ants, first, -1 - step) < state.rules.q0
                store(ants.greed, first, where(greedy, 1.0, splat(np.float32(0))))
            _move(state, step, 0, count)
        risen = False
        for ant in range(count):
            city = signed(here[ant])
            if ants.worn_at[city] == step and step < last and (risen or not _stands(state, ant)):
                _move(state, step, ant, ant + 1)
            there, slot = signed(here[ants.batch + ant]), signed(ants.slot[ant])
            ants.worn_at[city] = ants.worn_at[there] = step
            slots = slot, signed(table.slot_back[slot])
            if table.head_city[slot] != there or step == last:
                slots = _slot_of(state, city, there), _slot_back(state, city, there)
            edge = edge_number(graph, city, there)
            risen |= state.trails.level[edge] < 1
            _pull(state, edge, slots, state.rules.xi, 1.0, greatest)
