"""Sets up the local search for an instance: its distances, neighbour lists and buffers."""

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.colony.kernels.search.costs import FORMULAS, Costs
from mpiaco.colony.kernels.search.moves import NEIGHBOUR, Search
from mpiaco.colony.kernels.search.tour import new_tour
from mpiaco.colony.neighbours import Cities, Surroundings, priced
from mpiaco.problems import Instance

NEIGHBOURS = 8

_ANY = 2**31
METHODS = {"none": (0, 0), "2-opt": (0, 1), "or-opt": (3, 1), "3-opt": (_ANY, 10)}
"""Each method's `Search.carried` and `Search.depth`."""


def prepare_search(
    instance: Instance, method: str, neighbours: int = NEIGHBOURS, *, dense: bool = True
) -> Search:
    """What `kernels.search.moves.improve` needs. It can serve any number of tours, one at a time.

    Unless `dense`, no distance matrix is built. The type is the same for all arguments.
    """
    net, prices = priced(instance)
    count = min(neighbours, instance.size - 1)
    sides = [False] if instance.symmetric else [True, False]
    if instance.size < 3:
        lists = [np.zeros((instance.size, 0), np.int64) for _ in sides]
    else:
        lists = [Surroundings(net, count, incoming).lists(count) for incoming in sides]
    return search_over(instance, lists, prices, method, dense)


def search_over(
    instance: Instance, lists: list[Cities], prices: Floats, method: str, dense: bool
) -> Search:
    """A search over a list for each city or, under directed costs, an incoming and an outgoing.

    A city in its own list is an empty place.
    """
    size, directed = instance.size, not instance.symmetric
    rows = np.zeros((size, len(lists), lists[0].shape[1]), NEIGHBOUR)
    cities = np.arange(size)[:, None]
    for side, found in enumerate(lists):
        incoming = directed and side == 0
        lengths = instance.between(found, cities) if incoming else instance.between(cities, found)
        net = np.where(found == cities, np.inf, lengths - prices[found, int(incoming)])
        order = net.argsort(kind="stable")
        for field, values in (("city", found), ("length", lengths), ("net", net)):
            rows[field][:, side] = np.take_along_axis(values, order, axis=1)

    if dense or instance.coordinates is None:
        costs = Costs(0, instance.distances(), directed)
    else:
        costs = Costs(FORMULAS.index(instance.metric), instance.coordinates, directed)
    queue = np.full(size + 2, size + 1, np.uint32)
    queue[size:] = size
    neighbours = rows.reshape(size * len(lists), rows.shape[2])
    return Search(new_tour(size), costs, neighbours, prices.ravel(), queue, *METHODS[method])
