"""Whole runs of the focused colony."""

import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import mpiaco
from mpiaco.colony import focused
from mpiaco.colony.kernels.search.ants import choose
from mpiaco.colony.settings import resolve
from mpiaco.colony.solver import Colony
from mpiaco.problems import Instance, load_instance
from mpiaco.team import Alone
from tests.colony.test_dense import Threads, bits
from tests.colony.test_search import KINDS, METHODS, random_instance


def run(instance, seed=1, team=None, tick=bool, stop_at=None, **options):
    parameters = {"algorithm": "focused", **options}
    return Colony(instance, stop_at).run(parameters, seed, team or Alone(), tick)


def check(instance, outcome):
    assert outcome.cost == instance.cost(outcome.solution) == outcome.improved_to[-1]
    assert (np.diff(outcome.improved_to) < 0).all()
    assert (np.diff(outcome.improved_at, prepend=0) > 0).all()
    assert outcome.improved_at[-1] <= outcome.evaluations


def clusters(count, each, rng):
    centres = rng.uniform(0, 1000, (count, 1, 2))
    return Instance.from_coordinates((centres + rng.random((count, each, 2))).reshape(-1, 2))


@settings(deadline=None, max_examples=150, derandomize=True, database=None)
@given(
    kind=st.sampled_from(KINDS),
    size=st.integers(1, 80),
    seed=st.integers(0, 2**32),
    options=st.fixed_dictionaries(
        {
            "local_search": st.sampled_from(["none", *METHODS]),
            "evaluations": st.integers(1, 900),
            "ants": st.sampled_from([1, 7, 1000]),
            "candidates": st.sampled_from([2, 12, 64]),
            "new_edges": st.sampled_from([1, 4, 50]),
            "heat": st.sampled_from([0, 0.3, 100]),
            "alpha": st.sampled_from([0, 1, 1e6]),
            "beta": st.sampled_from([0, 2.5, 1e6]),
            "rho": st.sampled_from([0, 0.5, 1]),
        }
    ),
)
def test_any_run_gives_a_tour_of_the_stated_length_within_its_budget(kind, size, seed, options):
    instance = random_instance(kind, size, np.random.default_rng(seed))
    outcome = run(instance, seed, **options)
    check(instance, outcome)
    assert outcome.evaluations == (options["evaluations"] if size > 2 else 1)


@pytest.mark.parametrize("kind", ["plane", "directed"])
def test_each_record_is_the_length_of_a_tour_and_a_target_ends_the_run_there(kind):
    instance = random_instance(kind, 120, np.random.default_rng(1))
    options = {"local_search": "or-opt", "evaluations": 3000}
    whole = run(instance, **options)
    assert len(whole.improved_at) > 4
    for at, to in zip(whole.improved_at, whole.improved_to, strict=True):
        stopped = run(instance, stop_at=to, **options)
        assert (stopped.evaluations, stopped.cost) == (at, pytest.approx(to, rel=1e-12))


@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize("missing", [0, 0.5])
@pytest.mark.parametrize(
    "ends",
    [{}, {"open": True}, {"start": 2, "open": True}, {"end": 7}, {"start": 0, "end": 7}],
    ids=str,
)
def test_paths_and_missing_edges_get_the_answer_of_brute_force(symmetric, missing, ends):
    rng, cities = np.random.default_rng(5), np.arange(8)
    routes = np.array(list(itertools.permutations(cities)))
    for _ in range(3):
        matrix = np.where(rng.random((8, 8)) < missing, np.inf, rng.random((8, 8)))
        matrix[cities - 1, cities] = matrix[cities, cities - 1] = 2
        if symmetric:
            matrix = np.triu(matrix) + np.triu(matrix).T
        instance = Instance.from_matrix(matrix).with_ends(**ends)
        allowed = routes[routes[:, 0] == ends["start"]] if "start" in ends else routes
        allowed = allowed[allowed[:, -1] == ends["end"]] if "end" in ends else allowed
        legs = matrix[allowed, np.roll(allowed, -1, axis=1)][:, : 8 - bool(ends)]
        outcome = run(instance, evaluations=400)
        check(instance, outcome)
        assert outcome.cost == pytest.approx(legs.sum(axis=1).min())


