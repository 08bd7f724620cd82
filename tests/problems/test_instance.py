import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import Instance, from_record, load_instance, to_record


@pytest.mark.parametrize(("name", "size", "optimum"), [("berlin52", 52, 7542), ("A280", 280, 2579)])
def test_embedded_instances_come_with_an_optimal_tour(name, size, optimum):
    instance = load_instance(name)
    assert (instance.size, instance.optimum) == (size, optimum)
    assert instance.cost(instance.optimal_tour) == optimum


def test_the_optimum_follows_the_data_and_not_the_name():
    points = load_instance("berlin52").coordinates.copy()
    assert Instance.from_coordinates(points, "renamed", "EUC_2D").optimum == 7542
    assert Instance.from_coordinates(points, "berlin52", "CEIL_2D").optimum is None
    points[7, 0] += 1
    edited = Instance.from_coordinates(points, "berlin52", "EUC_2D")
    assert edited.optimum is None
    assert edited.optimal_tour is None


def test_the_fingerprint_is_the_same_in_every_release():
    assert load_instance("berlin52").fingerprint.startswith("db8f3feeab4fe9c3045a70dd1b4965dc")


def test_the_diagonal_and_the_memory_layout_do_not_matter():
    given = np.array([[np.inf, -0.0], [2, -1]], order="F")
    instance = Instance.from_matrix(given)
    assert instance == Instance.from_matrix([[0, 0], [2, 0]])
    assert instance.distances().flags.c_contiguous
    assert not instance.symmetric
    assert given[0, 0] == np.inf


@pytest.mark.parametrize("name", ["berlin52", "matrix"])
@pytest.mark.parametrize(
    "copy", [lambda i: pickle.loads(pickle.dumps(i)), lambda i: from_record(to_record(i))]
)
def test_copies_are_whole_and_read_only(name, copy):
    instance = Instance.from_matrix([[0, 1], [2, 0]]) if name == "matrix" else load_instance(name)
    twin = copy(instance)
    assert twin == instance
    np.testing.assert_equal(to_record(twin), to_record(instance))
    assert not twin.distances().flags.writeable


def test_distances_are_lean_cached_and_not_pickled():
    instance = Instance.from_coordinates(np.random.default_rng(0).random((1500, 2)) * 1e4)
    tracemalloc.start()
    distances = instance.distances()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * distances.nbytes
    assert instance.distances() is distances
    assert len(pickle.dumps(instance)) < 100_000


def test_a_large_instance_has_costs_but_no_matrix():
    line = Instance.from_coordinates(np.column_stack([np.arange(50_000), np.zeros(50_000)]))
    assert line.cost(np.arange(50_000)) == 2 * 49_999
    with pytest.raises(InputError, match=r"20\.0 GB.*20,000 cities"):
        line.distances()


def test_costs_have_a_direction_but_no_start():
    instance = Instance.from_matrix([[0, 0.1, 5], [5, 0, 0.2], [0.3, 5, 0]])
    assert {instance.cost(np.roll([0, 1, 2], k)) for k in range(3)} == {0.6}
    assert instance.cost([2, 1, 0]) == 15
    assert Instance.from_coordinates([[1, 2]], metric="GEO").cost([0]) == 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Instance.from_matrix([[0, 1], [-1, 0]]), "row 2, column 1 is -1"),
        (lambda: Instance.from_matrix([[0, np.nan], [1, 0]]), "row 1, column 2 is nan"),
        (lambda: Instance.from_matrix([[0, -np.inf], [1, 0]]), "is -inf"),
        (lambda: Instance.from_matrix(np.ones((5, 6))), "5x6, not square"),
        (lambda: Instance.from_matrix([[0, 1], [1]]), "regular array"),
        (lambda: Instance.from_matrix(np.ones((0, 0))), "at least one city"),
        (lambda: Instance.from_matrix(np.broadcast_to(1, (10**6, 10**6))), "limit of 20,000"),
        (lambda: Instance.from_coordinates([[0, 0], [1e200, 0]]), "city 2"),
        (lambda: Instance.from_coordinates([[0, 0, 0]]), "n x 2, not 1x3"),
        (lambda: Instance.from_coordinates([[0, 0]], metric="L7"), "unknown metric 'L7'"),
        (lambda: load_instance("berlin53"), "no such file: berlin53.*berlin52 and a280"),
        (lambda: load_instance("berlin52").cost([0] * 52), "city 0 is repeated"),
    ],
)
def test_bad_data_is_refused_by_its_value(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_loading_imports_nothing_heavy():
    code = (
        "import sys, mpiaco.problems, mpiaco.study.samplers;"
        "mpiaco.problems.load_instance('a280').distances();"
        "print({'numba', 'scipy', 'SALib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
