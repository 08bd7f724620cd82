"""What explore and exploit run, inherit and answer."""

from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco import InputError
from mpiaco.study.protocol import Effort
from mpiaco.study.store import read_study
from mpiaco.study.tuples import read_tuples

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SMALL = {"sampler": "random", "samples": 6, "runs": 3}
FEW = {"runs": 3, "confirm_runs": 2}
STUDY = Path("results/berlin52.h5")


def towns(count, seed=0):
    points = np.random.default_rng(seed).integers(0, 1000, (count, 2))
    return mpiaco.Instance.from_coordinates(points, name="towns")


def column(result, name):
    return {trial.parameters.get(name) for trial in result.tuples}


@pytest.mark.parametrize("statistic", ["mean", "median", "min"])
def test_exploration_ranks_by_the_named_statistic(statistic):
    result = mpiaco.explore(sampler="random", samples=24, runs=3, rank_by=statistic)
    values = [getattr(np, statistic)(trial.costs) for trial in result.tuples]
    assert len(values) == 24 and values == sorted(values)
    top = mpiaco.exploit(top=8, **FEW)
    assert {t.index for t in top.tuples} == {t.index for t in result.tuples[:8]}


def test_by_default_exploration_ranks_by_success_at_the_real_budget():
    result = mpiaco.explore(sampler="random", samples=24, runs=3)
    hazards = read_study(STUDY).outcomes("explore").hazard.reshape(24, 3).mean(axis=1)
    assert [result.success[index].p for index in range(24)] == pytest.approx(hazards)
    order = [trial.index for trial in result.tuples]
    assert result.as_json()["known_tours"] == {"count": 1, "source": "embedded", "complete": True}
    assert result.rank_by == "success" and set(order[:8]) >= set(np.argsort(-hazards)[:4])
    assert {trial.index for trial in mpiaco.exploit(top=4, **FEW).tuples} == set(order[:4])


def test_exploration_ranks_by_mean_where_success_cannot_be_estimated():
    assert mpiaco.explore(explore_iterations=2, **SMALL).rank_by == "mean"
    unknown = {"instance": towns(10), "algorithm": "acs", "iterations": 2, **SMALL}
    assert mpiaco.explore(**unknown).rank_by == "mean"
    with pytest.raises(InputError, match="needs --target"):
        mpiaco.explore(rank_by="success", **unknown)


def test_the_paper_preset_is_the_papers_protocol():
    evaluation = mpiaco.eee(preset="paper", bootstrap=10, report=False)
    study = read_study(STUDY)
    for name, tuples, runs, iterations in [("explore", 48, 3, 10), ("exploit", 5, 10, 30)]:
        stage = study.stages[name]
        assert (len(stage.tuples), len(study.outcomes(name))) == (tuples, tuples * runs)
        for p in stage.tuples.values():
            assert (p["algorithm"], p["iterations"], p["trails"]) == ("as", iterations, "directed")
            assert (p["q"], p["tau0"], p["candidates"], p["local_search"]) == (1000, 1, 0, "none")
            assert 0.5 <= p["alpha"] <= 2 and 1 <= p["beta"] <= 5
            assert 0.1 <= p["rho"] <= 0.9 and 50 <= p["ants"] <= 250
    assert evaluation.winner == max(evaluation.tuples, key=lambda row: row.fits.best.p).index
    assert list(study.stages["confirm"].tuples) == [evaluation.winner]


def test_no_two_runs_of_a_study_share_a_seed():
    mpiaco.explore(**SMALL)
    mpiaco.exploit(**FEW)
    study = read_study(STUDY)
    seeds = np.concatenate([study.outcomes(name).seed for name in study.stages])
    assert len(set(seeds.tolist())) == len(seeds) == 6 * 3 + 6 * 3 + 2


def test_exploit_inherits_what_it_is_not_given():
    mpiaco.explore(towns(20), study="s.h5", seed=7, target=5000, beta=2.5, q=10, **SMALL)
    result = mpiaco.exploit(study="s.h5", q=20, **FEW)
    assert (result.instance, result.target) == ("towns", (5000, "given"))
    assert (column(result, "beta"), column(result, "q")) == ({2.5}, {20})
    assert read_study(Path("s.h5")).stages["confirm"].settings["seed"] == 7


