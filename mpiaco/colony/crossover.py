"""Partition crossover (Möbius et al., 1999; Whitley et al., 2009): the best of two tours."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.search.crossing import adopt
from mpiaco.colony.kernels.search.moves import Search
from mpiaco.colony.neighbours import Cities, among

Tour = NDArray[np.int32]


def cross(search: Search, first: Tour, second: Tour) -> tuple[Tour, float]:
    """A tour of their edges that is no longer than either, and its length."""
    # Parts that cannot be exchanged alone stay as they are, so each tour has a turn as the base.
    child = _improved(search, first, second)
    return min(child, _improved(search, second, child[0]), key=lambda each: each[1])


def _improved(search: Search, base: Tour, donor: Tour) -> tuple[Tour, float]:
    ours, theirs = _neighbours(base), _neighbours(donor)
    if search.costs.directed:
        freed = new = np.flatnonzero(ours != theirs)
    else:
        freed, new = np.flatnonzero(~among(ours, theirs)), np.flatnonzero(~among(theirs, ours))
    # A city loses as many edges as it gains, so its freed ports can take the new edges in order.
    ports, wanted = np.full((2, ours.size), -1)
    ports[new] = freed
    leaving = new[new % 2 == 1]
    origins, destinations = ports[leaving], ports[2 * theirs.ravel()[leaving]]
    wanted[origins], wanted[destinations] = destinations, origins
    child, stack = base.copy(), np.empty(2 * len(new) + 1, np.int64)
    return child, adopt(search.tour, search.costs, child, wanted, stack)


def _neighbours(tour: Tour) -> Cities:
    """The city before each city, and the city after it."""
    found = np.empty((len(tour), 2), np.int64)
    found[tour, 0], found[tour, 1] = np.roll(tour, 1), np.roll(tour, -1)
    return found
