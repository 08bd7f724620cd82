import json
import math
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco.comparing.compare import compare
from mpiaco.comparing.stored import _notes
from mpiaco.stats.comparison import contrasts
from mpiaco.study.store import read_study
from mpiaco.tuning.recommend import recommend
from mpiaco.tuning.tune import tune

pytestmark = pytest.mark.usefixtures("in_tmp_path")

QUICK = {"evaluations": 60, "runs": 12}
GREEDY, BLIND = "greedy: as beta=6", "blind: as beta=0"


def town(seed, cities=25):
    points = np.random.default_rng(seed).random((cities, 2))
    return mpiaco.Instance.from_coordinates(points, f"town{seed}")


def entries(comparison, instance=0):
    return comparison.contests[instance].entries


def costs(comparison):
    return {entry.name: entry.costs.tolist() for entry in entries(comparison)}


def toy(instance, seed, shift=0, home="", fails=0):
    """An outside solver whose costs are normal, and which does better on the instance `home`."""
    if float(fails):
        raise ValueError("no answer")
    return np.random.default_rng(seed).normal(100 + float(shift) - 20 * (str(instance) == home))


def test_a_clear_difference_is_stated_with_its_size_in_either_order():
    for order in ([GREEDY, BLIND], [BLIND, GREEDY]):
        found = compare("berlin52", order, overwrite=True, **QUICK)
        greedy, blind = (np.mean(costs(found)[name]) for name in ("greedy", "blind"))
        assert found.winner == "greedy"
        assert found.verdict.startswith(
            f"greedy is better than blind. Its mean cost is {1 - greedy / blind:.0%} lower"
        )


def test_identical_configurations_have_their_own_seeds_and_rarely_differ():
    found = compare(town(1, 12), ["as", "as"], ants=2, iterations=1, beta=1, runs=15_000)
    assert found.names == ["as", "as #2"]
    first, second = (entry.costs.reshape(1000, 15) for entry in entries(found))
    assert abs(np.corrcoef(first.ravel(), second.ravel())[0, 1]) < 0.03
    claimed = [contrasts([pair])[0].better is not None for pair in zip(first, second, strict=True)]
    assert 0.02 <= np.mean(claimed) <= 0.07


def test_an_array_or_a_data_frame_is_one_instance():
    class Frame(list):
        def to_csv(self, lineterminator):
            return "x,y\n0,0\n0,3\n4,3\n4,0\n"

    for given in (np.array([[0, 0], [0, 3], [4, 3], [4, 0]]), Frame(["x", "y"])):
        assert costs(compare(given, ["as", "mmas"], **QUICK))["as"] == [14] * 12


def test_no_difference_is_a_verdict():
    found = compare(town(1, 4), ["as", "mmas"], **QUICK)
    assert found.verdict == "No difference shown between as and mmas."
    assert found.winner is None and not found.difference_shown
    assert [entry.hits for entry in entries(found)] == [12, 12]
    assert any("best cost of these runs" in note for note in found.notes)


def test_every_run_spends_the_same_evaluations_whatever_its_ants():
    rivals = ["as ants=7", "mmas ants=64", "double", "acs", "focused"]
    found = compare("berlin52", rivals, evaluations=103, runs=2)
    assert read_study(found.study).outcomes("compare").evaluations.tolist() == [103] * 10
    assert any("local search" in note for note in found.notes)
    assert any("too few" in note for note in found.notes)


def test_the_default_budget_is_the_least_of_their_own():
    found = compare(town(1), ["as ants=3", "as ants=2"], runs=2)
    assert found.contests[0].budget == {"evaluations": 200}
    assert [entry.evaluations for entry in entries(found)] == [200, 200]


def test_a_budget_of_time_is_the_only_limit():
    found = compare(town(1), ["as", "mmas"], time=0.01, runs=2)
    for entry in entries(found):
        assert entry.parameters["time"] == 0.01 <= entry.seconds
        assert entry.parameters.keys().isdisjoint(["iterations", "evaluations"])


