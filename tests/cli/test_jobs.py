"""The command line as real processes, under mpirun and under signals."""

import json
import signal
import time
from pathlib import Path

import pytest

from mpiaco.errors import InputError
from mpiaco.study.store import read_study

STUDY = (
    "eee --no-report --sampler random "
    "--samples 7 --explore-runs 3 --runs 4 --confirm-runs 5 --bootstrap 50"
)


def runs_of(path):
    """Everything about every run but its time."""
    study = read_study(Path(path))
    return {
        name: [
            (runs.seed[i], runs.solution(i).tolist(), *map(list, runs.improvements(i)))
            for runs in [study.outcomes(name)]
            for i in range(len(runs))
        ]
        for name in study.stages
    }


def wait_for(condition, job):
    deadline = time.monotonic() + 120
    while not condition():
        assert job.poll() is None, job.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def stored_runs(path):
    try:
        study = read_study(Path(path))
    except InputError:
        return 0
    return sum(len(study.outcomes(name)) for name in study.stages)


@pytest.mark.parametrize(("ranks", "group"), [(1, 1), (2, 2), (3, 1), (3, 2), (16, 5)])
def test_any_rank_count_and_group_size_gives_the_same_study(cli, launch, ranks, group):
    alone = cli(f"{STUDY} --json --study alone.h5")
    done = launch(f"{STUDY} --json --study job.h5 --ranks-per-colony {group}", ranks)
    assert done.returncode == 0, done.stderr
    answers = [json.loads(job.stdout) for job in (done, alone)]
    for answer in answers:
        del answer["needed"]["seconds"]  # the one figure that comes from a clock
    assert answers[0] == answers[1]
    assert runs_of("job.h5") == runs_of("alone.h5")


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("line", "cause"),
    [("solve --ants x", "'x'"), ("explore none.tsp", "none.tsp"), ("evaluate", "berlin52.h5")],
)
def test_bad_input_gives_one_message_and_status_2(launch, ranks, line, cause):
    done = launch(line, ranks)
    assert (done.returncode, done.stdout) == (2, "")
    assert len(done.stderr.splitlines()) == 1 and cause in done.stderr


@pytest.mark.parametrize("line", ["--help", "--version", "solve --help", "score"])
def test_answers_are_printed_once(cli, launch, line):
    done = launch(line, 3)
    assert (done.returncode, done.stdout.split()) == (0, cli(line).stdout.split())


def test_a_killed_or_stopped_job_resumes_to_the_unbroken_study(cli, start, launch):
    line = "explore --sampler random --samples 5 --ants 200 --iterations 200 --json --runs"
    endless = f"{line} 20000 --study job.h5"

    job = start(endless)
    wait_for(lambda: stored_runs("job.h5"), job)
    job.kill()
    job.communicate()
    saved = stored_runs("job.h5")

    job = start(endless, 2)
    wait_for(lambda: stored_runs("job.h5") > saved, job)
    job.send_signal(signal.SIGUSR1)
    out, err = job.communicate(timeout=60)
    assert (job.returncode, out) == (75, "") and "Traceback" not in err

    resumed = launch(f"{line} 12 --study job.h5", 3)
    unbroken = cli(f"{line} 12 --study alone.h5")
    assert "already" in resumed.stderr
    assert json.loads(resumed.stdout)["tuples"] == json.loads(unbroken.stdout)["tuples"]
    assert runs_of("job.h5")["explore"] == runs_of("alone.h5")["explore"]


def test_ctrl_c_prints_and_writes_the_best_tour_so_far(cli, start):
    job = start("solve --algorithm as --time 1000 --json --output best.tour")
    assert any("left" in line for line in job.stderr)
    job.send_signal(signal.SIGINT)
    solved = json.loads(job.communicate(timeout=60)[0])
    assert (job.returncode, solved["stopped"], solved["costs"]) == (75, True, [])
    assert json.loads(cli("score berlin52 best.tour --json").stdout)["cost"] == solved["best"]
