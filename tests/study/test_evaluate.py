import json
import pickle

import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.problems import Instance, load_instance
from mpiaco.runs import Outcome
from mpiaco.stats.counting import counted
from mpiaco.study.evaluate import _judge, evaluate
from mpiaco.study.evaluation import Resampling
from mpiaco.study.evidence import Evidence
from mpiaco.study.sample import Sample
from mpiaco.study.store import Stage, claim_study

EXPLORE = {1: [7900, 8000], 2: [7800, 7850], 3: [9000, 9100]}
EXPLOIT = {1: [7542, 7542, 7800, 7900], 2: [7600, 7600, 7610, 7620]}
CONFIRM = {1: [7542] + [7700] * 19}
UNKNOWN = Instance.from_matrix([[0, 1, 2], [1, 0, 3], [2, 3, 0]], name="mine")


@pytest.fixture
def study(tmp_path):
    """Store stages of {index: costs}. `settings` overrides those of a finished stage, by stage."""

    def store(instance="berlin52", settings=None, path=tmp_path / "study.h5", **stages):
        with claim_study(path) as writer:
            writer.set_instances([load_instance(instance)])
            for name, costs in stages.items():
                finished = {"runs": max(map(len, costs.values()))}
                tuples = {index: {"alpha": index / 2} for index in costs}
                writer.put_stage(Stage(name, finished | (settings or {}).get(name, {}), tuples))
                with writer.recording(name) as receive:
                    for index, part in costs.items():
                        runs = [Outcome(c, np.arange(3), [1], [c], 1, 0.1) for c in part]
                        receive(Outcomes.of(runs, index=index, run=range(len(runs)), seed=0))
        return path

    return store


@pytest.fixture
def table(tmp_path):
    def write(costs):
        rows = [f"{index},{cost!r}\n" for index, part in costs.items() for cost in part]
        (tmp_path / "costs.csv").write_text("index,cost\n" + "".join(rows))
        return tmp_path / "costs.csv"

    return write


def test_the_headline_comes_from_the_confirmation_alone(study):
    result = evaluate(study=study(explore=EXPLORE, exploit=EXPLOIT, confirm=CONFIRM)).as_json()
    assert (result["winner"], result["parameters"]) == (1, {"alpha": 0.5})
    assert (result["target"], result["target_source"]) == (7542, "known optimum")
    evidence = {"method": "counted", "hits": 1, "runs": 20, "fresh": True}
    assert result["success"] == counted(1, 20)._asdict() | evidence
    assert result["success_k"]["p"] == pytest.approx(1 - 0.95**10)
    assert [(t["index"], t["runs"], t["hits"]) for t in result["tuples"]] == [(1, 4, 2), (2, 4, 0)]
    assert result["notes"] == []


def test_a_tuple_has_the_fields_of_the_contract(study):
    result = evaluate(study=study(exploit=EXPLOIT, confirm=CONFIRM), k=3, bootstrap=500)
    row = pickle.loads(pickle.dumps(result)).as_json()["tuples"][0]
    assert row["counted"] == counted(2, 4)._asdict()
    assert row["hazard"] is None
    fitted = row["fitted"]
    assert fitted["aicc"] == min(fit["aicc"] for fit in fitted["families"])
    assert fitted["bootstrap"].keys() == fitted["bootstrap_10"].keys() == {"mean", "low", "high"}
    means = [fitted[name]["mean"] for name in ("bootstrap", "bootstrap_k", "bootstrap_10")]
    assert 0 < means[0] < means[1] < means[2] < 1


def test_another_target_keeps_the_confirmed_winner_and_names_the_leader(study):
    result = evaluate(study=study(exploit=EXPLOIT, confirm=CONFIRM), target=7650)
    assert (result.winner, result.tuples[0].index, result.success.hits) == (1, 2, 1)
    assert "Tuple 2 ranks first" in result.notes[0]


def test_the_target_and_preset_are_inherited_and_the_fit_is_never_the_headline(study):
    exploit = {1: [7600, 7600, 7601, 7601, 7602], 2: [7601, 7602, 7605, 7610, 9000]}
    settings = {"exploit": {"target": 7590, "preset": "paper"}}
    result = evaluate(study=study(exploit=exploit, confirm={2: [7800] * 5}, settings=settings))
    assert result.target == (7590, "given")
    assert [row.index for row in result.tuples] == [2, 1]
    assert result.tuples[0].fits.best.p > 0.1
    assert result.success.p == 0


def test_an_exploration_alone_is_judged_with_allowance_for_the_choice(study):
    result = evaluate(study=study(explore=EXPLORE), target=7850)
    assert (result.stage, result.winner, result.success.fresh) == ("explore", 2, False)
    assert result.success.low < result.winning_tuple.counted.low
    assert "among 3 tuples" in result.success.method
    assert "No winner has been confirmed" in result.notes[0]


