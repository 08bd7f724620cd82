"""Takes from another tour each independent difference that shortens this one."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.search.costs import Costs, signed
from mpiaco.colony.kernels.search.tour import (
    SEGMENTS,
    Tour,
    arrange,
    commit,
    exchange,
    has_room,
    load,
    store,
    undo,
)
from mpiaco.jit import inline, kernel


@kernel
def adopt(
    tour: Tour,
    costs: Costs,
    cities: NDArray[np.int32],
    wanted: NDArray[np.int64],
    stack: NDArray[np.int64],
) -> float:
    """Improve `cities` in place, and return the length.

    `wanted` has each port's mate in the other tour, or -1 where both have the same edge. It is
    used up. The edges that only one tour has fall into connected parts, and each part is exchanged
    if that leaves a single, shorter tour.
    """
    load(tour, costs, cities)
    for port in range(len(wanted)):
        if wanted[port] < 0:
            continue
        edges = _gather(tour, wanted, stack, port)
        if not has_room(tour, edges) or tour.used[0].segments ** 2 > 2 * len(cities):
            commit(tour)
        if has_room(tour, edges):
            entries, segments = tour.used[0].entries, tour.used[0].segments
            change = exchange(tour, costs, edges)
            if not (arrange(tour) and change < 0.0):
                undo(tour, entries, segments)
    commit(tour)
    return store(tour, cities)


@inline
def _gather(tour: Tour, wanted: NDArray[np.int64], stack: NDArray[np.int64], first: int) -> int:
    """Count the wanted edges in the part of a port, and write to `tour.pairs` those that fit."""
    stack[0], height, edges = first, 1, signed(0)
    while height:
        height -= 1
        port = stack[height]
        other = wanted[port]
        if other < 0:
            continue
        wanted[port] = wanted[other] = -1
        if edges < SEGMENTS:
            tour.pairs[2 * edges], tour.pairs[2 * edges + 1] = port, other
        edges += 1
        for end in (port, other):
            stack[height], stack[height + 1] = end ^ 1, tour.ports[end].mate
            height += 2
    return edges
