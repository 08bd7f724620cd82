import os
import signal
from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco.study.store import claim_study, read_study
from mpiaco.tuning import proposals
from mpiaco.tuning.stored import _gain

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SHORT = {"algorithm": "mmas", "evaluations": 150, "study": "s.h5"}


def answer(tuning):
    return {**tuning.as_json(), "study": None, "search_seconds": None}


@pytest.fixture
def mixed(cities):
    return [cities(kind, n, 40) for n in range(3) for kind in ("uniform", "clumped")]


def test_the_winner_beats_the_default_on_other_instances_and_fresh_common_seeds(cities):
    train, test = ([cities("uniform", n, 40) for n in part] for part in (range(3), range(3, 8)))
    found = mpiaco.tune(train, test=test, budget=120, rho=0.3, **SHORT)
    assert found.test["gap"].high < 0 and found.test["gap"].over == "instances"
    assert found.parameters["rho"] == 0.3 and 115 < found.runs <= 120

    race, check = (read_study("s.h5").outcomes(name) for name in ("tune", "check"))
    assert race.solver.max() == 2 and set(race.evaluations.tolist()) == {150}
    assert len({*zip(race.run, race.seed, race.solver, strict=True)}) == len({*race.run})
    default, tuned = check.by_index().values()
    assert (default.seed == tuned.seed).all() and not np.isin(check.seed, race.seed).any()
    best = np.array([check.cost[check.solver == each].min() for each in range(8)])
    held_out = tuned.select(tuned.solver >= 3)
    assert found.test_gap == pytest.approx((held_out.cost / best[held_out.solver] - 1).mean())


@pytest.mark.parametrize("features", ["structure", "probes"])
def test_a_stopped_tuning_resumes_to_the_same_answer(mixed, features):
    options = {**SHORT, "mode": "cluster", "clusters": 2, "budget": 150, "features": features}
    whole = mpiaco.tune(mixed, **{**options, "study": "whole.h5"})

    def stop(stage, fraction):
        if stage == "tune" and 0.2 < fraction < 1 and not stopped:
            stopped.append(fraction)
            os.kill(os.getpid(), signal.SIGUSR1)

    stopped = []
    with pytest.raises(mpiaco.Stopped):
        mpiaco.tune(mixed, progress=stop, **options)
    assert mpiaco.status(study="s.h5").state == "stopped"
    with pytest.raises(mpiaco.InputError, match="unfinished"):
        mpiaco.recommend(mixed[0], study="s.h5")
    assert "unfinished" in mpiaco.write_report(study="s.h5", figures="none").page.read_text()
    assert answer(mpiaco.tune(mixed, **options)) == answer(whole)
    assert mpiaco.status(study="s.h5").state == "finished"
    assert mpiaco.tune(mixed, **options).search_seconds == 0


def test_other_test_instances_reuse_the_race_and_other_settings_lose_nothing(mixed):
    options = {**SHORT, "budget": 40, "features": "probes"}
    mpiaco.tune(mixed[:2], test=mixed[2:4], check_runs=9, **options)
    seconds = read_study("s.h5").outcomes("tune").seconds
    again = mpiaco.tune(mixed[:2], test=mixed[3:], **options)
    fresh = mpiaco.tune(mixed[:2], test=mixed[3:], **{**options, "study": "fresh.h5"})
    assert answer(again) == answer(fresh)
    assert (read_study("s.h5").outcomes("tune").seconds == seconds).all()

    before = Path("s.h5").read_bytes()
    with pytest.raises(mpiaco.InputError, match="budget was 40, now 50"):
        mpiaco.tune(mixed[:2], **{**options, "budget": 50})
    with pytest.raises(mpiaco.InputError, match="uniform0 was, there is now clumped0"):
        mpiaco.tune(mixed[1:3], **options)
    assert Path("s.h5").read_bytes() == before
    assert mpiaco.tune(mixed[1:3], overwrite=True, **options).clusters == [["clumped0", "uniform1"]]


def test_a_finished_race_stands_though_this_version_would_run_another(mixed, monkeypatch):
    options = {"mode": "cluster", "budget": 120, **SHORT}
    first = mpiaco.tune(mixed[:4], test=mixed[4], **options)
    monkeypatch.setattr(proposals, "_MOST_STEP", 0.1)
    again = mpiaco.tune(mixed[:4], test=mixed[5], **options)
    assert again.configurations == first.configurations and len(first.configurations) == 2
    with claim_study("s.h5") as study:
        study.drop_stage("check")
    with pytest.raises(mpiaco.InputError, match="Finish it with the version that began it"):
        mpiaco.tune(mixed[:4], test=mixed[5], **options)


