"""Changes to the order in which a tour visits its clusters.

An ant's new edges are near each other, so a walk can hardly mend the long edges between clusters.
A leap cuts three or four of them, and rejoins the paths in another order, turning none round.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.random import below, draw
from mpiaco.colony.kernels.search.costs import Costs, distance, signed
from mpiaco.colony.kernels.search.tour import Tour, exchange
from mpiaco.jit import inline, routine

_FEWEST_CUTS = 3
_MOST_DRAWN = 256


class Leaps(NamedTuple):
    reach: NDArray[np.float64]
    """An edge is long if it is beyond the reach of either of its cities."""
    slots: NDArray[np.uint32]
    """The first `listed[0]` are the slots of the source that a long edge leaves."""
    listed: NDArray[np.int64]
    cuts: NDArray[np.uint32]
    """Scratch for one leap: the slots chosen, in order."""


def new_leaps(reach: NDArray[np.float64]) -> Leaps:
    slots, cuts = np.zeros(len(reach), np.uint32), np.zeros(_FEWEST_CUTS + 1, np.uint32)
    return Leaps(reach, slots, np.zeros(1, np.int64), cuts)


@inline
def list_long_edges(leaps: Leaps, tour: Tour) -> None:
    count = np.uint64(0)
    for slot in range(len(tour.slots)):
        end = tour.ports[tour.order[slot]]
        reach = min(leaps.reach[tour.order[slot] >> 1], leaps.reach[end.mate >> 1])
        leaps.slots[count] = slot
        count += np.uint64(end.length > reach)
    leaps.listed[0] = count


@inline
def will_leap(leaps: Leaps, bits: np.uint64) -> bool:
    """One ant in eight does, and fewer in a large tour, where a leap takes long to mend."""
    ants = 8 + len(leaps.slots) // 1000
    return leaps.listed[0] >= _FEWEST_CUTS and below(bits, ants) == np.uint64(0)


@routine
def leap(leaps: Leaps, tour: Tour, costs: Costs, key: np.uint64) -> float:
    """Leap from the source, and return the change in length. `arrange` must follow."""
    cuts, bits = leaps.cuts, draw(key, 0)
    first = signed(leaps.slots[below(bits, leaps.listed[0])])
    wanted = _FEWEST_CUTS + (signed(bits) & 1)
    # The nearest of a quarter of the long edges is about the fourth nearest of all, and so on.
    drawn = min(1 + (leaps.listed[0] >> 2 >> (signed(bits) >> 1 & 3)), _MOST_DRAWN)
    cuts[0], found = first, 1
    for attempt in range(1, 1 + 3 * wanted):
        slot = _nearest_drawn(leaps, tour, costs, first, drawn, draw(key, attempt))
        at = 0
        while at < found and cuts[at] < slot:
            at += 1
        if at == found or cuts[at] != slot:
            for later in range(found, at, -1):
                cuts[later] = cuts[later - 1]
            cuts[at] = slot
            found += 1
        if found == wanted:
            break
    if found < _FEWEST_CUTS:
        return 0.0
    for at in range(found):
        tour.pairs[2 * at] = tour.order[cuts[at]]
        tour.pairs[2 * at + 1] = tour.ports[tour.order[cuts[(at + found - 2) % found]]].mate
    return exchange(tour, costs, found)


@inline
def _nearest_drawn(
    leaps: Leaps, tour: Tour, costs: Costs, first: int, drawn: int, key: np.uint64
) -> int:
    """Of so many long edges drawn at random, the one that passes nearest to the slot `first`."""
    city, best, least = signed(tour.order[first]) >> 1, first, np.inf
    for at in range(drawn):
        slot = signed(leaps.slots[below(draw(key, at), leaps.listed[0])])
        if slot != first:
            port = signed(tour.order[slot])
            away = distance(costs, city, port >> 1) - tour.ports[port].length / 2
            if away < least:
                best, least = slot, away
    return best
