from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco import InputError
from mpiaco.colony.algorithms import ALGORITHMS

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SHORT = {"algorithm": "as", "ants": 20, "iterations": 10}


def test_the_best_of_the_runs_is_a_tour_of_the_stated_length():
    result = mpiaco.solve(runs=4, output="out/best.tour", **SHORT)
    assert len(set(result.costs)) > 1 and result.best == min(result.costs)
    assert result.evaluations == 4 * 20 * 10
    assert mpiaco.score("berlin52", result.solution).cost == result.best
    assert mpiaco.score("berlin52", "out/best.tour").gap == (result.best - 7542) / 7542
    assert [path.name for path in Path().iterdir()] == ["out"]


def test_a_target_ends_a_run():
    result = mpiaco.solve(target=9000, **SHORT | {"iterations": 500})
    assert result.best <= 9000 and result.evaluations < 20 * 100


def test_a_study_stores_and_extends_the_same_runs():
    mpiaco.solve(study="s.h5", runs=2, **SHORT)
    stored, plain = mpiaco.solve(study="s.h5", runs=4, **SHORT), mpiaco.solve(runs=4, **SHORT)
    assert stored.costs.tolist() == plain.costs.tolist()
    assert mpiaco.solve(study="s.h5", runs=4, **SHORT).search_seconds == 0
    with pytest.raises(InputError, match="target was not set"):
        mpiaco.solve(study="s.h5", target=9000, **SHORT)


def test_the_seed_decides_the_runs():
    first, again, other = (mpiaco.solve(seed=seed, runs=3, **SHORT).costs for seed in (0, 0, 1))
    assert first.tolist() == again.tolist() != other.tolist()


def test_score_takes_the_cities_in_order_by_default():
    assert mpiaco.score().cost == 22205


@pytest.mark.parametrize(
    ("tour", "cause"),
    [
        (range(51), "has 51 cities"),
        (range(1, 53), "52 is not one of 0 to 51"),
        ([0] * 52, "0 is repeated"),
        ([range(52)], "has 1x52 cities"),
    ],
)
def test_score_refuses_what_is_no_tour(tour, cause):
    with pytest.raises(InputError, match=cause):
        mpiaco.score("berlin52", tour)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("ends", [{}, {"start": 3, "open": True}], ids=["tour", "path"])
def test_the_unit_does_not_matter(algorithm, ends):
    points = np.random.default_rng(2).random((40, 2))
    budget = {"algorithm": algorithm, "iterations": 12, "runs": 3, **ends}
    plain = mpiaco.solve(points, **budget)
    for unit in 1e-9, 1.609344, 1e12:
        scaled = mpiaco.solve(points * unit, **budget)
        assert scaled.costs / unit == pytest.approx(plain.costs, rel=1e-12)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_algorithm_uses_a_missing_edge(algorithm):
    rng = np.random.default_rng(4)
    matrix = np.where(rng.random((12, 12)) < 0.5, np.inf, rng.random((12, 12)))
    result = mpiaco.solve(matrix, start=2, end=5, algorithm=algorithm, iterations=100, runs=3)
    route = result.solution
    assert (route[0], route[-1], sorted(route)) == (2, 5, list(range(12)))
    assert matrix[route[:-1], route[1:]].sum() == pytest.approx(result.best)


def test_a_run_that_finds_no_route_has_no_cost():
    ring = np.where(np.roll(np.eye(5), 1, axis=1), 1.0, np.inf)
    blind = {"algorithm": "as", "beta": 0, "ants": 8, "iterations": 1}
    assert set(mpiaco.solve(ring, runs=30, **blind).as_json()["costs"]) == {5, None}


def test_the_replay_is_of_the_best_run():
    result = mpiaco.solve(runs=3, target=9000, iteration_bests=5, **SHORT)
    assert result.iteration_bests.shape[1] == 5
    assert result.iteration_bests.min() == result.best
