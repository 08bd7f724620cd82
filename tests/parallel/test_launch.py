"""Whole jobs, each under its own launcher."""

import os
import subprocess
import sys

import pytest

from mpiaco.parallel.local import launcher

pytestmark = pytest.mark.usefixtures("mpich")

PRELUDE = """
import sys
from mpiaco import parallel
from tests.parallel.toys import *
"""


def launch(program, ranks=1, **environment):
    command = [*launcher(ranks), sys.executable, "-c", program]
    environment = os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=90)


def test_open_mpis_launcher_is_refused_before_mpich_aborts():
    job = launch(PRELUDE + "parallel.world()", OMPI_COMM_WORLD_SIZE="2", PMIX_RANK="0")
    assert "InputError: Open MPI's mpirun started this program" in job.stderr


def test_threads_are_limited_before_numpy_loads():
    job = launch(
        "import os, sys; from mpiaco.parallel import limit_threads; limit_threads();"
        "print('numpy' in sys.modules, os.environ['OPENBLAS_NUM_THREADS'])"
    )
    assert job.stdout == "False 1\n"


def test_one_process_does_not_start_mpi():
    program = "import logging; logging.basicConfig(level='INFO')" + PRELUDE
    program += "print(len(outcomes_of([batch(0, 3)])), 'mpi4py' in sys.modules)"
    job = launch(program, SLURM_NTASKS="4")
    assert (job.stdout, job.stderr) == ("3 False\n", "")


def test_without_mpi_it_runs_alone_and_says_so(tmp_path):
    program = "import logging; logging.basicConfig(level='INFO')" + PRELUDE
    program += f"sys.executable = '{tmp_path}/python'; print(len(outcomes_of([batch(0, 3)])))"
    job = launch(program, MPI4PY_LIBMPI="absent.so", PATH=str(tmp_path))
    assert job.stdout == "3\n"
    assert job.stderr.count("runs as one process") == 1


def test_a_launcher_without_a_library_is_refused():
    job = launch(PRELUDE + "parallel.world()", MPI4PY_LIBMPI="absent.so", PMI_SIZE="2")
    assert "InputError: An MPI launcher started this program, but no MPI library" in job.stderr


def test_a_launcher_that_the_library_does_not_know_is_refused():
    job = launch(PRELUDE + "parallel.world()", SLURM_STEP_NUM_TASKS="4")
    assert "InputError: The launcher started 4 processes (SLURM_STEP_NUM_TASKS)" in job.stderr


def test_sixteen_ranks_make_the_same_runs_in_teams_of_any_size():
    program = """
batches = [batch(index, 9, predicted=index + 1) for index in range(4)]
for size in (1, 3, 5, 16):
    assert_right(outcomes_of(batches, ranks_per_colony=size), batches)
    assert_right(outcomes_of([batch(0, 2)], ranks_per_colony=size), [batch(0, 2)])
sys.stdout.write("+")
"""
    job = launch(PRELUDE + program, 16)
    assert (job.returncode, job.stdout, job.stderr) == (0, "+" * 16, "")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("outcomes_of([batch(0, 9, seconds=600, mishap='crash', victim=1)])", "the toy broke"),
        ("outcomes_of([batch(0, 9, mishap='exit', victim=1)], ranks_per_colony=2)", "the toy left"),
        ("outcomes_of([batch(0, 9, mishap='crash', victim=0)], ranks_per_colony=2)", "toy broke"),
        ("parallel.collective(lambda: {}['absent'])()", "KeyError: 'absent'"),
        ("parallel.collective(lambda: lambda: 0)()", "pickle"),
        ("parallel.world().rank or sys.exit(); outcomes_of([batch(0, 9)])", "rank 0 exited"),
        ("parallel.world().rank and 1 / 0; outcomes_of([batch(0, 9)])", "ZeroDivisionError"),
    ],
)
def test_a_failure_on_one_rank_ends_the_job_with_its_message(program, message):
    job = launch(PRELUDE + program, 2)
    assert job.returncode
    assert message in job.stderr


def test_a_refusal_by_one_rank_of_a_team_ends_the_job_with_status_2():
    program = """
parallel.teams._PATIENCE = 0.1
outcomes_of([batch(0, 9, mishap='refusal', victim=1)], ranks_per_colony=2)
"""
    job = launch(PRELUDE + "import mpiaco.parallel.teams" + program, 2)
    assert job.returncode == 2
    assert "the toy refuses" in job.stderr
    assert "Traceback" not in job.stderr


def test_a_signal_to_the_launcher_stops_every_rank_quietly():
    program = """
import os, psutil, signal
from mpiaco.errors import Stopped
def progress(fraction):
    launcher = next(each for each in psutil.Process().parents() if each.ppid() == TESTS)
    launcher.send_signal(signal.SIGUSR1)
try:
    outcomes_of([batch(0, 9, seconds=600)], progress=progress)
except Stopped:
    sys.exit(75)
"""
    job = launch(PRELUDE + program.replace("TESTS", str(os.getpid())), 3)
    assert (job.returncode, job.stderr) == (75, "")
