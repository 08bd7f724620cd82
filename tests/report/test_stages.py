"""The report's figures and tables against the stored runs."""

import numpy as np
import pytest
import scipy.stats
from SALib.analyze import sobol

import mpiaco
from mpiaco.problems import Qap
from mpiaco.report.stages.extrapolation import quantiles
from mpiaco.report.style import render
from mpiaco.stats.fitting import fit_families
from mpiaco.study.explore import explored_order
from mpiaco.study.store import claim_study, read_study

pytestmark = pytest.mark.filterwarnings("error")


def test_the_ranking_holds_each_tuples_own_figures(berlin, blocks_of):
    study, rows = read_study(berlin), blocks_of(berlin).tables["explore-ranking"]
    assert [row["tuple"] for row in rows] == explored_order(study)
    runs = study.outcomes("explore").by_index()
    for row in rows:
        own = runs[row["tuple"]]
        assert row["alpha"] == study.stages["explore"].tuples[row["tuple"]]["alpha"]
        assert (row["best"], row["median"]) == (own.cost.min(), np.median(own.cost))
        assert [row[name] for name in ("mean", "sd", "evaluations", "hazard p")] == pytest.approx(
            [own.cost.mean(), own.cost.std(ddof=1), own.evaluations[0], own.hazard.mean()],
            rel=1e-9,
            abs=0,
        )


def test_the_hazard_of_one_target_is_not_shown_for_another(berlin, blocks_of):
    assert "hazard p" not in blocks_of(berlin, target=7700).tables["explore-ranking"][0]


def test_the_running_time_is_that_of_the_fresh_runs(berlin, blocks_of):
    runs = read_study(berlin).outcomes("confirm")
    spent = []
    for row in range(len(runs)):
        at, to = runs.improvements(row)
        spent.append(at[to <= 7800][0] if to[-1] <= 7800 else runs.evaluations[row])
    hits = (runs.cost <= 7800).sum()
    first = blocks_of(berlin, target=7800).tables["running-time"][0]
    assert 0 < first["hits"] == hits < len(runs)
    assert first["expected evaluations"][0] == pytest.approx(sum(spent) / hits)


def test_the_hazard_gives_a_running_time_without_a_hit(berlin, blocks_of):
    runs = read_study(berlin).outcomes("exploit").by_index()
    rows = [
        row for row in blocks_of(berlin).tables["running-time-by-tuple"] if row["target"] > 1e99
    ]
    assert rows
    for row in rows:
        own = runs[row["tuple"]]
        assert row["target, by the hazard"] == pytest.approx(own.evaluations[0] / own.hazard.mean())


@pytest.mark.parametrize(("preset", "column"), [("paper", "fitted p"), (None, "p at least")])
def test_the_ranking_shows_what_it_ranks_by(berlin, blocks_of, preset, column):
    merits = [row[column] for row in blocks_of(berlin, preset=preset).tables["exploit-ranking"]]
    assert merits == sorted(set(merits), reverse=True) and len(merits) == 3


def test_equal_runs_have_no_spread_and_no_looser_targets(tmp_path, blocks_of):
    triangle = mpiaco.Instance.from_coordinates([[0, 0], [0.1, 0.7], [0.3, 0.2]])
    mpiaco.solve(triangle, algorithm="as", runs=7, iterations=2, study=tmp_path / "a.h5")
    found = blocks_of(tmp_path / "a.h5")
    assert found.tables["solve-ranking"][0]["sd"] == 0
    assert [row["target"] for row in found.tables["running-time"]] == ["target"]


def test_the_indices_are_salibs_and_a_small_sample_is_called_so(berlin, blocks_of):
    means = [
        each.cost.mean() for each in read_study(berlin).outcomes("explore").by_index().values()
    ]
    names = ["alpha", "beta", "rho", "ants"]
    expected = sobol.analyze({"num_vars": 4, "names": names}, np.array(means), False, seed=1)
    found = blocks_of(berlin)
    rows = [row for row in found.tables["sensitivity"] if row["response"] == "mean cost"]
    assert [row["parameter"] for row in rows] == names
    assert [row["first order"][0] for row in rows] == pytest.approx(expected["S1"])
    assert [row["total"][0] for row in rows] == pytest.approx(expected["ST"])
    assert "The sample is too small" in found.text


def test_the_design_can_be_run_again(matrix, blocks_of):
    stored = read_study(matrix).stages["explore"].tuples
    for row in blocks_of(matrix).tables["design"]:
        assert stored[row.pop("index")].items() >= row.items()


def test_the_quantiles_are_those_of_the_fitted_laws():
    laws = {
        "normal": lambda p: scipy.stats.norm(p["mean"], p["sd"]),
        "lognormal": lambda p: scipy.stats.lognorm(p["shape"], scale=p["scale"]),
        "gamma": lambda p: scipy.stats.gamma(p["shape"], scale=p["scale"]),
        "weibull": lambda p: scipy.stats.weibull_min(p["shape"], scale=p["scale"]),
    }
    for fit in fit_families([3, 4, 6, 7, 12], 2).ranked:
        levels = np.array([fit.p, 0.5, 0.99])
        assert quantiles(fit, levels) == pytest.approx(laws[fit.family](fit.parameters).ppf(levels))
        assert quantiles(fit, levels)[0] == pytest.approx(2)


@pytest.mark.parametrize(("last", "runs"), [("explore", 1), ("explore", 40), ("exploit", 21)])
def test_a_study_that_was_stopped(berlin, tmp_path, blocks_of, last, runs):
    whole = read_study(berlin)
    with claim_study(tmp_path / "a.h5") as part:
        part.set_instances(whole.instances)
        for name in dict.fromkeys(["explore", last]):
            part.put_stage(whole.stages[name])
            with part.recording(name) as receive:
                receive(whole.outcomes(name).select(slice(runs if name == last else None)))
    found = blocks_of(tmp_path / "a.h5")
    assert f"The {last} stage lacks" in found.text
    assert sum(row["runs"] for row in found.tables[f"{last}-ranking"]) == runs
    assert render(found.plots[f"{last}-boxes"].drawing, "png")


def test_an_assignment_is_no_tour(tmp_path, blocks_of):
    problem = Qap.from_matrices(*np.random.default_rng(1).integers(0, 9, (2, 6, 6)), "six")
    best = mpiaco.solve(problem, runs=3, iterations=3, study=tmp_path / "a.h5").best
    found = blocks_of(tmp_path / "a.h5")
    assert "Best tour" not in found.titles
    assert problem.cost([row["place"] - 1 for row in found.tables["best-solution"]]) == best
    assert render(found.plots["best-solution"].drawing, "png")
