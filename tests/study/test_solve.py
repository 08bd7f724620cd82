from pathlib import Path

import pytest

import mpiaco
from mpiaco import InputError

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


@pytest.mark.parametrize("tour", [range(51), range(1, 53), [0] * 52, [range(52)]])
def test_score_refuses_what_is_no_tour(tour):
    with pytest.raises(InputError, match="each city from 0 to 51 once"):
        mpiaco.score("berlin52", tour)
