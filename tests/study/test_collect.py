"""The tours that the hazard knows, checked against every tour of small instances."""

import itertools
from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco import InputError, Instance, load_instance
from mpiaco.problems.tours import read_tour, write_tour
from mpiaco.study import proof
from mpiaco.study.collect import collect
from mpiaco.study.eee import eee
from mpiaco.study.known import Target

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ONE = {"tuples": {0: {"ants": 8, "iterations": 3}}, "runs": 10, "confirm_runs": 10}


def small(kind, seed):
    random = np.random.default_rng(seed)
    if kind == "real":
        return Instance.from_coordinates(random.random((8, 2)) * 1e-3)
    if kind == "duplicates":
        return Instance.from_coordinates(random.random((6, 2))[[0, 1, 2, 3, 4, 5, 2, 4]])
    if kind == "path":
        return Instance.from_coordinates(random.random((7, 2))).with_ends(open=True)
    matrix = random.integers(0, 9, (8, 8)).astype(float)
    if kind == "missing":
        matrix[random.random((8, 8)) < 0.2] = np.inf
    return Instance.from_matrix(matrix + matrix.T if kind == "ties" else matrix)


def all_routes(instance):
    """Each route once, with its cost."""
    routes = np.array(list(itertools.permutations(range(instance.size))), np.int32)
    if not instance.open:
        routes = routes[routes[:, 0] == 0]
    if instance.symmetric:
        routes = routes[routes[:, 0 if instance.open else 1] < routes[:, -1]]
    legs = instance.distances()[routes, np.roll(routes, -1, axis=1)]
    return routes, legs[:, : instance.size - instance.open].sum(axis=1)


def costs_of(instance, known):
    return [instance.cost(instance.cycle.route(np.array(tour, np.int32))) for tour in known.tours]


