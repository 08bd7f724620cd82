"""Collecting deposits, and laying them on the trails."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.elementary import exp2, exp2_parts, log2, scalar_log2
from mpiaco.colony.kernels.frozen import thaw
from mpiaco.colony.kernels.lists import append, numbered
from mpiaco.colony.kernels.sets import include
from mpiaco.colony.kernels.state import (
    FETCHED_AHEAD,
    LAID_AT_ONCE,
    Graph,
    State,
    Trails,
    Weights,
    signed,
)
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    convert,
    gather,
    lane,
    larger,
    load,
    mask_bits,
    prefetch,
    shifted,
    smaller,
    store,
    where,
)
from mpiaco.colony.kernels.weights import (
    TOP,
    edge_number,
    log_weights,
    rescale,
    scaled,
    slot_of,
)
from mpiaco.jit import inline, kernel, routine

NO_CEILING = 1e300
_CACHED_CITIES = 200
"""Up to here, the tables over all edges mostly stay in a core's own cache."""
_SOON = 32
"""How far along a list of edges their deposits are fetched in advance."""


@inline
def amount_for(state: State, length: float) -> int:
    """The integer deposit of a tour. It is never zero, which marks an untouched edge."""
    least = state.graph.least_length
    return max(signed(state.rules.unit * (least / max(length, least))), 1)


@inline
def add(trails: Trails, touched: int, edge: int, amount: int) -> int:
    """Add to an edge's deposit, and return the new number of touched edges."""
    before = trails.deposit[edge]
    trails.deposit[edge] = before + amount
    trails.touched[touched] = edge
    return touched + (before == 0)


@inline
def deposit_eight(state: State, edges: NDArray[np.uint32], amounts: Vector, unlisted: bool) -> None:
    """Deposit on the edges of eight tours. If `unlisted`, `find_touched` must follow."""
    trails, touched, size = state.trails, state.progress.touched, LANES * state.graph.cities
    if unlisted:
        for first in range(0, size, LANES):
            for k in range(LANES):
                trails.deposit[edges[first + k]] += lane(amounts, k)
        return
    for k in range(LANES):
        amount = lane(amounts, k)
        for place in range(k, size if amount else 0, LANES):
            prefetch(trails.deposit, edges[place + FETCHED_AHEAD * LANES])
            touched = add(trails, touched, edges[place], amount)
    state.progress.touched = touched


@inline
def find_touched(state: State) -> None:
    """List afresh the edges that have a deposit."""
    trails, count, numbers = state.trails, 0, numbered(0)
    for first in range(0, state.graph.cities**2, LANES):
        count = append(trails.touched, count, numbers, load(trails.deposit, first) > 0)
        numbers += LANES
    state.progress.touched = count


@routine
def deposit_tour(state: State, tour: NDArray[np.int32], length: float, times: int) -> None:
    amount, touched = amount_for(state, length) * times, state.progress.touched
    if amount:
        here = signed(tour[state.graph.cities - 1])
        for step in range(state.graph.cities):
            there = signed(tour[step])
            touched = add(state.trails, touched, edge_number(state.graph, here, there), amount)
            here = there
        state.progress.touched = touched


@inline
def _reweigh(state: State, table: Weights, ends: NDArray[np.uint32], logs: Vector) -> None:
    """Write the weights of eight edges, which lead from `ends[:8]` to `ends[8:16]`."""
    graph, weights = state.graph, state.scratch.row
    mantissa, exponent = exp2_parts(logs)
    for side in range(0, 2 * LANES if graph.symmetric_trails else LANES, LANES):
        if mask_bits(exponent - gather(table.scale, ends, side) > TOP):
            for k in range(LANES):
                city = signed(ends[side + k])
                if lane(exponent, k) - table.scale[city] > TOP:
                    rescale(graph, table, city, lane(exponent, k))
        store(weights, 0, scaled(mantissa, exponent - gather(table.scale, ends, side)))
        for k in range(LANES):
            here, there = signed(ends[side + k]), signed(ends[LANES - side + k])
            table.weight[slot_of(graph, table, here, there)] = weights[k]


@inline
def mark(state: State, here: int, there: int) -> None:
    """Note that an edge's trail may differ from the common one."""
    graph, marked = state.graph, state.trails.marked
    include(shifted(marked, here * graph.words), there)
    if graph.symmetric_trails:
        include(shifted(marked, there * graph.words), here)


@inline
def _ends(graph: Graph, edge: int) -> tuple[int, int]:
    here = signed((edge + 0.5) * (1.0 / graph.cities))
    return here, edge - here * graph.cities


