"""SIGKILL at random moments, and a full disk. MPIACO_KILLS sets the number of kills."""

import contextlib
import glob
import os
import random
import select
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from mpiaco.parallel import local
from mpiaco.study.store import read_study
from tests.cluster.network import network
from tests.cluster.studies import contents, digests, saved_runs, wait_for

KILLS = int(os.environ.get("MPIACO_KILLS", "12"))
RUNS = 200
STAGES = [
    f"explore --sampler random --samples 5 --ants 64 --iterations 50 --runs {RUNS}",
    f"exploit --top 2 --runs {RUNS // 2} --confirm-runs {RUNS // 2}",
]


@pytest.fixture
def net(tmp_path_factory, in_tmp_path, mpich):
    with network(tmp_path_factory.mktemp("network")) as made:
        yield made


class Jobs:
    """One job after another, from forker.py."""

    def __init__(self, forker):
        self._forker, self.ranks, self.status = forker, [], None

    def start(self, line, ranks):
        self._forker.stdin.write(f"{ranks} {line}\n".encode())
        self.ranks, self.status = list(map(int, self._forker.stdout.readline().split())), None
        assert len(self.ranks) == ranks

    def ended(self):
        if self.status is None and select.select([self._forker.stdout], [], [], 0)[0]:
            self.status = int(self._forker.stdout.readline())
        return self.status is not None


@pytest.fixture
def jobs(in_tmp_path, mpich):
    settings = {"MPIACO_SAVE_SECONDS": "0.05", "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1"}
    command = [sys.executable, "-m", "tests.cluster.forker"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=os.environ | settings, **pipes) as forker:
        yield Jobs(forker)
        forker.kill()


def half_written(study):
    return set(glob.glob(f"{study}.shards/.*.tmp"))  # noqa: PTH207, Path.glob fails if it vanishes


def kill(jobs, line, ranks, study, dice):
    """Kill one rank or all. Returns the kind of moment, or None if the job had ended by then."""
    moment = dice.choices(["start", "search", "write"], [1, 3, 3])[0]
    before, litter, delay = saved_runs(study), half_written(study), dice.random()
    victims = dice.choice([[0], [dice.randrange(ranks)], range(ranks)])
    jobs.start(line, ranks)
    if moment == "write":
        wait_for(lambda: jobs.ended() or half_written(study) - litter, nap=0.0005)
    elif moment == "search":
        wait_for(lambda: jobs.ended() or saved_runs(study) > before)
    time.sleep(0 if moment == "write" else 0.3 * delay)
    for rank in () if jobs.ended() else victims:
        with contextlib.suppress(ProcessLookupError):
            os.kill(jobs.ranks[rank], signal.SIGKILL)
    wait_for(jobs.ended)
    assert jobs.status in (0, 128 + signal.SIGKILL) and saved_runs(study) >= before
    return moment if jobs.status else None


def assert_part_of(whole, study):
    if not study.exists():
        return
    part = read_study(study)
    for name in part.stages:
        runs, all_runs = part.outcomes(name), whole.outcomes(name)
        kept = np.isin(all_runs.index << 32 | all_runs.run, runs.index << 32 | runs.run)
        assert digests(runs) == digests(all_runs.select(kept))


def test_kills_leave_a_readable_study_that_resumes_to_the_unbroken_one(jobs, cli, capsys):
    for line in STAGES:
        assert cli(f"{line} --study unbroken.h5").returncode == 0
    whole, dice, seen = read_study("unbroken.h5"), random.Random(7), Counter()
    kills = studies = torn = 0
    while kills < KILLS:
        study = Path(str(studies := studies + 1), "job.h5")
        for line in STAGES:
            while kills < KILLS:
                ranks = dice.choice([1, 1, 2, 2, 3, 4])
                group = dice.choice([1, 1, dice.randint(1, ranks)])
                options = f"--study {study} --ranks-per-colony {group}"
                if not (moment := kill(jobs, f"{line} {options}", ranks, study, dice)):
                    break
                kills, torn = kills + 1, torn + bool(half_written(study))
                seen[moment] += 1
                assert_part_of(whole, study)
            else:
                jobs.start(f"{line} --study {study}", 2)
                wait_for(jobs.ended)
            assert jobs.status == 0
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
    command = [*local.launcher(2), sys.executable, "-m", "mpiaco", *line.split(), 100000]
    job = net.start(*command, "--study", "small/job.h5", MPIACO_SAVE_SECONDS="0.05")
    err = job.communicate(timeout=180)[1]
    assert job.returncode == 2 and "Traceback" not in err
    assert err.count("Cannot save small/job.h5: No space left on device") == 1

    net.run("cp", "-r", "small", "roomy")
    assert saved_runs("roomy/job.h5")
    assert "already" in cli(f"{line} 300 --study roomy/job.h5").stderr
    cli(f"{line} 300 --study alone.h5")
    assert contents("roomy/job.h5")["explore"] == contents("alone.h5")["explore"]