@pytest.mark.parametrize("kind", ["real", "duplicates", "ties", "directed", "missing", "path"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_complete_list_is_the_enumerated_one(kind, seed):
    instance = small(kind, seed)
    routes, costs = all_routes(instance)
    order = np.argsort(costs)
    fifth = collect(instance, Target(costs[order[4]], "given"), [], "search")
    best = collect(instance, None, [routes[order[30]]], "search")
    assert best.target == (pytest.approx(costs.min()), "proven optimum")
    for known in (fifth, best):
        expected = np.sort(costs[costs <= known.target.value * (1 + 1e-12)])
        assert known.complete and costs_of(instance, known) == pytest.approx(expected)


def test_a_target_below_the_optimum_is_proven_to_have_no_tour():
    known = collect(load_instance("berlin52"), Target(7541, "given"), [], "search")
    assert (known.tours, known.complete) == ([], True)


@pytest.mark.parametrize(("target", "costs"), [(7542, [7542]), (7547, [7542, 7543, 7547, 7547])])
def test_the_shortest_tours_of_berlin52(target, costs):
    berlin = load_instance("berlin52")
    known = collect(berlin, Target(target, "given"), [berlin.optimal_tour], "embedded")
    assert known.complete and costs_of(berlin, known) == costs


def test_too_many_tours_are_never_called_complete():
    berlin = load_instance("berlin52")
    known = collect(berlin, Target(7700, "given"), [berlin.optimal_tour], "embedded")
    assert not known.complete and costs_of(berlin, known)[:2] == [7542, 7543]


def test_a_proof_that_runs_out_of_work_proves_nothing(monkeypatch):
    monkeypatch.setattr(proof, "_WORK", 0)
    berlin = load_instance("berlin52")
    assert not collect(berlin, Target(7542, "given"), [berlin.optimal_tour], "embedded").complete


def test_duplicate_cities_are_swapped_where_no_proof_is_tried():
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)[np.sort([*range(200), 7, 90])]
    ring = Instance.from_coordinates(np.column_stack([np.cos(angles), np.sin(angles)]))
    known = collect(ring, None, [np.arange(202, dtype=np.int32)], "search")
    assert (len(known.tours), known.complete, known.target.source) == (4, False, "best of a search")


@pytest.mark.parametrize(("name", "count"), [("eil51", 2), ("eil76", 20)])
def test_tsplib_instances_with_several_optima(corpus, name, count):
    instance = load_instance(corpus / f"data/tsplib/tsp/{name}.tsp")
    tour = read_tour(next(corpus.glob(f"data/tsplib/tours/{name}.*")), instance)
    known = collect(instance, Target(instance.optimum, "known optimum"), [tour], "file")
    assert known.complete and costs_of(instance, known) == [instance.optimum] * count


def test_each_source_is_named_and_handed_on_to_exploit():
    instance = small("real", 1)
    routes, costs = all_routes(instance)
    write_tour("best.tour", instance, routes[costs.argmin()])
    for number, (arguments, source, target) in enumerate(
        [
            ({}, "embedded", "known optimum"),
            ({"instance": instance}, "search", "proven optimum"),
            ({"instance": instance, "optimal_tour": "best.tour"}, "file", "given tour"),
        ]
    ):
        evaluation = eee(study=f"{number}.h5", bootstrap=0, **arguments, **ONE)
        assert (evaluation.known.source, evaluation.target.source) == (source, target)
        assert evaluation.confirmation.hazard.p > 0


def test_a_tour_that_misses_the_target_is_refused():
    with pytest.raises(InputError, match=r"length 22205, which does not meet the target 7542"):
        mpiaco.exploit(optimal_tour=range(52), **ONE)
    assert not Path("results/berlin52.h5").exists()


def test_another_tour_is_a_change_of_settings():
    instance = small("real", 1)
    routes, costs = all_routes(instance)
    first, second = routes[np.argsort(costs)[:2]]
    mpiaco.exploit(instance, optimal_tour=first, **ONE)
    assert mpiaco.exploit(instance, **ONE).target.source == "given tour"
    with pytest.raises(InputError, match=r"known_tours was 1 within .* now 2 within"):
        mpiaco.exploit(instance, optimal_tour=second, **ONE)


@pytest.mark.parametrize("options", [{"algorithm": "acs"}, {"local_search": "2-opt"}])
def test_where_the_hazard_does_not_apply_hits_are_counted(options):
    evaluation = eee(bootstrap=0, **ONE, **options)
    assert (evaluation.known, evaluation.judged.hazard) == (None, None)
    assert evaluation.success.method == "counted"


def test_a_path_with_a_fixed_end_is_counted_since_its_tours_are_mended():
    evaluation = eee(small("real", 1).with_ends(2, open=True), bootstrap=0, **ONE)
    assert (evaluation.target.source, evaluation.judged.hazard) == ("proven optimum", None)


@pytest.mark.parametrize("kind", ["real", "ties", "directed", "missing", "path"])
def test_the_hazard_agrees_with_the_count(kind):
    blind = {0: {"ants": 4, "iterations": 3, "beta": 0.5}}
    mpiaco.exploit(small(kind, 3), study="s.h5", tuples=blind, runs=1, confirm_runs=4000)
    row = mpiaco.evaluate(study="s.h5", bootstrap=0).confirmation
    assert row.complete and row.hits > 40 and row.sample.unknown_hits == 0
    assert abs(row.hits - row.sample.hazards.sum()) < 3.5 * np.sqrt(row.hits)


def test_hits_on_unknown_tours_are_part_of_the_estimate():
    """A grid of 6 x 6 has 1,072 optimal tours."""
    grid = Instance.from_coordinates(np.indices((6, 6)).reshape(2, -1).T, "grid")
    tuples = {0: {"ants": 8, "iterations": 4, "beta": 12}}
    mpiaco.exploit(grid, target=36, tuples=tuples, runs=1, confirm_runs=2000)
    row = mpiaco.evaluate(grid, bootstrap=0).confirmation
    assert not row.complete and row.sample.unknown_hits > 20
    assert row.hazard.low < row.counted.p < row.hazard.high
