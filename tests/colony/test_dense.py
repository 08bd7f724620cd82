"""Whole runs of the dense algorithms: their trails, records, budgets and slices."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mpiaco.colony import dense
from mpiaco.colony.goal import KnownTours
from mpiaco.colony.solver import Colony
from mpiaco.problems import Instance, load_instance
from mpiaco.team import Alone
from tests.colony.plain import run_beside, scattered

DENSE = ["as", "eas", "ras", "mmas", "acs", "double"]


def run(instance, parameters, seed=1, team=None, **goal):
    return Colony(instance, **goal).run(parameters, seed, team or Alone(), bool)


def bits(outcome):
    return [np.asarray(value).tobytes() for value in outcome._replace(seconds=0)]


def with_trails(instance):
    trails = np.random.default_rng(0).uniform(0.001, 0.02, (instance.size,) * 2)
    return instance.with_trails(trails + trails.T if instance.symmetric else trails)


@pytest.mark.parametrize("algorithm", ["as", "eas", "ras", "mmas", "double"])
@pytest.mark.parametrize("candidates", [0, 6])
@pytest.mark.parametrize(
    "instance", [scattered(25), scattered(25, False), with_trails(scattered(25))]
)
def test_trails_follow_the_deposit_rule(algorithm, candidates, instance):
    parameters = {"algorithm": algorithm, "candidates": candidates, "rho": 0.2, "ants": 11}
    if algorithm == "mmas" and instance.trails is not None:
        parameters["q"] = 100
    colony, plain, _ = run_beside(instance, {**parameters, "iterations": 60})
    edges = ~np.eye(instance.size, dtype=bool)
    assert colony.trails()[edges] == pytest.approx(np.exp(plain.log_trail)[edges], rel=1e-8)


def test_acs_starts_from_the_given_trails():
    instance = with_trails(scattered(12))
    parameters = {"algorithm": "acs", "rho": 0, "xi": 0, "iterations": 2, "candidates": 4}
    edges = ~np.eye(12, dtype=bool)
    assert Colony(instance).final_trails(parameters, 1)[edges] == pytest.approx(
        instance.trails[edges]
    )


def test_mmas_starts_afresh_once_it_has_stalled():
    parameters = {"algorithm": "mmas", "rho": 0.3, "candidates": 8}
    spreads = [
        np.ptp(Colony(scattered(15)).final_trails({**parameters, "iterations": count}, 1))
        for count in (299, 300)
    ]
    assert spreads[0] > 0 == spreads[1]


@pytest.mark.parametrize("algorithm", DENSE)
@pytest.mark.parametrize("search", ["none", "3-opt"])
@pytest.mark.parametrize(
    "instance",
    [
        *(scattered(n) for n in (2, 3, 4, 8, 9, 70)),
        scattered(17, symmetric=False),
        Instance.from_matrix(np.zeros((10, 10))),
        Instance.from_matrix(np.logspace(-100, 100, 144).reshape(12, 12) * (1 - np.eye(12))),
    ],
)
def test_a_run_records_a_true_tour_and_its_improvements(algorithm, search, instance):
    parameters = {"algorithm": algorithm, "local_search": search, "ants": 7, "evaluations": 100}
    outcome = run(instance, parameters)
    assert sorted(outcome.solution) == list(range(instance.size))
    assert outcome.cost == pytest.approx(instance.cost(outcome.solution), rel=1e-12)
    assert outcome.evaluations == 100 >= outcome.improved_at[-1]
    assert outcome.improved_to[-1] == outcome.cost
    assert (np.diff(outcome.improved_to) < 0).all() and (np.diff(outcome.improved_at) > 0).all()


@pytest.mark.parametrize("algorithm", DENSE)
def test_local_search_shortens_the_tours_of_every_algorithm(algorithm):
    instance, parameters = load_instance("a280"), {"algorithm": algorithm, "evaluations": 30}
    searched = run(instance, {**parameters, "local_search": "or-opt"})
    assert searched.cost < 1.08 * instance.optimum < run(instance, parameters).cost


def test_a_run_ends_with_the_iteration_that_meets_its_target():
    outcome = run(load_instance("berlin52"), {"iterations": 1000}, stop_at=8000)
    assert outcome.cost <= 8000 < outcome.improved_to[-2]
    assert outcome.evaluations == outcome.improved_at[-1]


def test_a_tick_ends_a_run_with_its_best_so_far():
    instance = load_instance("a280")
    outcome = Colony(instance).run({"iterations": 10**9}, 1, Alone(), lambda: True)
    assert not outcome.finished and outcome.cost == instance.cost(outcome.solution)


@pytest.mark.parametrize("algorithm", DENSE)
def test_neither_pauses_nor_earlier_runs_change_a_result(algorithm, monkeypatch):
    colony, parameters = Colony(scattered(70)), {"algorithm": algorithm, "iterations": 30}
    fresh = colony.run(parameters, 1, Alone(), bool)
    assert bits(colony.run({**parameters, "beta": 9}, 2, Alone(), bool)) != bits(fresh)
    monkeypatch.setattr(dense, "_PAUSE", 1e-9)
    assert not colony.run(parameters, 3, Alone(), lambda: True).finished
    assert bits(colony.run(parameters, 1, Alone(), bool)) == bits(fresh)


class Threads:
    """One member of a team of threads."""

    def __init__(self, rank, board, barrier):
        self.rank, self.size, self._board, self._barrier = rank, len(board), board, barrier

    def _everyone(self, value):
        self._board[self.rank] = value
        self._barrier.wait(60)
        values = list(self._board)
        self._barrier.wait(60)
        return values

    def add(self, values):
        values[:] = sum(self._everyone(values.copy()))

    def least(self, value, index):
        return min(self._everyone((value, index)))

    def join(self, rows):
        return np.concatenate(self._everyone(rows.copy()))

    def share(self, values, root):
        values[:] = self._everyone(values.copy())[root]


@pytest.mark.parametrize("algorithm", DENSE)
@pytest.mark.parametrize(
    "options", [{"candidates": 0}, {"candidates": 5}, {"local_search": "2-opt"}], ids=str
)
@pytest.mark.parametrize("size", [2, 3, 7])
def test_slices_give_the_bits_of_one_process(algorithm, options, size):
    instance = load_instance("berlin52")
    known = KnownTours.of(instance, [instance.optimal_tour], 8200)
    parameters = {"algorithm": algorithm, "ants": 6, "evaluations": 70, **options}
    alone, board, barrier = (
        run(instance, parameters, known=known),
        [0] * size,
        threading.Barrier(size),
    )

    def member(rank):
        return run(instance, parameters, team=Threads(rank, board, barrier), known=known)

    with ThreadPoolExecutor(size) as pool:
        assert all(bits(outcome) == bits(alone) for outcome in pool.map(member, range(size)))
