"""The command-line contract, in this process."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import mpiaco
from mpiaco.colony.options import OPTIONS
from mpiaco.progress import Progress

DOCS = Path(__file__).parents[2] / "docs"
TRIANGLE = (
    "DIMENSION: 3\nTYPE: TSP\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 3 0\n3 0 4\n"
)


def test_json_is_one_object_with_the_promised_keys(cli):
    def printed(line):
        done = cli(f"{line} --json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    solved = printed("solve --runs 2 --iterations 3")
    assert {"best", "solution", "costs", "evaluations", "search_seconds"} <= solved.keys()
    assert sorted(solved["solution"]) == list(range(52))
    assert printed("score berlin52")["cost"] == 22205
    for line in ("explore --samples 1 --runs 2", "exploit --runs 2 --confirm-runs 3"):
        stage = printed(line)
        assert stage["search_seconds"] > 0
        for row in stage["tuples"]:
            assert {"index", "parameters", "costs"} <= row.keys() and len(row["costs"]) == 2
    whole = printed(
        "eee --samples 1 --explore-runs 2 --runs 2 --confirm-runs 3 --bootstrap 10 --no-report"
    )
    assert whole == printed("evaluate --bootstrap 10") and whole["winner"] == stage["winner"]


def test_the_bare_stages_follow_one_another(cli):
    assert "ranked by success" in cli("explore --iterations 2 --ants 16").stdout
    winner = re.search(r"The winner, tuple (\d+)", cli("exploit").stdout)[1]
    assert f"tuple {winner} reaches 7542" in cli("evaluate --bootstrap 0").stdout


def test_solve_prints_the_length_the_gap_and_the_route(cli):
    lines = cli("solve --algorithm as --iterations 1").stdout.splitlines()
    assert re.fullmatch(r"berlin52: length \d+, [\d.]+% above the optimum of 7542", lines[0])
    assert sorted(map(int, " ".join(lines[3:]).split())) == list(range(1, 53))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("explode", "no command 'explode'"),
        ("solve --antz 3", "--antz"),
        ("solve --ants many", "'many'"),
        ("solve --rho 1.5", "rho"),
        ("solve --target nan", "--target"),
        ("solve --seed -1", "--seed"),
        ("solve nowhere.tsp", "nowhere.tsp"),
        ("solve --time 1000 --output .", "cannot write ."),
        ("solve --time 1000 --output three.tsp/best.tour", "cannot write three.tsp/best.tour"),
        ("solve three.tsp --output three.tsp", "also uses that file"),
        ("score berlin52 three.tsp", "three.tsp"),
        ("explore --runs 0", "--runs"),
        ("explore --sampler random --runs 40000000", "more than"),
        ("explore --sampler best", "'best'"),
        ("explore --study three.tsp", "three.tsp"),
        ("explore --study three.tsp/s.h5 --sampler random", "three.tsp"),
        ("explore --output results/berlin52.h5", "also uses that file"),
        ("explore --tuples bad.csv --samples 4", "--tuples takes the place"),
        ("explore --tuples bad.csv", "in tuple 7, rho"),
        ("exploit", "run explore first"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(cli, line, cause):
    Path("three.tsp").write_text(TRIANGLE)
    Path("bad.csv").write_text("index,rho\n1,0.5\n7,3\n")
    done = cli(line)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1 and cause in done.stderr
    assert Path("three.tsp").read_text() == TRIANGLE and not list(Path().rglob("*.h5"))


def test_names_stay_text(cli):
    name = "[bold]x\x1b[2J:smile:"
    Path(f"{name}.tsp").write_text(TRIANGLE)
    done = cli(f"explore {shlex.quote(name)}.tsp --sampler random --samples 2")
    assert r"[bold]x\x1b[2J:smile:" in done.stdout and "\x1b" not in done.stdout


@pytest.mark.parametrize("command", ["solve", "explore", "exploit", "eee"])
def test_every_colony_option_is_offered(cli, command):
    offered = re.findall(r"^  --([\w-]+)", cli(f"{command} --help").stdout, re.MULTILINE)
    assert {name.replace("_", "-") for name in OPTIONS} <= set(offered)


@pytest.mark.parametrize("command", ["solve", "explore", "exploit", "eee", "compare", "tune"])
def test_a_long_help_puts_each_option_under_its_heading(cli, command):
    sections = {
        section.split()[0]: re.findall(r"^  --([\w-]+)", section, re.MULTILINE)
        for section in cli(f"{command} --help").stdout.split("\n\n")
    }
    assert "seed" in sections["Options:"]
    assert sections["Budget"] == ["iterations", "evaluations", "time"]
    assert "rho" in sections["Colony"]
    assert sections["Your"][0] == "solver"


def test_help_imports_nothing_heavy():
    script = "import sys, mpiaco.cli; mpiaco.cli.main(['--help']); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "mpiaco.cli.solve" in words
    assert {"numba", "scipy", "h5py", "mpi4py", "rich"}.isdisjoint(words)


def test_version(cli):
    assert cli("--version").stdout == f"mpiaco {mpiaco.__version__}\n"


def test_a_log_gets_few_whole_lines_of_progress_with_a_right_estimate(capsys, monkeypatch):
    monkeypatch.delenv("TTY_COMPATIBLE", raising=False)
    progress = Progress(clock=iter(range(601)).__next__)
    for second in range(601):
        progress("explore", second / 600)
    printed = capsys.readouterr()
    assert printed.out == "" and "\r" not in printed.err
    assert 5 < len(printed.err.splitlines()) < 20
    percent, left = re.findall(r"explore: (\d+)%, about (\d+) s left", printed.err)[-1]
    assert int(left) == pytest.approx(6 * (100 - int(percent)), abs=3)


def test_a_slow_start_does_not_inflate_the_estimate(capsys, monkeypatch):
    monkeypatch.delenv("TTY_COMPATIBLE", raising=False)
    progress = Progress(clock=iter([0, 30, 32]).__next__)
    for fraction in (0, 0.001, 0.101):
        progress("explore", fraction)
    assert capsys.readouterr().err == "explore: 10%, about 18 s left\n"


def test_a_terminal_gets_one_line_that_is_wiped_at_the_end(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    progress = Progress(clock=iter([0, 5, 10]).__next__)
    for fraction in (0, 0.5, 1):
        progress("explore", fraction)
    printed = capsys.readouterr().err
    assert "50%, about 5 s left" in printed and "\n" not in printed and printed.endswith("\x1b[K\r")


@pytest.mark.usefixtures("in_tmp_path")
def test_the_python_examples_of_the_manual_run():
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    names = {}
    exec("\n".join(examples), names)
    assert names["evaluation"].success.runs == 100
