"""Small files of the kinds that break other tools. cases.csv has their answers, by brute force."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

import mpiaco
from mpiaco.study.store import read_study

DATA = Path(__file__).parent / "data"
CASES = list(csv.DictReader((DATA / "cases.csv").read_text().splitlines()))
MESSAGES = {"error: no tour exists (Fir unreachable)": "no tour exists.*Fir is unreachable"}


def cases(errors):
    chosen = [case for case in CASES if case["expected"].startswith("error") == errors]
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["file"] + case["options"])


def instance(case):
    return f"{shlex.quote(str(DATA / case['file']))} {case['options']}"


@cases(errors=False)
@pytest.mark.parametrize(
    "options", ["", "--algorithm as --ants 40 --beta 2 --iterations 200 --runs 8"]
)
def test_solve_finds_the_answer(cli, case, options):
    solved = cli(f"solve {instance(case)} {options} --json")
    assert solved.returncode == 0, solved.stderr
    assert json.loads(solved.stdout)["best"] == pytest.approx(float(case["expected"]), rel=1e-11)


@cases(errors=True)
@pytest.mark.parametrize("command", ["solve", "explore --samples 2"])
def test_a_fault_is_named(cli, case, command):
    refused = cli(f"{command} {instance(case)}")
    message = MESSAGES.get(case["expected"], re.escape(case["expected"].removeprefix("error: ")))
    assert (refused.returncode, refused.stdout) == (2, "")
    assert re.fullmatch(f"Error: .*{message}.*\n", refused.stderr)


@pytest.mark.parametrize(
    ("file", "warning"),
    [("rounds_to_zero.tsp", "rounds distances"), ("asymmetric_declared_tsp.tsp", "asymmetric")],
)
def test_a_surprise_is_pointed_out(cli, file, warning):
    assert warning in cli(f"score {shlex.quote(str(DATA / file))}").stderr


@cases(errors=False)
def test_a_study_finds_the_answer(cli, case):
    budget = "--samples 1 --explore-runs 2 --top 1 --runs 4 --confirm-runs 4 --bootstrap 100"
    studied = cli(f"eee {instance(case)} {budget} --no-report --json")
    assert studied.returncode == 0, studied.stderr
    target = json.loads(studied.stdout)["target"]
    assert target == pytest.approx(float(case["expected"]), rel=1e-11)


@pytest.mark.usefixtures("in_tmp_path")
@pytest.mark.parametrize(
    ("function", "options"),
    [
        ("explore", {"samples": 1, "runs": 2}),
        ("exploit", {"tuples": {0: {"alpha": 1}}, "runs": 2, "confirm_runs": 2}),
        ("eee", {"samples": 1, "top": 1, "runs": 2, "confirm_runs": 2, "report": False}),
        ("compare", {"configurations": ["as", "mmas"], "runs": 2}),
        ("tune", {"algorithm": "as", "budget": 100}),
    ],
)
def test_every_study_takes_a_paths_ends(function, options):
    ends = {"start": "alder", "end": "Hazel"}
    getattr(mpiaco, function)(DATA / "open_path.csv", study="s.h5", **ends, **options)
    study = read_study(Path("s.h5"))
    outcomes = study.outcomes(next(name for name in study.stages if name != "search"))
    route = outcomes.solution(best := int(outcomes.cost.argmin()))
    assert (route[0], route[-1]) == (0, 7)
    assert outcomes.cost[best] == mpiaco.score(DATA / "open_path.csv", route, **ends).cost


def test_a_path_does_not_hide_that_an_output_is_the_instance(cli):
    Path("stops.csv").write_text(text := (DATA / "open_path.csv").read_text())
    refused = cli("explore stops.csv --open --samples 1 --output stops.csv")
    assert refused.returncode == 2 and Path("stops.csv").read_text() == text
