"""Outside solvers through every command, in one process and as real jobs."""

import json
import math
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import mpiaco
from mpiaco.study.store import read_study

PARAMETERS = 'x "" i (0, 9)\nmode "" c (plain, shifted)\nby "" i (1, 3) | mode == "shifted"\n'
BOWL = "echo $(( ($5 - 3) * ($5 - 3) + ${7:-0} + $3 % 2 ))"
"""Its least cost, 0, takes x = 3, the plain mode and an even seed."""
FLAKY = f"case $5 in 8) echo out of memory >&2; exit 1;; 9) echo sorry; exit;; esac; {BOWL}"
SOLVER = "i --solver ./runner --parameters parameters.txt"
EEE = "--sampler grid --samples 60 --explore-runs 1 --top 3 --runs 8 --bootstrap 50 --no-report"


@pytest.fixture(autouse=True)
def parameters(in_tmp_path):
    Path("parameters.txt").write_text(PARAMETERS)


def answer(done):
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    found.get("needed", {}).pop("seconds", None)
    return found


def stored(path="results/i.h5", stage="explore"):
    study = read_study(Path(path))
    return study.outcomes(stage) if stage in study.stages else []


def test_solve_runs_the_default_or_what_is_set(cli, runner):
    runner(BOWL)
    assert answer(cli(f"solve {SOLVER} --json"))["parameters"] == {"x": 5, "mode": "plain"}
    found = answer(cli(f"solve {SOLVER} --set x=3 --set mode=shifted --set by=3 --runs 9 --json"))
    assert (found["best"], set(found["costs"])) == (3, {3, 4})
    assert "i: cost 0\n" in cli(f"solve {SOLVER} --set x=3 --runs 9").stdout


def test_the_stages_one_by_one_with_failures(cli, runner):
    runner(FLAKY)
    done = cli(f"explore {SOLVER} --sampler grid --samples 60 --runs 2 --json")
    ranked = answer(done)["tuples"]
    assert done.stderr.count("A run failed") == 1 and "out of memory" in done.stderr
    assert ranked[0]["parameters"] == {"x": 3, "mode": "plain"}
    assert {row["parameters"]["x"] for row in ranked[-8:]} == {8, 9}
    assert len({json.dumps(row["parameters"]) for row in ranked}) == len(ranked) == 40
    runs = stored()
    said = [runs.failure(row) for row in np.flatnonzero(np.isinf(runs.cost))]
    assert sum("stderr: out of memory" in text for text in said) == len(said) / 2 == 8

    assert cli("exploit i --solver ./runner --top 3 --runs 8 --confirm-runs 200").returncode == 0
    success = answer(cli("evaluate i --bootstrap 50 --json"))["success"]
    assert success["runs"] == 200 and success["low"] < 0.5 < success["high"]
    assert cli("export i --output runs.csv").returncode == 0
    assert "out of memory" in Path("runs.csv").read_text()
    assert cli("report i").returncode == 0
    assert "out of memory" in Path("results/i.html").read_text()


def test_the_top_tuples_of_a_sample_differ(cli, runner):
    runner(BOWL)
    assert cli(f"explore {SOLVER} --samples 16 --runs 1").returncode == 0
    top = answer(cli("exploit i --solver ./runner --top 9 --runs 1 --confirm-runs 1 --json"))
    assert len({json.dumps(row["parameters"]) for row in top["tuples"]}) == 9


@pytest.mark.parametrize(
    ("option", "text"),
    [("--parameters", "name,low,high,type\npop-Size,7,7,integer"), ("--tuples", "pop-Size,x\n7,")],
)
def test_a_csv_file_keeps_the_solvers_spelling(cli, runner, option, text):
    runner('[ "$5" = --pop-Size ] && echo $6')
    Path("own.csv").write_text(text)
    found = answer(cli(f"explore i --solver ./runner {option} own.csv --runs 1 --json"))
    assert found["tuples"][0]["costs"] == [7]


def test_tune(cli, runner):
    runner(FLAKY)
    found = answer(cli(f"tune {SOLVER} --budget 200 --json"))
    assert answer(cli("recommend i --json --study " + found["study"]))["parameters"] == {
        "x": 3,
        "mode": "plain",
    }
    runner("echo no licence >&2; exit 1")
    done = cli(f"tune {SOLVER} --budget 200 --study other.h5")
    assert done.returncode == 2 and "no licence" in done.stderr


def test_compare(cli, runner):
    runner(BOWL)
    done = cli(f"compare {SOLVER} -c 'near: x=4' -c 'far: x=7' --runs 12")
    assert done.returncode == 0 and "near is better" in " ".join(done.stdout.split()), done


def test_a_changed_or_missing_runner_adds_no_runs_to_a_study(cli, runner):
    runner(BOWL)
    assert cli(f"explore {SOLVER} --sampler random --samples 4 --runs 1").returncode == 0
    runner(BOWL + " 1")
    assert "give that --solver" in cli("exploit i").stderr
    for line in (
        "exploit --study results/i.h5",
        "exploit i --solver ./runner",
        f"explore {SOLVER} --runs 2",
    ):
        done = cli(line)
        assert done.returncode == 2 and "runner (version" in done.stderr, done
    assert len(stored()) == 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("explore i --solver ./runner", "needs --parameters"),
        ("explore --parameters parameters.txt", "needs --solver"),
        ("solve --solver ./runner", "name an INSTANCE"),
        (f"solve {SOLVER} --output a.tour", "gives only a cost"),
        (f"solve {SOLVER} --set mode=other", "one of plain, shifted"),
        (f"solve {SOLVER} --set x=1.5", "a whole number"),
        (f"solve {SOLVER} --set chart=1", "--set cannot fix chart"),
        (f"explore {SOLVER} --set start=1", "--set cannot fix start"),
        (f"explore {SOLVER} --output parameters.txt", "also uses that file"),
        (f"explore {SOLVER} --output runner", "also uses that file"),
        ("tune i --solver 'sh runner' --parameters parameters.txt --output runner", "also uses"),
        (f"solve {SOLVER} --timeout 0", "above 0"),
        (f"explore {SOLVER} --preset paper", "our own colonies"),
    ],
)
def test_bad_input(cli, runner, line, cause):
    runner(BOWL)
    done = cli(line)
    assert done.returncode == 2 and cause in done.stderr, done


