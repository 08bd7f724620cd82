"""Small files of the kinds that break other tools. cases.csv has their answers, by brute force."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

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
