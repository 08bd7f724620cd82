"""The 2-exchange neighbourhood of an assignment, kept up to date in O(1) for each pair.

After a move, the change of each pair that it did not touch shifts by one product for each layer
(Taillard, 1991). Taillard recomputes the other pairs in O(n) each. Here they are four look-ups in
`rent`, to which a move adds one outer product for each layer.
"""

import numpy as np

from mpiaco.colony.kernels.qap.state import NEVER, Matrices, Search
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    gather,
    lane_min,
    lane_numbers,
    load,
    shifted,
    smaller,
    splat,
    store,
    take,
    where,
)
from mpiaco.jit import inline, routine


@routine
def cost_of(m: Matrices, place: np.ndarray) -> float:
    n, total = m.items, 0.0
    for i in range(n):
        flow, distance = shifted(m.plain_flow, i * n), shifted(m.plain_distance, place[i] * n)
        row = 0.0
        for j in range(n):
            row += flow[j] * distance[place[j]]
        total += row
    return total


@routine
def forget(m: Matrices, s: Search) -> None:
    """Take every item out of `rent`."""
    for cell in range(m.items * m.width):
        s.rent[cell] = 0
    for item in range(m.items):
        s.counted[item] = m.items


@routine
def _shift_rent(
    m: Matrices, s: Search, item: int, other: int, old: np.int64, new: np.int64
) -> None:
    """Move `item` from the place `old` to `new`, and `other`, unless negative, the opposite way."""
    n, width = m.items, m.width
    for layer in range(m.layers):
        flow = shifted(m.flow, layer * n * width)
        distance = shifted(m.distance, layer * (n + 1) * width)
        by_flow, by_place = shifted(s.by_flow, layer * width), shifted(s.by_place, layer * width)
        for k in range(0, width, LANES):
            flows = load(flow, item * width + k)
            store(by_flow, k, flows if other < 0 else flows - load(flow, other * width + k))
            store(by_place, k, load(distance, new * width + k) - load(distance, old * width + k))
        k = 0
        while k + 2 * LANES <= width:
            left, right = load(by_place, k), load(by_place, k + LANES)
            for i in range(n):
                at, factor = i * width + k, splat(by_flow[i])
                store(s.rent, at, load(s.rent, at) + left * factor)
                store(s.rent, at + LANES, load(s.rent, at + LANES) + right * factor)
            k += 2 * LANES
        if k < width:
            left = load(by_place, k)
            for i in range(n):
                store(s.rent, i * width + k, load(s.rent, i * width + k) + left * by_flow[i])


@routine
def count_next(m: Matrices, s: Search) -> bool:
    """Bring `rent` one item nearer to `place`, or return False if it is there."""
    for item in range(m.items):
        if s.counted[item] != s.place[item]:
            _shift_rent(m, s, item, -1, np.int64(s.counted[item]), np.int64(s.place[item]))
            s.counted[item] = s.place[item]
            return True
    return False


@inline
def _weigh(m: Matrices, s: Search, i: int, j: int) -> Vector:
    """Compute the entries of item i with the eight from j. It returns all eight tabu times."""
    row, here = i * m.width, s.counted[i]
    between = gather(shifted(m.distance_between, here * m.width), s.counted, j)
    moved = gather(shifted(s.rent, row), s.counted, j) + gather(shifted(s.rent, here), m.rows, j)
    change = moved - s.paid[i] - load(s.paid, j) + load(m.flow_between, row + j) * between
    for layer in range(0, m.layers * m.width, m.width):  # what `best_pair` will take off
        flows = s.by_flow[layer + i] - load(s.by_flow, layer + j)
        change += flows * (s.by_item[layer + i] - load(s.by_item, layer + j))
    store(s.change, row + j, change)
    tabu = smaller(
        gather(shifted(s.barred, row), s.counted, j), gather(shifted(s.barred, here), m.rows, j)
    )
    others = lane_numbers() + j
    store(s.tabu, row + j, where((others > i) & (others < m.items), tabu, NEVER))
    return tabu


@inline
def _note_paid(m: Matrices, s: Search) -> None:
    for j in range(0, m.width, LANES):
        store(s.paid, j, take(s.rent, load(m.rows, j) + load(s.counted, j)))


@routine
def weigh_all(m: Matrices, s: Search) -> None:
    """Fill the tables for a new search."""
    for cell in range(m.items * m.width):
        s.barred[cell] = 0
    for cell in range(m.layers * m.width):
        s.by_flow[cell] = s.by_item[cell] = 0
    _note_paid(m, s)
    for i in range(m.items):
        for j in range(i - i % LANES, m.width, LANES):
            _weigh(m, s, i, j)


@routine
def exchange(m: Matrices, s: Search, first: int, second: int) -> None:
    """Make a move. `best_pair` must follow, to finish the update of `change`."""
    width = m.width
    here, there = np.int64(s.place[first]), np.int64(s.place[second])
    _shift_rent(m, s, first, second, here, there)
    s.place[first] = s.counted[first] = there
    s.place[second] = s.counted[second] = here
    _note_paid(m, s)
    for layer in range(0, m.layers * width, width):
        for j in range(0, width, LANES):
            store(s.by_item, layer + j, gather(shifted(s.by_place, layer), s.counted, j))
    for i in (first, second):
        for j in range(0, width, LANES):
            store(s.row_tabu, j, _weigh(m, s, i, j))
        for j in range(i):
            s.change[j * width + i], s.tabu[j * width + i] = s.change[i * width + j], s.row_tabu[j]


@inline
def _scan(m: Matrices, s: Search, move: int, record: float, both: bool) -> int:
    n, width = m.items, m.width
    nothing = load(s.paid, 0) * 0 + m.infinity
    least, pairs = nothing, splat(np.int32(-LANES))
    for j in range(0, width, LANES):
        flows, items = load(s.by_flow, j), load(s.by_item, j)
        back_flows, back_items = load(s.by_flow, width + j), load(s.by_item, width + j)
        for i in range(min(j + LANES, n) - 1):
            at = i * width + j
            change = load(s.change, at) - (flows - s.by_flow[i]) * (items - s.by_item[i])
            if both:
                change -= (back_flows - s.by_flow[width + i]) * (back_items - s.by_item[width + i])
            store(s.change, at, change)
            tabu = load(s.tabu, at)
            change = where((tabu <= move) | ((change < record) & (tabu < NEVER)), change, nothing)
            pairs = where(change < least, at, pairs)
            least = smaller(least, change)
    return _least_pair(least, pairs)


@inline
def _least_pair(least: Vector, pairs: Vector) -> int:
    return int(lane_min(where(least == lane_min(least), pairs + lane_numbers(), NEVER)))


@routine
def best_pair(m: Matrices, s: Search, move: int, record: float) -> int:
    """Where in `change` the best move is that is not tabu or is below `record`. None is < 0."""
    record = max(record, -m.infinity)
    if m.layers == 2:
        return _scan(m, s, move, record, True)
    return _scan(m, s, move, record, False)
