"""How many runs a study makes, and what it says of them beforehand."""

import json
import logging
from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco import InputError
from mpiaco.stats.counting import counted
from mpiaco.study.design import design
from mpiaco.study.eee import eee
from mpiaco.study.effort import Confirming, announce, round_seconds
from mpiaco.study.precision import error, runs_for_precision
from mpiaco.study.protocol import DEFAULT
from mpiaco.study.sample import Sample
from mpiaco.study.setup import Setup
from mpiaco.study.store import read_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")

CHEAP = {"tuples": {0: {"ants": 32, "iterations": 8, "beta": 5}}, "runs": 100}


def counts(hits, runs):
    return Sample(np.repeat([0.0, 1.0], [hits, runs - hits]))


def towns(count):
    instance = mpiaco.Instance.from_coordinates(np.random.default_rng(0).random((count, 2)))
    return Setup(instance, 1, None, None, {})


@pytest.mark.parametrize(("hits", "precision"), [(5, 0.2), (50, 0.2), (50, 0.02)])
def test_counted_runs_suffice_and_are_not_wasteful(hits, precision):
    runs = runs_for_precision(counts(hits, 100), 0, False, precision)
    assert precision / 2 < error(counted(runs * hits // 100, runs)) < precision


def test_unproven_tours_take_runs_enough_to_bound_the_others():
    earlier = Sample(np.ones(100), np.linspace(0.9e-3, 1.1e-3, 100))
    proven, unproven = (runs_for_precision(earlier, 0, proof, 0.2) for proof in (True, False))
    assert proven < 100 and 3.7 / unproven < 0.2e-3


def test_the_cap_holds_and_a_hopeless_winner_gets_no_more_than_the_usual_one():
    def size(asked, hits):
        return asked.size(DEFAULT, 0.01, counts(hits, 100), 0, False)[0]

    usual = DEFAULT.confirm.runs(0.01)
    assert size(Confirming(), 1) == size(Confirming(0.05), 0) == usual
    assert size(Confirming(), 90) < usual < size(Confirming(0.05), 1)
    assert size(Confirming(0.05, most=77), 1) == size(Confirming(runs=77), 1) == 77


def test_a_finer_precision_extends_the_confirmation_and_is_met():
    coarse, fine = (eee(**CHEAP, target=8100, precision=p, bootstrap=0) for p in (0.3, 0.04))
    assert error(fine.judged.estimate) <= 0.04 < error(coarse.judged.estimate) <= 0.3
    assert np.array_equal(fine.judged.costs[: coarse.judged.runs], coarse.judged.costs)


def test_a_cap_that_spoils_the_precision_gets_advice_that_works():
    arguments = {**CHEAP, "target": 8000, "bootstrap": 0}
    (note,) = eee(**arguments, max_confirm_runs=60).notes
    advised = int(note.split("--confirm-runs ")[1].split(";")[0])
    assert error(eee(**arguments, confirm_runs=advised).judged.estimate) <= 0.2


def test_the_default_exploration_shrinks_with_the_instance_and_a_long_one_is_announced(caplog):
    caplog.set_level(logging.INFO, "mpiaco")
    sizes = []
    for setup in map(towns, (50, 1000, 5000)):
        tuples = design(setup, None, None, None, None, None).complete
        seconds = round_seconds(setup.solver(), tuples)
        announce(setup.plan("explore", tuples, runs := DEFAULT.explore.runs(seconds)))
        sizes.append((len(tuples), runs * seconds, len(caplog.records)))
    assert [size[0] for size in sizes] == [384, 48, 48]
    assert sizes[1][1] < 120 and (sizes[0][2], sizes[2][2] - sizes[1][2]) == (0, 1)


def test_a_dry_run_stores_nothing_and_counts_the_runs_that_the_study_makes(cli):
    line = "eee --sampler random --samples 5 --evaluations 200 --top 2 --max-confirm-runs 50"
    forecast = json.loads(cli(f"{line} --dry-run --price 0.05 --json").stdout)
    assert "core-hours, costing" in cli(f"{line} --dry-run --price 0.05").stdout
    assert not list(Path().iterdir())
    assert forecast["least_wall_seconds"] == forecast["wall_seconds"] > 0
    assert forecast["cost"] == pytest.approx(0.05 * forecast["wall_seconds"] / 3600)
    mpiaco.explore(sampler="random", samples=5, evaluations=200)
    mpiaco.exploit(top=2, max_confirm_runs=50)
    study = read_study("results/berlin52.h5")
    for stage in forecast["stages"]:
        outcomes = study.outcomes(stage["name"])
        assert len(outcomes) == stage["tuples"] * stage["runs"]
        assert set(outcomes.evaluations) == {200}


def test_a_forecast_for_other_cores_divides_the_runs_but_no_single_run():
    many, one = (
        eee(tuples={0: {"ants": 8}}, runs=runs, confirm_runs=runs, dry_run=True, cores=100)
        for runs in (10_000, 1)
    )
    assert many.stages[1].wall_seconds == pytest.approx(many.stages[1].core_seconds / 100)
    assert one.stages[1].wall_seconds == pytest.approx(one.stages[1].core_seconds)
    assert many.core_hours == pytest.approx(many.least_wall_seconds * 100 / 3600)


def test_a_dry_run_cuts_long_runs_short():
    forecast = eee(tuples={0: {"iterations": 10**9}}, dry_run=True)
    assert forecast.trial_runs == 1 and forecast.core_hours > 10


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"precision": 20}, "--precision .* not 20"),
        ({"precision": 0.1, "confirm_runs": 5}, "takes the place"),
        ({"max_confirm_runs": 0}, "--max-confirm-runs"),
        ({"price": 1}, "add --dry-run"),
        ({"cores": 8}, "--cores .* add --dry-run"),
        ({"price": -1, "dry_run": True}, "--price .* not -1"),
        ({"optimal_tour": "none.tour"}, "none.tour"),
    ],
)
def test_bad_input_is_refused_before_any_work(bad, cause):
    with pytest.raises(InputError, match=cause):
        eee(**bad)
    assert not Path("results/berlin52.h5").exists()
