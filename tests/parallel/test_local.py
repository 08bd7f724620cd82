"""The launcher for one machine."""

import signal
import subprocess
import sys

import psutil
import pytest

from mpiaco.parallel.local import launcher

pytestmark = pytest.mark.usefixtures("mpich")

PRELUDE = "import os, sys, time; rank = int(os.environ['PMI_RANK'])\n"
MPI = "from mpi4py.MPI import COMM_WORLD as world\n"


def start(program):
    command = [*launcher(3), sys.executable, "-c", PRELUDE + program]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize(
    ("program", "status", "message"),
    [
        (MPI + "sys.exit(world.allreduce(rank + 1) * (rank == 1))", 6, ""),
        (MPI + "rank == 2 and world.Abort(69); world.Barrier()", 69, ""),
        (MPI + "rank == 2 and os.kill(os.getpid(), 9); world.Barrier()", 137, "by SIGKILL"),
        (MPI + "rank == 2 and os._exit(0); world.Barrier()", 1, "Rank 2 exited"),
        ("rank == 2 and sys.exit(3)\n" + MPI, 3, ""),
        ("rank == 2 and sys.exit()\n" + MPI, 1, "Rank 2 exited"),
    ],
)
def test_the_job_ends_with_the_status_of_the_rank_that_failed(program, status, message):
    job = start(program)
    assert message in job.communicate(timeout=60)[1]
    assert job.returncode == status


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 75), (signal.SIGKILL, -9)])
def test_no_rank_outlives_the_launcher(number, status):
    job = start(MPI + "print(flush=True); time.sleep(600)")
    job.stdout.readline()
    job.send_signal(number)
    job.communicate(timeout=60)  # The pipes stay open while any rank lives.
    assert job.returncode == status
