"""Ends and missing edges, against every permutation of small instances."""

import itertools
import math

import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import Instance, cycles
from mpiaco.runs import Outcome

ENDS = [
    {},
    {"start": 1},
    {"open": True},
    {"start": 1, "open": True},
    {"end": 0},
    {"start": 1, "end": 0},
]


def random_instances(count, sizes, holes):
    rng = np.random.default_rng(5)
    for _ in range(count):
        size = rng.choice(sizes)
        matrix = rng.integers(0, 30, (size, size)).astype(float)
        matrix[rng.random(matrix.shape) < rng.choice(holes)] = np.inf
        symmetric = np.triu(matrix) + np.triu(matrix, 1).T
        yield Instance.from_matrix(symmetric if rng.random() < 0.5 else matrix)


def brute_force(instance, start=None, end=None, open=False):
    routes = np.array(list(itertools.permutations(range(instance.size))))
    for wanted, position in (start, 0), (end, -1):
        routes = routes if wanted is None else routes[routes[:, position] == wanted]
    legs = instance.distances()[routes, np.roll(routes, -1, axis=1)]
    return legs[:, : -1 if open or end is not None else None].sum(axis=1).min()


def outcomes(cycle):
    """Every closed tour's length, and the outcome that it stands for."""
    for rest in itertools.permutations(range(1, cycle.instance.size)):
        tour = np.array([0, *rest], np.int32)
        length = cycle.instance.cost(tour)
        trace = np.array([1, 2]), np.array([length + 1, length])
        yield length, cycle.outcome(Outcome(length, tour, *trace, 2, 0.0))


@pytest.mark.parametrize("ends", ENDS, ids=str)
def test_the_shortest_closed_tour_stands_for_the_best_route(ends):
    routed = 0
    for plain in random_instances(40, [2, 3, 4], [0, 0.2, 0.4]):
        best, instance = brute_force(plain, **ends), plain.with_ends(**ends)
        if best == math.inf:
            continue
        routed += 1
        every = list(outcomes(instance.cycle))
        assert min(every, key=lambda pair: pair[0])[1].cost == best
        for length, outcome in every:
            if length <= instance.cycle.target(best + 5):
                assert outcome.cost <= best + 5
            if outcome.cost == math.inf:
                assert not instance.complete
                assert len(outcome.solution) == len(outcome.improved_to) == 0
            else:
                assert instance.cost(outcome.solution) == outcome.cost == outcome.improved_to[-1]
                assert (np.diff(outcome.improved_to) < 0).all()
                back = instance.cycle.tour(outcome.solution)
                assert instance.cycle.instance.cost(back) <= instance.cycle.target(outcome.cost)
    assert routed >= 20


@pytest.mark.parametrize("ends", ENDS, ids=str)
def test_only_impossible_instances_are_refused_and_most_of_those(ends):
    impossible = refused = 0
    for plain in random_instances(200, [2, 3, 4, 5, 6], [0.3, 0.5, 0.6]):
        best = brute_force(plain, **ends)
        impossible += best == math.inf
        try:
            plain.with_ends(**ends).cycle  # noqa: B018
        except InputError:
            refused += 1
            assert best == math.inf
    assert refused >= 0.9 * impossible > 20


def graph(text):
    """From edges such as "AB" (both ways) and "A>B"."""
    names = sorted(set(text) - set(" >"))
    matrix = np.full((len(names), len(names)), np.inf)
    for edge in text.split():
        a, b = names.index(edge[0]), names.index(edge[-1])
        matrix[a, b] = 1
        matrix[b, a] = matrix[b, a] if ">" in edge else 1
    return Instance.from_matrix(matrix).with_names(names)


@pytest.mark.parametrize(
    ("edges", "ends", "cause"),
    [
        ("AB BC CA DE", {}, "no tour exists.*D, E are unreachable"),
        ("AB BC CA D>A D>B", {}, "no route leads to D"),
        ("AB BC CA A>D B>D", {}, "no route leads on from D"),
        ("AB BC CA CD", {}, "D is a dead end"),
        ("AB BC CA CD DE EC", {}, "passes C twice"),
        ("AX AY BX BY CX CY", {}, "A, B, C lead only to X, Y"),
        ("AB BC CA CD", {"start": "A", "end": "B"}, "no path exists.*D is a dead end"),
        ("AB AC AD", {"open": True}, "no path exists"),
    ],
)
def test_the_cause_is_named(edges, ends, cause):
    with pytest.raises(InputError, match=cause):
        graph(edges).with_ends(**ends).cycle  # noqa: B018


def test_a_route_that_is_not_allowed_has_no_cost():
    path = graph("AB BC CD").with_ends("A", open=True)
    assert path.cost([0, 1, 2, 3]) == 3
    with pytest.raises(InputError, match="from B to D, where there is no edge"):
        path.cost([0, 1, 3, 2])
    with pytest.raises(InputError, match="must start at A, not at D"):
        path.cost([3, 2, 1, 0])


@pytest.mark.parametrize("ends", ENDS[2:], ids=str)
def test_a_long_path_is_cut_from_a_tour_without_a_matrix(ends):
    size = cycles.MAX_GATED_POINTS + 1
    angles = np.arange(size) * 2 * np.pi / size
    instance = Instance.from_coordinates(np.c_[np.cos(angles), np.sin(angles)]).with_ends(**ends)
    assert instance.cycle.instance.matrix is None
    route = instance.cycle.route(np.roll(np.arange(size, dtype=np.int32), 77))
    assert instance.cost(route) == pytest.approx((size - 1) * instance.between(0, 1))