def test_each_instance_gets_a_race_and_a_new_one_its_nearest_neighbours_winner(mixed, cities):
    found = mpiaco.tune(mixed[:2], mode="instance", budget=60, **SHORT)
    race = read_study("s.h5").outcomes("tune")
    assert (race.index // 1_000_000 == race.solver).all()
    assert found.clusters == [["uniform0"], ["clumped0"]] and found.parameters is None
    new = mpiaco.recommend(cities("clumped", 9, 50), study="s.h5")
    assert new.parameters == found.configurations[1] != found.configurations[0] and not new.unlike
    assert "tuned at size 40" in mpiaco.recommend(cities("uniform", 9, 300), study="s.h5").notes[-1]


def test_with_no_algorithm_named_all_are_tried_at_one_budget(mixed):
    mpiaco.tune(mixed[:2], budget=100, evaluations=20, study="s.h5")
    tried = read_study("s.h5").stages["tune"].tuples.values()
    assert len({each["algorithm"] for each in tried}) >= 6
    assert all(each["evaluations"] == 20 for each in tried)
    assert all(("q0" in each) == (each["algorithm"] == "acs") for each in tried)


def test_a_winner_that_is_far_slower_than_the_default_is_noted():
    space = {"local_search": ["none", "3-opt"]}
    found = mpiaco.tune(space=space, budget=20, **SHORT)
    assert found.parameters["local_search"] == "3-opt" and "times as long" in found.notes[-1]


def gamble(instance, seed, style="safe"):
    """The safe style has the better mean, the bold one the more hits, the quick one the earlier."""
    luck = np.random.default_rng(seed).random()
    hits = {"safe": False, "bold": luck < 0.7, "quick": luck < 0.45}[style]
    cost = 100.0 if hits else 101.0 if style == "safe" else 1000.0
    yield from [2000.0] * 99 + [cost] if style == "bold" else [cost] * 100


@pytest.mark.parametrize(
    ("objective", "style"), [("gap", "safe"), ("success", "bold"), ("time", "quick")]
)
def test_each_objective_has_its_own_winner(objective, style):
    solver = mpiaco.Outside(gamble, {"style": ["safe", "bold", "quick"]})
    found = mpiaco.tune("a", solver=solver, objective=objective, optima={"a": 100}, budget=600)
    assert found.parameters == {"style": style}


def test_probes_tell_apart_instances_that_only_the_solver_can_read():
    def solver(instance, seed, x=0.5):
        if x > 0.95:
            raise ValueError("too large")
        return 10 + (x - 0.2) ** 2 if "low" in instance else 10 + 30 * (x - 0.8) ** 2

    outside = mpiaco.Outside(solver, {"x": (0.0, 1.0)})
    found = mpiaco.tune(
        ["low1", "high1", "low2", "high2"], solver=outside, mode="cluster", budget=200
    )
    assert found.clusters == [["low1", "low2"], ["high1", "high2"]] and found.runs <= 200
    assert [each["x"] for each in found.configurations] == pytest.approx([0.2, 0.8], abs=0.05)
    assert mpiaco.recommend("high3", solver=solver).parameters == found.configurations[1]
    with pytest.raises(mpiaco.InputError, match="give the --solver"):
        mpiaco.recommend("high3")


def test_a_solver_that_always_fails_stops_the_race_early_and_stores_nothing():
    def solver(instance, seed, x):
        with Path("calls").open("a") as calls:
            calls.write(".")
        raise RuntimeError("no licence")

    with pytest.raises(mpiaco.InputError, match="no licence"):
        mpiaco.tune("a", solver=mpiaco.Outside(solver, {"x": (0.0, 1.0)}), study="s.h5")
    # At most the two rounds of 50 that are planned before any outcome is in.
    assert len(Path("calls").read_text()) <= 100 and not Path("s.h5").exists()


@pytest.mark.parametrize(("instances", "runs"), [(1, 8), (3, 3), (6, 2)])
def test_the_interval_of_the_difference_covers_95_percent(instances, runs):
    rng, spreads = np.random.default_rng(1), np.arange(1, instances + 1)[:, None]
    draws = 1 + spreads * rng.standard_normal((2000, instances, runs))
    gains = [_gain(each, np.zeros_like(each)) for each in draws]
    assert np.mean([each.low < 1 < each.high for each in gains]) == pytest.approx(0.955, abs=0.02)