def test_unfinished_stages_are_named(study):
    settings = {"exploit": {"runs": 5}, "confirm": {"runs": 100}}
    result = evaluate(study=study(exploit=EXPLOIT | {3: []}, confirm=CONFIRM, settings=settings))
    assert [row.index for row in result.tuples] == [1, 2]
    assert "exploit stage lacks 7 " in result.notes[0]
    assert "confirm stage lacks 80 " in result.notes[1]


def test_a_confirmation_that_has_no_run_yet_is_none(study):
    result = evaluate(study=study(exploit=EXPLOIT, confirm={1: []}))
    assert (result.winner, result.confirmation, result.success.fresh) == (1, None, False)


@pytest.mark.parametrize(("earlier", "hits", "runs"), [(6, 2, 4), (7, 1, 3)])
def test_a_fresh_run_that_sets_the_target_is_not_counted(study, earlier, hits, runs):
    result = evaluate(study=study(UNKNOWN, exploit={1: [earlier, 9]}, confirm={1: [6, 6, 8, 9]}))
    assert result.target == (6, "best found")
    assert (result.success.hits, result.success.runs) == (hits, runs)


@pytest.mark.parametrize(("tuples", "levels"), [(1, 5), (1, 40), (1, 10**6), (6, 40)])
def test_the_interval_covers_the_chance_of_a_target_found_by_the_same_runs(tuples, levels):
    """Costs are uniform on 1..levels, so the truth is the target over the number of levels."""
    covered = []
    for costs in np.random.default_rng(1).integers(1, levels + 1, (1000, tuples, 20)) * 1.0:
        evidence = Evidence(None, dict(enumerate(map(Sample, costs))), costs.ravel())
        success = _judge(evidence, None, None, Resampling(0, 1, 1)).success
        covered.append(success.low <= costs.min() / levels <= success.high)
    assert np.mean(covered) >= 0.95


def test_the_default_study_is_the_instances(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study("a280", path=tmp_path / "results" / "a280.h5", explore=EXPLORE)
    assert evaluate("a280").target.value == 2579


def test_a_study_of_another_instance_is_refused(study):
    with pytest.raises(InputError, match="was berlin52, now a280"):
        evaluate("a280", study=study(explore=EXPLORE))


def test_a_study_without_runs_is_refused(study):
    with pytest.raises(InputError, match="no finished run"):
        evaluate(study=study(explore={1: []}))


def test_a_table_assumes_no_instance(table):
    path = table({11: [7547, 7662, 7677]})
    result = evaluate(costs=path)
    assert (result.instance, result.target) == (None, (7547, "best found"))
    assert (result.tuples[0].hits, result.success.hits, result.success.runs) == (1, 0, 2)
    assert evaluate("berlin52", costs=path).target == (7542, "known optimum")


def test_costs_below_the_optimum_belong_to_another_instance(table):
    with pytest.raises(InputError, match="2600 is below the optimum of berlin52"):
        evaluate("berlin52", costs=table({0: [2600, 8000]}))


def test_an_impossible_target_is_pointed_out(table):
    result = evaluate("berlin52", costs=table({0: [7600]}), target=7000)
    assert "below the optimum" in result.notes[0]


def test_a_rounded_target_gets_a_note_whose_advice_works(table):
    path = table({0: [7544.365901904087, 7544.365901904089, 7700.5]})
    result = evaluate(costs=path, target=7544.3659)
    assert result.success.hits == 0
    advised = float(result.notes[0].split()[-1].rstrip("."))
    assert evaluate(costs=path, target=advised).success.hits == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", [None, 0, -1e308, 1e308])
@pytest.mark.parametrize("preset", [None, "paper"])
def test_json_is_finite_for_degenerate_tuples(table, target, preset):
    costs = {0: [5], 1: [5] * 6, 2: [5, 6], 3: [0, 0, 0, 1], 4: [-3, -2, -1, -1], 5: [1, 1e100]}
    result = evaluate(costs=table(costs), target=target, preset=preset, bootstrap=200)
    assert len(json.loads(json.dumps(result.as_json(), allow_nan=False))["tuples"]) == 6


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"bootstrap": -1}, "--bootstrap .* not -1"),
        ({"bootstrap": 10**9}, "--bootstrap .* not 1000000000"),
        ({"k": 0}, "--k .* not 0"),
        ({"k": 2.5}, "--k .* not 2.5"),
        ({"seed": -1}, "--seed .* not -1"),
        ({"target": float("nan")}, "--target .* not nan"),
        ({"preset": "book"}, "not 'book'"),
        ({"study": "s.h5"}, "not both"),
    ],
)
def test_bad_arguments_are_named(table, arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(costs=table(EXPLOIT), **arguments)


def test_a_cost_that_stands_for_infinity_is_refused(table):
    with pytest.raises(InputError, match=r"1e\+308 is beyond the limit"):
        evaluate(costs=table({0: [1, 1e308]}))