@inline
def _set_levels(state: State, edges: NDArray[np.uint32], levels: NDArray[np.float64]) -> None:
    """Give eight edges new levels, and the weights that go with them."""
    graph, ends = state.graph, state.scratch.numbers
    for k in range(LANES):
        edge = signed(edges[k])
        state.trails.level[edge], state.trails.deposit[edge] = levels[k], 0
        ends[k], ends[LANES + k] = here, there = _ends(graph, edge)
        if graph.listed:
            mark(state, here, there)
    distance = gather(graph.distance, edges, 0)
    for caste in range(state.rules.castes):
        table = state.castes[caste]
        _reweigh(state, table, ends, log_weights(graph, table, load(levels, 0), distance))


@inline
def _fetch(state: State, edges: NDArray[np.uint32], count: int) -> None:
    """Ask for all that laying these edges will touch, so that the waits for memory overlap."""
    graph, weights = state.graph, state.castes[0].weight
    for k in range(count):
        edge = signed(edges[k])
        prefetch(state.trails.level, edge)
        prefetch(state.trails.deposit, edge)
        prefetch(graph.distance, edge)
        if not graph.listed:
            here, there = _ends(graph, edge)
            prefetch(weights, here * graph.stride + there)
            prefetch(weights, there * graph.stride + here)


@routine
def lay(state: State, base: float, ceiling: float) -> None:
    """Add to each touched edge's trail its deposit times the trail of level `base`."""
    trails, count = state.trails, state.progress.touched
    padded = (count + LANES - 1) // LANES * LANES
    for spare in range(count, padded):  # an edge that stands twice in one vector is laid once
        trails.touched[spare] = trails.touched[count - 1]
    for start in range(0, padded, LAID_AT_ONCE):
        edges, size = shifted(trails.touched, start), min(LAID_AT_ONCE, padded - start)
        if state.graph.cities > _CACHED_CITIES:
            _fetch(state, edges, size)
        for first in range(0, size, LANES):
            added = convert(gather(trails.deposit, edges, first), np.float64)
            old = larger(gather(trails.level, edges, first), state.progress.floor)
            older = old > base
            ratio = exp2(where(older, base - old, old - base))
            total = where(older, 1.0 + added * ratio, ratio + added)
            store(state.scratch.values, first, smaller(larger(old, base) + log2(total), ceiling))
        for first in range(0, size, LANES):
            _set_levels(state, shifted(edges, first), shifted(state.scratch.values, first))
    state.progress.touched = 0


@routine
def lay_given(state: State) -> None:
    """Raise level trails, at the lowest that the user gave, to the others."""
    graph, trails, n = state.graph, state.trails, state.graph.cities
    for here in range(n):
        for there in range(n):
            edge = here * n + there
            if edge == edge_number(graph, here, there) and trails.given[edge] > trails.lowest_given:
                trails.level[edge] = scalar_log2(trails.given[edge]) + state.progress.frame
                trails.touched[state.progress.touched] = edge
                state.progress.touched += 1
    lay(state, -NO_CEILING, NO_CEILING)


@inline
def _near_edge(graph: Graph, heads: NDArray[np.uint32], city: int, slot: int) -> int:
    return edge_number(graph, city, signed(heads[city * graph.width + slot]))


@kernel
def take_deposits(words: NDArray[np.int64], near: NDArray[np.int64], far: NDArray[np.int64]) -> int:
    """Move the deposits out, for other ranks to add to theirs, and return the rows of `far` used.

    Those on heads go to `near`, whose places mean the same on every rank. The few others go to
    `far`, as (edge, amount).
    """
    state = thaw(words, State)
    graph, trails, heads = state.graph, state.trails, state.castes[0].head_city
    for city in range(graph.cities):
        for slot in range(graph.heads):
            edge = _near_edge(graph, heads, city, slot)
            near[city * graph.heads + slot], trails.deposit[edge] = trails.deposit[edge], 0
    rows = 0
    for k in range(state.progress.touched):
        prefetch(trails.deposit, trails.touched[min(k + _SOON, state.progress.touched - 1)])
        edge = signed(trails.touched[k])
        far[rows, 0], far[rows, 1] = edge, trails.deposit[edge]
        rows += trails.deposit[edge] != 0
        trails.deposit[edge] = 0
    state.progress.touched = 0
    return rows


@kernel
def give_deposits(
    words: NDArray[np.int64], near: NDArray[np.int64], far: NDArray[np.int64]
) -> None:
    """Put back the deposits of all ranks."""
    state = thaw(words, State)
    graph, trails, heads = state.graph, state.trails, state.castes[0].head_city
    touched = 0
    for city in range(graph.cities):
        for slot in range(graph.heads):
            amount = near[city * graph.heads + slot]
            if amount != 0:
                edge = _near_edge(graph, heads, city, slot)
                touched = add(trails, touched, edge, amount)
    for row in range(len(far)):
        prefetch(trails.deposit, far[min(row + _SOON, len(far) - 1), 0])
        touched = add(trails, touched, far[row, 0], far[row, 1])
    state.progress.touched = touched
