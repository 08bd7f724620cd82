import itertools

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.colony.kernels.search.moves import improve
from mpiaco.colony.search import prepare_search
from mpiaco.problems import Instance
from mpiaco.problems.metrics import METRICS

METHODS = ["2-opt", "or-opt", "3-opt"]
KINDS = ["plane", "duplicates", "symmetric", "directed", "ties", "nearly symmetric", "wide range"]


@numba.njit(_nrt=False)
def improved(search, tour):
    return improve(search, tour)


def random_instance(kind, size, rng):
    if kind == "plane":
        return Instance.from_coordinates(rng.random((size, 2)), metric="EUCLIDEAN")
    if kind == "duplicates":
        return Instance.from_coordinates(0.1 * rng.integers(3, size=(size, 2)), metric="EUCLIDEAN")
    matrix = rng.random((size, size))
    if kind == "symmetric":
        matrix = matrix + matrix.T
    elif kind == "ties":
        matrix = 0.1 * rng.integers(3, size=(size, size))
    elif kind == "nearly symmetric":
        matrix = random_instance("plane", size, rng).distances() + 0.01 * matrix
    elif kind == "wide range":
        matrix = np.where(rng.random((size, size)) < 0.5, 1e17, matrix)
    return Instance.from_matrix(matrix)


def settle(search, tour):
    """Don't-look bits can leave a move behind, so search until a whole pass finds none."""
    length = np.inf
    while (shorter := improved(search, tour)) < length:
        length = shorter
    return length


@settings(deadline=None, max_examples=300, derandomize=True, database=None)
@given(st.sampled_from(KINDS), st.sampled_from(METHODS), st.integers(1, 150), st.integers(0, 2**32))
def test_a_tour_stays_a_tour_of_the_stated_length_and_never_lengthens(kind, method, size, seed):
    rng = np.random.default_rng(seed)
    instance = random_instance(kind, size, rng)
    search = prepare_search(instance, method)
    tour = rng.permutation(size).astype(np.int32)
    for _ in range(2):
        first, before = tour[0], instance.cost(tour)
        length = improved(search, tour)
        assert sorted(tour) == list(range(size))
        assert tour[0] == first
        assert length == pytest.approx(instance.cost(tour), rel=1e-13)
        assert instance.cost(tour) <= before


def neighbourhood(tour, method, directed):
    """Every tour one move away, by slicing."""
    for i, j in itertools.combinations(range(len(tour) + 1), 2):
        if not directed:
            yield tour[:i] + tour[i:j][::-1] + tour[j:]
    for i, j, k in itertools.combinations(range(len(tour)), 3):
        a, b, c = tour[k:] + tour[:i], tour[i:j], tour[j:k]
        if method == "3-opt" or (method == "or-opt" and min(len(a), len(b), len(c)) <= 3):
            yield a + c + b
            if not directed:
                yield from (a + c[::-1] + b, a + c + b[::-1], a + b[::-1] + c[::-1])


@pytest.mark.parametrize(
    ("kind", "method"),
    [
        *itertools.product(["plane", "symmetric"], METHODS),
        ("directed", "or-opt"),
        ("directed", "3-opt"),
    ],
)
def test_with_full_lists_no_move_of_the_neighbourhood_is_left(kind, method):
    rng = np.random.default_rng(1)
    for size in [*range(3, 15), *[14] * 12]:
        instance = random_instance(kind, size, rng)
        tour = rng.permutation(size).astype(np.int32)
        length = settle(prepare_search(instance, method, neighbours=size), tour)
        others = np.array(list(neighbourhood(tour.tolist(), method, not instance.symmetric)))
        lengths = instance.between(others, np.roll(others, -1, axis=1)).sum(axis=1)
        assert lengths.min() >= length - 1e-12


def test_directed_2_opt_prices_the_path_that_it_turns_round():
    angles = np.arange(12) * np.pi / 6
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    matrix = Instance.from_coordinates(circle, metric="EUCLIDEAN").distances().copy()
    crossed = [0, 1, 2, 7, 6, 5, 4, 3, 8, 9, 10, 11]
    matrix[1, 0] = 100
    for toll, expected in [(0.1, list(range(12))), (100, None)]:
        matrix[4, 5] += toll
        instance, tour = Instance.from_matrix(matrix), np.array(crossed, np.int32)
        length = improved(prepare_search(instance, "2-opt"), tour)
        assert length <= instance.cost(crossed)
        assert expected is None or tour.tolist() == expected


def test_stronger_methods_give_shorter_tours():
    rng = np.random.default_rng(2)
    instance = random_instance("plane", 2000, rng)
    start = rng.permutation(2000).astype(np.int32)
    lengths = [improved(prepare_search(instance, m, dense=False), start.copy()) for m in METHODS]
    assert lengths[0] > 1.02 * lengths[1] > 1.03 * lengths[2]


def test_a_result_does_not_depend_on_the_tours_searched_before():
    rng = np.random.default_rng(3)
    instance = random_instance("plane", 300, rng)
    search = prepare_search(instance, "3-opt")
    first, other = (rng.permutation(300).astype(np.int32) for _ in range(2))
    again = first.copy()
    for tour in (first, other, again):
        improved(search, tour)
    assert first.tolist() == again.tolist()


@pytest.mark.parametrize("metric", METRICS)
def test_distances_on_demand_give_what_the_matrix_gives(metric):
    rng = np.random.default_rng(4)
    points = rng.uniform(-80, 80, (60, METRICS[metric].axes))
    if metric == "GREAT_CIRCLE":
        instance = Instance.from_degrees(points[:, :2])
    else:
        instance = Instance.from_coordinates(points, metric=metric)
    tours = np.tile(np.arange(60, dtype=np.int32), (2, 1))
    sparse = improved(prepare_search(instance, "3-opt", dense=False), tours[0])
    assert sparse == improved(prepare_search(instance, "3-opt"), tours[1])
    assert tours[0].tolist() == tours[1].tolist()
