"""Collecting deposits, and laying them on the trails."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.elementary import exp2, exp2_parts, log2
from mpiaco.colony.kernels.state import LAID_AT_ONCE, Graph, State, Trails, Weights, signed
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    convert,
    gather,
    lane,
    larger,
    load,
    mask_bits,
    pointers,
    shifted,
    smaller,
    splat,
    store,
    where,
)
from mpiaco.colony.kernels.weights import (
    TOP,
    edge_number,
    log_weights,
    rescale,
    scaled,
    set_weight,
)
from mpiaco.jit import inline, kernel, routine

NO_CEILING = 1e300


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
            set_weight(graph, table, here, there, weights[k])


@inline
def _set_levels(state: State, edges: NDArray[np.uint32], levels: NDArray[np.float64]) -> None:
    """Give eight edges new levels, and the weights that go with them."""
    graph, ends = state.graph, state.scratch.numbers
    for k in range(LANES):
        edge = signed(edges[k])
        state.trails.level[edge], state.trails.deposit[edge] = levels[k], 0
        here = signed((edge + 0.5) * (1.0 / graph.cities))
        ends[k], ends[LANES + k] = here, edge - here * graph.cities
    distance = gather(graph.distance, edges, 0)
    for caste in range(state.rules.castes):
        table = state.castes[caste]
        _reweigh(state, table, ends, log_weights(graph, table, load(levels, 0), distance))


@routine
def lay(state: State, keep: float, base: float, ceiling: float, wearing: bool) -> None:
    """Turn the deposits into trails and weights.

    A touched edge's trail becomes `keep` times itself, plus its deposit times the trail of level
    `base`. When `wearing`, a deposit counts ants, and each moves the trail towards that of `base`.
    """
    trails, count = state.trails, state.progress.touched
    padded = (count + LANES - 1) // LANES * LANES
    for spare in range(count, padded):  # an edge that stands twice in one vector is laid once
        trails.touched[spare] = trails.touched[count - 1]
    for start in range(0, padded, LAID_AT_ONCE):
        edges, size = shifted(trails.touched, start), min(LAID_AT_ONCE, padded - start)
        for first in range(0, size, LANES):
            kept = splat(keep)
            added = convert(gather(trails.deposit, edges, first), np.float64)
            if wearing:
                if mask_bits(added > 1.0):
                    kept = where(added > 1.0, exp2(added * log2(kept)), kept)
                added = 1.0 - kept
            old = larger(gather(trails.level, edges, first), state.progress.floor)
            older = old > base
            ratio = exp2(where(older, base - old, old - base))
            total = where(older, kept + added * ratio, kept * ratio + added)
            store(state.scratch.values, first, smaller(larger(old, base) + log2(total), ceiling))
        for first in range(0, size, LANES):
            _set_levels(state, shifted(edges, first), shifted(state.scratch.values, first))
    state.progress.touched = 0


@inline
def _near_edge(graph: Graph, heads: NDArray[np.uint32], city: int, slot: int) -> int:
    return edge_number(graph, city, signed(heads[city * graph.width + slot]))


@kernel
def take_deposits(state: State, near: NDArray[np.int64], far: NDArray[np.int64]) -> int:
    """Move the deposits out, for other ranks to add to theirs, and return the rows of `far` used.

    Those on heads go to `near`, whose places mean the same on every rank. The few others go to
    `far`, as (edge, amount).
    """
    graph, trails, heads = pointers((state.graph, state.trails, state.castes[0].head_city))
    for city in range(graph.cities):
        for slot in range(graph.heads):
            edge = _near_edge(graph, heads, city, slot)
            near[city * graph.heads + slot], trails.deposit[edge] = trails.deposit[edge], 0
    rows = 0
    for k in range(state.progress.touched):
        edge = signed(trails.touched[k])
        far[rows, 0], far[rows, 1] = edge, trails.deposit[edge]
        rows += trails.deposit[edge] != 0
        trails.deposit[edge] = 0
    state.progress.touched = 0
    return rows


@kernel
def give_deposits(state: State, near: NDArray[np.int64], far: NDArray[np.int64]) -> None:
    """Put back the deposits of all ranks."""
    graph, trails, heads = pointers((state.graph, state.trails, state.castes[0].head_city))
    touched = 0
    for city in range(graph.cities):
        for slot in range(graph.heads):
            amount = near[city * graph.heads + slot]
            if amount != 0:
                edge = _near_edge(graph, heads, city, slot)
                touched = add(trails, touched, edge, amount)
    for row in range(len(far)):
        touched = add(trails, touched, far[row, 0], far[row, 1])
    state.progress.touched = touched
