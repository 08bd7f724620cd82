"""Defaults, the choice of an algorithm, and every algorithm through the study commands."""

import json

import numpy as np
import pytest

from mpiaco.colony.algorithms import ALGORITHMS
from mpiaco.colony.settings import default_space, resolve, strongest
from mpiaco.colony.solver import Colony
from mpiaco.errors import InputError
from mpiaco.problems import Instance, load_instance
from mpiaco.team import Alone
from tests.colony.test_search import random_instance


@pytest.mark.parametrize(
    ("given", "algorithm", "search"),
    [
        ({}, "focused", "3-opt"),
        ({"time": 1, "beta": 2}, "focused", "3-opt"),
        ({"local_search": "none"}, "mmas", "none"),
        ({"candidates": 0}, "mmas", "3-opt"),
        ({"q0": 0.5}, "acs", "3-opt"),
        ({"algorithm": "as"}, "as", "none"),
    ],
)
def test_solve_takes_the_strongest_algorithm_that_has_the_options(given, algorithm, search):
    instance = load_instance("berlin52")
    chosen = resolve(strongest(instance, given), instance)
    assert (chosen.algorithm, chosen.local_search) == (algorithm, search)
    assert given.items() <= chosen.as_parameters().items()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_unit_of_a_users_distances_does_not_matter(algorithm):
    matrix = random_instance("plane", 60, np.random.default_rng(1)).distances()
    parameters = {"algorithm": algorithm, "ants": 10, "iterations": 20}
    tours = [
        Colony(Instance.from_matrix(matrix * unit)).run(parameters, 1, Alone(), bool).solution
        for unit in (1, 2.0**20, 2.0**-20)
    ]
    assert tours[0].tolist() == tours[1].tolist() == tours[2].tolist()


def test_tsplib_keeps_the_papers_q():
    assert resolve({"algorithm": "as"}, load_instance("a280")).q == 1000


@pytest.mark.parametrize("algorithm", [name for name in ALGORITHMS if name != "focused"])
def test_too_many_cities_for_a_matrix_are_refused_with_the_cure(algorithm):
    colony = Colony(random_instance("plane", 100_000, np.random.default_rng(2)))
    with pytest.raises(InputError, match=r"needs [\d.]+ GB.*--algorithm focused"):
        colony.check({"algorithm": algorithm})
    colony.check({"algorithm": "focused"})


@pytest.mark.parametrize("kind", ["symmetric", "directed"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_works_in_every_study_command(algorithm, kind, cli):
    matrix = random_instance(kind, 9, np.random.default_rng(3)).distances()
    np.savetxt("costs.csv", matrix, delimiter=",")

    def answer(line):
        done = cli(f"{line} --json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    options = f"costs.csv --algorithm {algorithm} --evaluations 30"
    best = answer("solve costs.csv --evaluations 300")["best"]
    explored = answer(f"explore {options} --sampler random --samples 3 --runs 2")["tuples"]
    for name, (low, high) in default_space(algorithm).items():
        assert all(low <= each["parameters"][name] <= high for each in explored)
    assert {each["parameters"]["algorithm"] for each in explored} == {algorithm}
    exploited = answer("exploit costs.csv --top 1 --runs 5")["tuples"]
    assert min(exploited[0]["costs"]) >= best - 1e-12
    assert answer("evaluate costs.csv --bootstrap 20")["winner"] == exploited[0]["index"]
    answer(f"compare costs.csv -c {algorithm} -c 'as ants=3' --evaluations 30 --runs 3")
    answer(f"tune {options} --budget 40 --study tuned.h5")
    recommended = answer("recommend costs.csv --study tuned.h5")["parameters"]
    assert recommended["algorithm"] == algorithm