def test_ranks_give_the_same_study_as_one_process(cli, launch, runner):
    runner(FLAKY)
    line = f"eee {SOLVER} {EEE} --confirm-runs 10 --json --study"
    assert answer(launch(f"{line} job.h5", 3)) == answer(cli(f"{line} alone.h5"))
    job, alone = stored("job.h5"), stored("alone.h5")
    assert [*map(job.failure, range(len(job)))] == [*map(alone.failure, range(len(alone)))]
    assert np.array_equal(job.cost, alone.cost)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_runner_that_always_fails_stops_the_study_early(cli, launch, runner, ranks):
    runner("echo >> calls; sleep 0.02; echo no licence >&2; exit 1")
    line = f"explore {SOLVER} --sampler random --samples 40 --runs 100"
    done = launch(line, ranks) if ranks > 1 else cli(line)
    assert done.returncode == 2 and done.stderr.count("no licence") == 1, done
    assert len(Path("calls").read_text()) < 200
    runner(BOWL)
    assert cli(f"explore {SOLVER} --sampler random --samples 2 --runs 1").returncode == 0


@pytest.mark.parametrize(("ranks", "stop"), [(2, signal.SIGTERM), (1, signal.SIGKILL)])
def test_no_runner_outlives_its_job(start, runner, living, ranks, stop):
    runner("sleep 99 & echo $! $$ >> pids; wait")
    Path("pids").touch()
    job, deadline = start(f"explore {SOLVER} --runs 1", ranks), time.monotonic() + 120
    while len(pids := Path("pids").read_text().split()) < 2 * ranks:
        assert job.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)
    for rank in [psutil.Process(int(pid)).parent() for pid in pids[1::2]]:
        rank.send_signal(stop)
    job.communicate(timeout=60)
    assert job.returncode == (75 if stop == signal.SIGTERM else -stop)
    assert not living("pids", seconds=20)
    assert not Path("results/i.h5").exists() or not len(stored())


def test_a_function_goes_through_the_three_stages():
    def solver(instance, seed, x, kind):
        return math.floor(abs(x - 2)) + (kind == "poor") + (seed % 4 > 0)

    evaluation = mpiaco.eee(
        "toy",
        solver=solver,
        space={"x": (0.0, 9.0), "kind": ["poor", "good"]},
        sampler="sobol",
        samples=32,
        confirm_runs=400,
        bootstrap=50,
        report=False,
    )
    assert (
        evaluation.success.runs == 400 and evaluation.success.low < 0.25 < evaluation.success.high
    )


def test_iraces_own_example_runs_unchanged(cli, irace):
    folder = irace / "examples/target-runner-python/trivial"
    solver = f"--solver {folder}/target-runner.py --parameters {folder}/parameters.txt"
    ranked = answer(cli(f"explore i {solver} --sampler sobol --samples 4 --runs 1 --json"))
    assert {row["parameters"]["ptype"] for row in ranked["tuples"]} == {"a", "b"}
    for row in ranked["tuples"]:
        assert row["costs"] == [row["parameters"].get("param1") or row["parameters"]["param2"]]


@pytest.mark.skipif(not shutil.which("xz"), reason="xz is not installed")
def test_a_real_program_is_tuned_and_evaluated(cli, runner):
    runner(
        'f=$4; shift 4; IFS=; xz -c --lzma2="dict=64KiB$*" "$f" > $$.xz && wc -c < $$.xz; rm $$.xz'
    )
    Path("parameters.txt").write_text(
        'lc ",lc=" i (0, 4)\nlp ",lp=" i (0, "4 - lc")\npb ",pb=" i (0, 4)\n'
    )
    np.random.default_rng(0).geometric(0.01, 5000).astype("<u4").tofile("i")
    found = answer(cli(f"eee {SOLVER} {EEE} --confirm-runs 5 --json"))
    (winner,) = read_study(Path("results/i.h5")).stages["confirm"].tuples.values()

    def size(**options):
        words = ",".join(f"{name}={value}" for name, value in options.items())
        return len(subprocess.check_output(["xz", "-c", f"--lzma2={words}", "i"]))

    assert stored(stage="confirm").cost.tolist() == [size(dict="64KiB", **winner)] * 5
    assert size(dict="64KiB", **winner) < size(dict="64KiB") and found["success"]["p"] == 1


def test_a_file_whose_name_is_not_utf_8_is_printed_and_reported(cli, runner):
    runner(BOWL)
    Path(name := "caf\udce9").touch()
    solver = SOLVER.replace("i", name, 1)
    assert (
        "caf\\udce9: 2 runs" in cli(f"compare {solver} -c x=1 -c x=3 --runs 2 --study s.h5").stdout
    )
    assert cli("report --study s.h5").returncode == 0
    assert "caf?" in Path("s-files/compare-configurations.csv").read_text()
