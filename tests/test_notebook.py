"""What a notebook or a prompt shows of results and errors."""

import numpy as np
import pytest

import mpiaco
from mpiaco.study.score import Score
from mpiaco.study.solve import Solution


def test_a_route_shows_its_length_and_its_names():
    square = mpiaco.Instance.from_coordinates([[0, 0], [0, 3], [4, 3], [4, 0]], name="yard")
    found = mpiaco.solve(square, algorithm="as", iterations=5, start=0, end=3)
    assert repr(found) == "yard: length 10\n1 -> 2 -> 3 -> 4"


def test_a_long_tour_that_was_stopped_shows_in_a_few_lines():
    score = Score("large", 110.0, 100.0)
    shown = repr(Solution(score, np.arange(10_000), np.ones(1), {}, 1, 1.0, stopped=True))
    length, route, stopped = shown.splitlines()
    assert length == "large: length 110, 10% above the optimum of 100"
    assert route.endswith("59 -> ... -> 10000 -> 1")
    assert stopped.startswith("Stopped")


def test_each_stage_shows_its_finding_and_not_its_runs(in_tmp_path):
    explored = mpiaco.explore("berlin52", samples=2, runs=2, iterations=2, ants=5)
    exploited = mpiaco.exploit(top=2, runs=3, confirm_runs=4)
    evaluation = mpiaco.evaluate(bootstrap=0)
    title, best, *others = repr(explored).splitlines()
    assert "10 tuples x 2 runs" in title
    assert best.startswith(f"  tuple {explored.tuples[0].index}: alpha")
    assert len(others) == 4
    assert f"tuple {exploited.winner}, reached the target in 0 of 4 fresh runs" in repr(exploited)
    assert repr(evaluation).startswith(evaluation.verdict.headline + "\n  Parameters")


def test_an_error_shows_the_users_line_and_none_of_ours(tmp_path):
    cell = tmp_path / "cell.py"
    cell.write_text("mpiaco.solve(runs=0)\n")
    with pytest.raises(mpiaco.InputError) as raised:
        exec(compile(cell.read_text(), cell, "exec"), {"__name__": "__main__", "mpiaco": mpiaco})
    assert raised.value._render_traceback_() == [
        "---> mpiaco.solve(runs=0)",
        f"InputError: {raised.value}",
    ]