@pytest.mark.parametrize("kind", ["plane", "symmetric", "directed"])
@pytest.mark.parametrize("size", [2, 3, 9])
def test_slices_give_the_bits_of_one_process(kind, size):
    instance = random_instance(kind, 70, np.random.default_rng(2))
    options = {"ants": 8, "evaluations": 1003, "local_search": "or-opt"}
    alone, board, barrier = run(instance, **options), [0] * size, threading.Barrier(size)
    assert bits(alone) != bits(run(instance, seed=2, **options))

    def member(rank):
        return run(instance, team=Threads(rank, board, barrier), **options)

    with ThreadPoolExecutor(size) as pool:
        assert all(bits(outcome) == bits(alone) for outcome in pool.map(member, range(size)))


def test_ranks_that_share_a_solve_find_the_route_of_one_process(launch):
    np.savetxt("stops.csv", np.random.default_rng(3).random((500, 2)), delimiter=",")
    alone = mpiaco.solve("stops.csv", evaluations=3500)
    shared = json.loads(launch("solve stops.csv --evaluations 3500 --json", ranks=2).stdout)
    assert Colony(load_instance("stops.csv")).useful_ranks(alone.parameters) >= 2
    assert (shared["best"], shared["solution"]) == (alone.best, alone.solution.tolist())


def test_one_ranks_tick_stops_the_whole_team_with_the_best_so_far():
    instance, board, barrier = load_instance("a280"), [0] * 3, threading.Barrier(3)

    def member(rank):
        team = Threads(rank, board, barrier)
        return run(instance, team=team, tick=lambda: rank == 1, evaluations=10**12)

    with ThreadPoolExecutor(3) as pool:
        for outcome in pool.map(member, range(3)):
            check(instance, outcome)
            assert not outcome.finished


def test_a_budget_of_time_too_short_for_anything_still_gives_a_searched_tour():
    instance = random_instance("plane", 3000, np.random.default_rng(4))
    outcome = run(instance, time=1e-6)
    check(instance, outcome)
    assert outcome.finished
    assert outcome.cost < 1.06 * 0.7124 * 3000**0.5


def test_no_matrix_is_needed():
    instance = random_instance("plane", 20_001, np.random.default_rng(5))
    outcome = run(instance, evaluations=2)
    check(instance, outcome)
    assert outcome.cost < 1.04 * 0.7124 * 20_001**0.5  # Beardwood, Halton and Hammersley's length


@pytest.mark.parametrize("each", [20, 50], ids=["by matrix", "by tree"])
def test_tight_clusters_are_visited_in_the_best_order(each):
    instance = clusters(16, each, np.random.default_rng(6))
    centres = Instance.from_coordinates(instance.coordinates[::each])
    tour = run(instance, evaluations=4000).solution // each
    order = tour[tour != np.roll(tour, 1)]
    assert centres.cost(order) == pytest.approx(run(centres, evaluations=1000).cost)


@pytest.mark.parametrize("name", ["berlin52", "a280"])
def test_the_default_solve_finds_the_optimum(name):
    optimum = load_instance(name).optimum
    assert mpiaco.solve(name, runs=10, target=optimum).costs.tolist() == [optimum] * 10


@numba.njit(_nrt=False)
def chosen(ant, chances, cities):
    for at in range(len(chances)):
        cities[at] = choose(ant, 0, chances[at])


def test_an_ant_chooses_among_the_unvisited_in_proportion_to_their_weights():
    instance = load_instance("berlin52")
    options = resolve({"algorithm": "focused"}, instance)
    ant = focused._allocate(focused.ground_of(instance, 12, 0), options).ant
    rng, cities = np.random.default_rng(7), np.empty(100_000, np.int64)
    ant.weights[0], ant.visited[ant.candidates[0, ::3]] = rng.random(12), 1
    chosen(ant, rng.random(len(cities)), cities)
    left = ant.visited[ant.candidates[0]] == 0
    counts, weights = np.bincount(cities, minlength=52)[ant.candidates[0]], ant.weights[0, left]
    assert stats.chisquare(counts[left], len(cities) * weights / weights.sum()).pvalue > 0.001
    ant.visited[:] = 1
    chosen(ant, np.zeros(1), cities)
    assert cities[0] == -1


@pytest.mark.parametrize("layout", [1, 4, 6])
def test_a_route_is_found_where_each_city_has_few_edges(layout):
    matrix = random_instance("plane", 300, np.random.default_rng(layout)).distances()
    near = matrix <= np.sort(matrix)[:, 6, None]
    instance = Instance.from_matrix(np.where(near | near.T, matrix, np.inf))
    for seed in range(5):
        check(instance, run(instance, seed, stop_at=50))