@pytest.mark.parametrize(("seconds", "noted"), [(0.001, False), (0.0109, False), (0.012, True)])
def test_an_iteration_that_outlasts_the_time_is_pointed_out(seconds, noted):
    (contest,) = compare(town(1), ["as", "mmas"], time=0.01, runs=2).contests
    first, second = contest.entries
    contest.entries[:] = replace(first, seconds=0.01), replace(second, seconds=seconds)
    notes = _notes([contest], {"runs": 2, "configurations": ["as", "mmas"], "solver": None})
    assert any("times were not equal" in note for note in notes) == noted


@pytest.mark.parametrize(
    "given",
    [
        "mmas rho=0.25 local_search=2-opt",
        "algorithm=mmas,rho=.25,local-search=2-opt",
        "--algorithm MMAS --rho=0.25 --local-search 2-opt",
        "mmas: rho=0.25, local-search=2-opt",
        "my own: mmas 'rho=0.25' local-search=2-opt",
        {"algorithm": "mmas", "rho": np.float64(0.25), "local_search": "2-opt", "ants": None},
    ],
)
def test_a_configuration_can_be_written_in_several_ways(given):
    mine, other = entries(compare(town(1), [given, "as"], rho=0.7, ants=4, iterations=1, runs=2))
    expected = {"algorithm": "mmas", "rho": 0.25, "local_search": "2-opt", "ants": 4}
    assert mine.parameters.items() >= expected.items() and other.parameters["rho"] == 0.7


@pytest.mark.parametrize(
    ("rivals", "options", "cause"),
    [
        (["as"], {}, "two or more"),
        ("as mmas", {}, "two or more"),
        (["as", "maxmin"], {}, "'maxmin' is not NAME=VALUE, an algorithm"),
        (["as", "as rho="], {}, "'rho='"),
        (["as", "as rho=2"], {}, "in the configuration 'as rho=2', rho must"),
        (["as", "as alhpa=2"], {}, "did you mean alpha"),
        (["as", "as beta=1 beta=2"], {}, "beta twice"),
        (["as", "as 'beta=1"], {}, "quotation"),
        (["as", "as iterations=5"], {}, "one budget"),
        (["as", "mmas"], {"iterations": 5}, "no equal budget for 25 and 100 ants"),
        (["as", "gone.h5"], {}, "no study at gone.h5"),
        (["as", 5], {}, "not 5"),
        (["as", "as"], {"runs": 1}, "--runs"),
        (["as"] * 400, {}, "limit"),
        (["as", "as"], {"instances": ["a280", "a280"]}, "give it once"),
        (["as", "as"], {"instances": ["a280", "berlin52"], "target": 5}, "--target"),
    ],
)
def test_bad_input_is_refused_by_name_and_stores_nothing(rivals, options, cause):
    with pytest.raises(mpiaco.InputError, match=cause):
        compare(configurations=rivals, study="s.h5", **options)
    assert not list(Path().iterdir())


def test_a_studys_winner_keeps_its_choices_and_gets_the_defaults_of_the_new_instance():
    study, fixed = Path("my study, 1.h5"), {"algorithm": "eas", "ants": 5, "iterations": 4}
    mpiaco.explore(town(1), study=study, sampler="random", samples=4, runs=2, **fixed)
    with pytest.raises(mpiaco.InputError, match="no winner"):
        compare(town(1), [study, "as"])
    winner = mpiaco.exploit(study=study, runs=2, confirm_runs=2).confirmation.parameters

    found = compare(None, {"tuned": study, "plain": "eas"}, study=study, runs=2)
    own = {name: value for name, value in winner.items() if name != "iterations"}
    assert entries(found)[0].parameters == {**own, "evaluations": 20}
    assert "confirm" in read_study(study).stages

    rivals = [f"a: {study}", f"'{study}' rho=0.125", "eas"]
    tuned, changed, plain = entries(compare("berlin52", rivals, beta=7, runs=2))
    assert plain.parameters["beta"] == 7
    assert all(tuned.parameters[name] == winner[name] for name in ("alpha", "beta", "rho"))
    assert tuned.parameters["tau0"] != winner["tau0"]
    assert (changed.parameters["rho"], changed.parameters["beta"]) == (0.125, winner["beta"])


