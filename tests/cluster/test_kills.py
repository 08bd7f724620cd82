"""SIGKILL at random moments, and a full disk. MPIACO_KILLS sets the number of kills."""

import contextlib
import os
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import psutil
import pytest

from mpiaco.parallel import local
from mpiaco.study.store import read_study
from tests.cluster.network import network
from tests.cluster.studies import contents, digests, saved_runs, wait_for

KILLS = int(os.environ.get("MPIACO_KILLS", "6"))
RUNS = 100 if KILLS < 20 else 400
STAGES = [
    f"explore --sampler random --samples 5 --ants 64 --iterations 50 --runs {RUNS}",
    f"exploit --top 2 --runs {RUNS // 2} --confirm-runs {RUNS // 2}",
]


@pytest.fixture
def net(tmp_path_factory, in_tmp_path, mpich):
    with network(tmp_path_factory.mktemp("network")) as made:
        yield made


def start(net, line, ranks):
    command = [sys.executable, "-m", local.__name__, ranks, sys.executable, "-m", "mpiaco"]
    return net.start(*command, *line.split(), MPIACO_SAVE_SECONDS="0.05")


def half_written(study):
    return {*study.parent.glob(".*.tmp"), *study.parent.glob("*.shards/.*.tmp")}


def kill(net, job, ranks, study, dice):
    """Kill one rank or all. Returns the kind of moment, or None if the job had ended by then."""
    moment = dice.choices(["start", "search", "write"], [1, 3, 3])[0]
    before, litter, delay = saved_runs(study), half_written(study), dice.random()
    victim = dice.choice([0, dice.randrange(ranks), None])

    def until(condition, nap=0.05):
        wait_for(lambda: job.poll() is not None or condition(), nap=nap)

    until(lambda: len(net.ranks()) >= ranks)
    with contextlib.suppress(psutil.NoSuchProcess):
        victims = [
            each for each in net.ranks() if victim in (None, int(each.environ()["PMI_RANK"]))
        ]
        if moment == "write":
            until(lambda: half_written(study) - litter, nap=0.0005)
        elif moment == "search":
            until(lambda: saved_runs(study) > before)
        time.sleep(delay * {"start": 2, "search": 0.3, "write": 0}[moment])
        for process in victims:
            process.send_signal(signal.SIGKILL)
    err = job.communicate(timeout=180)[1]
    wait_for(lambda: not net.ranks())
    assert saved_runs(study) >= before and "Error" not in err, err
    return moment if job.returncode else None


def assert_part_of(whole, study):
    if not study.exists():
        return
    part = read_study(study)
    for name in part.stages:
        runs, all_runs = part.outcomes(name), whole.outcomes(name)
        kept = np.isin(all_runs.index << 32 | all_runs.run, runs.index << 32 | runs.run)
        assert digests(runs) == digests(all_runs.select(kept))


def test_kills_leave_a_readable_study_that_resumes_to_the_unbroken_one(net, cli, capsys):
    for line in STAGES:
        assert cli(f"{line} --study unbroken.h5").returncode == 0
    whole, dice, seen = read_study("unbroken.h5"), random.Random(KILLS), Counter()
    kills = studies = torn = 0
    while kills < KILLS:
        study = Path(str(studies := studies + 1), "job.h5")
        for line in STAGES:
            while True:
                ranks = dice.choice([1, 1, 2, 2, 3, 4])
                group = dice.choice([1, 1, dice.randint(1, ranks)])
                job = start(net, f"{line} --study {study} --ranks-per-colony {group}", ranks)
                if kills == KILLS or not (moment := kill(net, job, ranks, study, dice)):
                    break
                kills, torn = kills + 1, torn + bool(half_written(study))
                seen[moment] += 1
                assert_part_of(whole, study)
            assert job.wait(timeout=300) == 0, job.communicate()
        assert contents(study) == contents("unbroken.h5")
        assert list(study.parent.iterdir()) == [study]
    with capsys.disabled():
        print(f" {kills} kills in {studies} studies: {dict(seen)}; {torn} left half a file")


def test_a_killed_job_leaves_no_shared_memory(net):
    program = "import os; from mpiaco import parallel; parallel.world(); os.kill(os.getpid(), 9)"
    assert net.start(*local.launcher(2), sys.executable, "-c", program).wait(timeout=60) == 137
    assert net.run("ls", "/dev/shm") == ""


def test_a_full_disk_ends_the_job_with_one_message_and_it_resumes(net, cli):
    Path("small").mkdir()
    net.run("mount", "-t", "tmpfs", "-o", "size=256k", "none", "small")
    line = "explore --sampler random --samples 1 --ants 64 --iterations 50 --runs"
    job = start(net, f"{line} 100000 --study small/job.h5", 2)
    err = job.communicate(timeout=180)[1]
    assert job.returncode == 2 and "Traceback" not in err
    assert err.count("Cannot save small/job.h5: No space left on device") == 1

    net.run("cp", "-r", "small", "roomy")
    assert saved_runs("roomy/job.h5")
    assert "already" in cli(f"{line} 300 --study roomy/job.h5").stderr
    cli(f"{line} 300 --study alone.h5")
    assert contents("roomy/job.h5")["explore"] == contents("alone.h5")["explore"]