@pytest.mark.parametrize(
    ("first", "second", "iterations"),
    [
        ({}, {}, (30, 30)),
        ({"preset": "paper"}, {}, (10, 30)),
        ({"evaluations": 300}, {}, (None, None)),
        ({"iterations": 4}, {}, (4, 4)),
        ({"iterations": 4}, {"evaluations": 300}, (4, None)),
        ({"explore_iterations": 2}, {}, (2, 30)),
        ({"explore_iterations": 2, "iterations": 5}, {}, (2, 5)),
        ({"space": {"iterations": (3, 3), "alpha": (1, 2)}}, {}, (3, 3)),
    ],
)
def test_each_stages_budget(first, second, iterations):
    results = mpiaco.explore(**SMALL, **first), mpiaco.exploit(**FEW, **second)
    assert [column(result, "iterations") for result in results] == [{n} for n in iterations]


def test_an_option_fixes_its_dimension_of_the_default_space():
    result = mpiaco.explore(samples=2, runs=1, ants=20)
    assert result.varied == ["alpha", "beta", "rho"]
    assert len(result.tuples) == 2 * (3 + 2) and column(result, "ants") == {20}


def test_fixing_every_dimension_leaves_one_tuple():
    assert len(mpiaco.explore(runs=1, alpha=1, beta=2, rho=0.5, ants=10).tuples) == 1


def test_whole_number_bounds_leave_a_real_option_real():
    assert len(column(mpiaco.explore(space={"alpha": (1, 2)}, **SMALL), "alpha")) == 6


def test_an_option_may_not_clash_with_what_varies():
    Path("t.csv").write_text("index,Alpha,ants\n4,1.5,10\n")
    Path("s.csv").write_text("name,low,high\nalpha,1,2\n")
    mpiaco.explore(**SMALL)
    for call, source in [
        (mpiaco.explore, {"tuples": "t.csv"}),
        (mpiaco.explore, {"space": "s.csv"}),
        (mpiaco.exploit, {"tuples": "t.csv"}),
        (mpiaco.exploit, {}),
    ]:
        with pytest.raises(InputError, match="--alpha 2 clashes"):
            call(alpha=2, **source)


def test_ranked_tuples_go_out_as_csv_and_into_a_study_with_no_exploration():
    explored = mpiaco.explore(output="ranked.csv", ants=20, **SMALL)
    assert Path("ranked.csv").read_text().splitlines()[0] == "index,alpha,beta,rho,ants"
    assert list(read_tuples("ranked.csv")) == [trial.index for trial in explored.tuples]
    direct = mpiaco.exploit(study="other.h5", tuples="ranked.csv", top=2, **FEW)
    assert direct.as_json()["tuples"] == mpiaco.exploit(top=2, **FEW).as_json()["tuples"]


def test_the_winner_has_most_hits_and_is_confirmed_apart():
    good, bad = {"beta": 4, "ants": 50}, {"beta": 0, "ants": 5}
    result = mpiaco.exploit(tuples={3: bad, 8: good}, target=8200, runs=5, confirm_runs=7)
    assert [trial.index for trial in result.tuples] == [8, 3] and result.winner == 8
    assert [len(trial.costs) for trial in (*result.tuples, result.confirmation)] == [5, 5, 7]
    assert mpiaco.evaluate(bootstrap=0).success.runs == 7


def test_default_runs_shrink_as_runs_get_dearer():
    effort = Effort(3, 100, seconds=10)
    assert [effort.runs(seconds) for seconds in (0, 0.01, 0.5, 1000)] == [100, 100, 20, 3]


@pytest.mark.parametrize("bad", [{"top": 0}, {"bootstrap": -1}, {"alpha": -1}, {"alhpa": 1}])
def test_eee_refuses_bad_input_before_any_work(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        mpiaco.eee(**bad)
    assert not STUDY.exists()
