"""Sets up the local search for an instance: its distances, neighbour lists and buffers."""

import numpy as np

from mpiaco.colony.kernels.search.costs import FORMULAS, Costs
from mpiaco.colony.kernels.search.moves import NEIGHBOUR, Search
from mpiaco.colony.kernels.search.tour import new_tour
from mpiaco.colony.neighbours import neighbour_lists, priced
from mpiaco.problems import Instance

NEIGHBOURS = 8

_ANY = 2**31
METHODS = {"none": (0, 0), "2-opt": (0, 1), "or-opt": (3, 1), "3-opt": (_ANY, 5)}
"""Each method's `Search.carried` and `Search.depth`."""


def prepare_search(
    instance: Instance, method: str, neighbours: int = NEIGHBOURS, *, dense: bool = True
) -> Search:
    """What `kernels.search.moves.improve` needs. It can serve any number of tours, one at a time.

    Unless `dense`, no distance matrix is built. The type is the same for all arguments.
    """
    size, directed = instance.size, not instance.symmetric
    count = min(neighbours, size - 1) if size > 2 else 0
    net, prices = priced(instance)
    lists = np.zeros((size, 1 + directed, count), NEIGHBOUR)
    cities = np.arange(size)[:, None]
    for side in range(1 + directed if count else 0):
        incoming = directed and side == 0
        found = neighbour_lists(net, count, incoming)
        lengths = instance.between(found, cities) if incoming else instance.between(cities, found)
        row = lists[:, side]
        row["city"], row["length"] = found, lengths
        row["net"] = lengths - prices[found, int(incoming)]

    if dense or instance.coordinates is None:
        costs = Costs(0, instance.distances(), directed)
    else:
        costs = Costs(FORMULAS.index(instance.metric), instance.coordinates, directed)
    queue = np.full(size + 2, size + 1, np.uint32)
    queue[size:] = size
    rows = lists.reshape(size * (1 + directed), count)
    return Search(new_tour(size), costs, rows, prices.ravel(), queue, *METHODS[method])
