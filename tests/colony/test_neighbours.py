"""Neighbour lists, prices and greedy tours, against brute force."""

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree

from mpiaco.colony import ground
from mpiaco.colony.neighbours import Surroundings, greedy_tour, priced
from tests.colony.test_search import random_instance


@pytest.mark.parametrize(
    ("kind", "size", "incoming"),
    [("plane", 30, False), ("plane", 500, False), ("duplicates", 500, False), ("ties", 50, True)],
)
def test_lists_hold_distinct_others_and_the_nearest_among_them(kind, size, incoming):
    instance = random_instance(kind, size, np.random.default_rng(1))
    matrix = (instance.distances().T if incoming else instance.distances()).copy()
    np.fill_diagonal(matrix, np.inf)
    lists = Surroundings(instance, 8, incoming).lists(8)
    assert all(len({city, *row}) == 9 for city, row in enumerate(lists.tolist()))
    assert np.array_equal(np.take_along_axis(matrix, lists[:, :4], 1), np.sort(matrix)[:, :4])


def test_the_nearest_city_in_each_quadrant_is_found():
    instance = random_instance("plane", 500, np.random.default_rng(2))
    around = Surroundings(instance, 8).around
    for city, point in enumerate(instance.coordinates):
        quadrants, lengths = (instance.coordinates > point) @ [1, 2], instance.distances()[city]
        inside = [np.flatnonzero((quadrants == each) & (lengths > 0)) for each in range(4)]
        expected = {each[lengths[each].argmin()] for each in inside if len(each)}
        assert set(around[city]) - {city} == expected


def test_directed_prices_leave_no_negative_edge_and_change_all_tours_alike():
    rng = np.random.default_rng(3)
    instance = random_instance("directed", 40, rng)
    net, prices = priced(instance)
    assert net.matrix.min() > -1e-12
    assert prices.sum() > 0
    for tour in (rng.permutation(40) for _ in range(3)):
        assert net.cost(tour) + prices.sum() == pytest.approx(instance.cost(tour))


def test_the_ascent_raises_the_lower_bound_and_leaves_the_cheapest_tree():
    instance, cities = random_instance("plane", 60, np.random.default_rng(4)), np.arange(60)
    lists = Surroundings(instance, 59).lists(59)
    tour = greedy_tour(instance, lists, instance.between(cities[:, None], lists))
    bounds = []
    for rounds in (0, 60):
        prices, groups = ground._ascend(instance, lists, tour, rounds)
        net = instance.distances() - prices - prices[:, None]
        tree = minimum_spanning_tree(net + 10).toarray()  # scipy takes a zero for no edge
        bounds.append(tree.sum() - 10 * 59 + 2 * prices.sum())
        dearest = net.copy()
        for via in cities:
            dearest = np.minimum(dearest, np.maximum(dearest[:, via, None], dearest[via]))
        expected = np.take_along_axis(dearest, lists, axis=1)
        assert ground._bottlenecks(groups, lists) == pytest.approx(expected)
    assert 1.05 * bounds[0] < bounds[1] < instance.cost(tour)