def test_a_tuning_runs_what_it_recommends_for_each_instance_of_a_folder():
    Path("towns").mkdir()
    for seed in (1, 2):
        np.savetxt(f"towns/{seed}.csv", np.random.default_rng(seed).random((12, 2)), delimiter=",")
    tune("towns", mode="instance", algorithm="as", evaluations=40, budget=200, study="t.h5")
    found = compare("towns", ["tuned: t.h5", "as"], runs=2)
    advice = [recommend(f"towns/{seed}.csv", study="t.h5").parameters for seed in (1, 2)]
    assert advice[0] != advice[1]
    for contest, parameters in zip(found.contests, advice, strict=True):
        assert contest.entries[0].parameters.items() >= parameters.items()
        assert contest.budget == {"evaluations": 40}


def test_more_runs_and_more_configurations_keep_what_is_stored():
    towns, rivals = [town(1), town(2)], [GREEDY, BLIND, "mmas"]
    compare(towns, rivals[:2], study="s.h5", evaluations=60, runs=5)
    before = read_study("s.h5").outcomes("compare")
    grown = compare(None, rivals, study="s.h5", **QUICK)
    after = read_study("s.h5").outcomes("compare")
    assert after.select((after.index < 4) & (after.run < 5)).seconds.tolist() == list(
        before.seconds
    )
    fresh = compare(towns, rivals, **QUICK)
    assert fresh.study == Path("results/town1+town2.h5")
    assert (costs(grown), grown.contrasts) == (costs(fresh), fresh.contrasts)
    assert compare(towns, rivals, **QUICK).search_seconds == 0
    for changed in ({"seed": 2}, {"evaluations": 61}, {"rho": 0.9}):
        with pytest.raises(mpiaco.InputError, match=f"{next(iter(changed))} was"):
            compare(towns, rivals, **QUICK | changed)


def test_a_stopped_comparison_has_no_verdict_until_it_is_resumed(cli):
    def stop(name, fraction):
        if 0 < fraction < 1:
            signal.raise_signal(signal.SIGTERM)

    job = {"configurations": [GREEDY, BLIND], "evaluations": 3000, "runs": 100}
    with pytest.raises(mpiaco.Stopped):
        compare(study="s.h5", progress=stop, **job)
    assert 0 < len(read_study("s.h5").outcomes("compare")) < 200
    assert cli("report --study s.h5").returncode == 0
    assert "no verdict" in Path("s.html").read_text()
    assert costs(compare(study="s.h5", **job)) == costs(compare(**job))


def test_verdicts_with_no_single_best_and_with_exceptions():
    rivals = {"a": "shift=0", "b": "shift=0", "c": "shift=10 home=y"}
    found = compare("x", rivals, solver=toy, runs=12)
    assert found.verdict == "No single best is shown: a is better than c; b is better than c."
    found = compare(["w", "x", "y", "z"], ["a: shift=0", "c: shift=10 home=y"], solver=toy, runs=12)
    assert found.verdict.startswith("a is better than c, over the 4 instances together.")
    assert found.verdict.endswith("But on y, c is better than a.")


@pytest.mark.filterwarnings("error")
def test_failed_runs_lose_and_leave_json_and_the_report_whole(cli):
    found = compare("x", ["good: shift=0", "bad: fails=1"], solver=toy, runs=6, study="s.h5")
    assert found.verdict == "good is better than bad."
    assert entries(found)[1].costs.tolist() == [math.inf] * 6
    shown = json.loads(json.dumps(found.as_json(), allow_nan=False))
    assert shown["instances"][0]["entries"][1]["mean"] is shown["contrasts"][0]["relative"] is None
    assert cli("report --study s.h5").returncode == 0
    assert "6 of the runs failed" in Path("s.html").read_text()
