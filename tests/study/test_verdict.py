import json
import math

import numpy as np
import pytest

from mpiaco.problems import load_instance
from mpiaco.study.evaluate import _judge
from mpiaco.study.evaluation import Resampling
from mpiaco.study.evidence import Evidence
from mpiaco.study.known import Known, Target
from mpiaco.study.sample import Sample

BERLIN = load_instance("berlin52")
COSTS = np.linspace(7560, 7900, 100)
SUMS = np.linspace(0.9e-3, 1.1e-3, 100)


def judge(sample, complete=None, target=None, problem=BERLIN, goal=(7542, "known optimum")):
    known = None if complete is None else Known(Target(*goal), [[0]], "search", complete)
    evidence = Evidence(problem, {0: sample}, sample.finished, (0, sample), known=known)
    return _judge(evidence, target, None, Resampling(0, 10, 1))


def test_a_proven_hazard_gives_a_figure_with_no_hit_and_what_certainty_costs():
    evaluation = judge(Sample(COSTS, SUMS, 0, 3000, 0.002), complete=True)
    assert evaluation.verdict.headline.endswith("probability 0.001, about 1 in 1,000.")
    runs, fewest, most, evaluations, seconds = evaluation.needed
    assert 0.999**runs <= 0.01 < 0.999 ** (runs - 1) and fewest < runs < most
    assert (evaluations, seconds) == (3000 * runs, 0.002 * runs)
    assert "contradict" in evaluation.verdict.contradiction


def test_an_unproven_hazard_is_not_passed_off_as_the_chance():
    verdict = judge(Sample(COSTS, SUMS), complete=False).verdict
    assert "between 0.00096" in verdict.headline and not verdict.measured
    assert verdict.facts["For 99%"].startswith("at least")
    assert "allows for tours not known" in verdict.facts["Method"]
    assert "there may be others" in verdict.facts["Known tours"]


def test_with_no_hit_and_no_hazard_there_is_a_bound_and_the_targets_that_are_reached():
    evaluation = judge(Sample(COSTS))
    assert evaluation.verdict.headline.endswith("at most 0.0362.")
    assert evaluation.verdict.facts["Looser targets"] == (
        "0.5% above: 6 of 100; 1% above: 17 of 100; 2% above: 39 of 100"
    )
    assert [each.gap for each in judge(Sample(COSTS + 500)).reached] == [0.005, 0.01, 0.02, 0.1]


def test_a_hazard_for_another_target_is_not_used():
    evaluation = judge(Sample(COSTS, SUMS), complete=True, target=7600)
    assert (evaluation.success.method, evaluation.success.p) == ("counted", 0.12)
    assert evaluation.known is None and "only counted" in evaluation.notes[0]


@pytest.mark.parametrize(
    ("found", "target", "method"),
    [(7550, (7550, "best of a search"), "hazard"), (7570, (7560, "best found"), "counted")],
)
def test_the_target_of_a_search_stands_until_a_run_beats_it(found, target, method):
    evaluation = judge(Sample(COSTS, SUMS), False, problem=None, goal=(found, "best of a search"))
    assert evaluation.target == target and evaluation.success.method.startswith(method)


def test_near_certainty_is_not_rounded_to_certainty():
    facts = judge(Sample(np.repeat([7542.0, 7600.0], [995, 5]))).verdict.facts
    assert facts["Any of 10"] == ">0.999 [>0.999, >0.999]"
    assert judge(Sample(np.full(100, 7542.0))).verdict.headline.endswith("at least 0.964.")


def test_a_rival_that_scored_higher_than_the_surest_tuple_is_named():
    steady, lucky = Sample(COSTS, SUMS), Sample(COSTS, np.append(SUMS[1:] / 10, 0.5))
    known = Known(Target(7542, "known optimum"), [[0]], "search", True)
    evidence = Evidence(BERLIN, {0: steady, 1: lucky}, COSTS, (0, steady), known=known)
    (note,) = _judge(evidence, None, None, Resampling(0, 10, 1)).notes
    assert note.startswith("Tuple 1 scored higher but less surely, 0.0051")


def test_failed_runs_are_misses():
    evaluation = judge(Sample(np.array([7542, 7600, math.inf, math.inf])))
    assert (evaluation.success.p, evaluation.judged.mean) == (0.25, 7571)
    assert (
        json.loads(json.dumps(evaluation.as_json(), allow_nan=False))["tuples"][0]["failures"] == 2
    )
