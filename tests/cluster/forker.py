"""Run one job for each line of input: RANKS COMMAND [ARGS]. Ranks are forked, to save the imports.

It prints the ranks' process ids as a job starts, and its exit status as it ends.
"""

import contextlib
import os
import sys
import tempfile

from mpiaco.cli import main
from mpiaco.parallel import launch, local


class ForkedJob(local._Job):
    def _spawn(self, rank, command, environment):
        if not (process := os.fork()):
            local._die_with_parent()
            # A copy, since the exit closes the socket on its way out, before MPI ends.
            os.environ.update(environment, PMI_FD=str(os.dup(int(environment["PMI_FD"]))))
            sys.exit(main(command))
        print(process, end="\n" if rank == self._size - 1 else " ", file=answers, flush=True)
        return process


answers = os.fdopen(os.dup(1), "w")
os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for line in ("explore --sampler random --samples 2", "exploit --top 2 --confirm-runs 2"):
        assert main(f"{line} --runs 2 --iterations 2".split()) == 0
launch.start.cache_clear()

while line := sys.stdin.readline():
    ranks, *command = line.split()
    if not (launcher := os.fork()):
        local._die_with_parent()
        os._exit(ForkedJob(int(ranks)).run(command))
    print(os.waitstatus_to_exitcode(os.waitpid(launcher, 0)[1]), file=answers, flush=True)
