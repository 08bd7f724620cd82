"""A study of a tenth of a million real runs, and one of a million, each in a process of its own.

python -m benchmarks.million [RUNS]

Times are CPU times of all threads, so other load on the machine does not count.
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mpiaco
from mpiaco import parallel

TUPLES = 100


def study(runs):
    from mpiaco.colony.solver import Colony

    searching, run = 0.0, Colony.run

    def timed(colony, parameters, seed, team, tick):
        def untimed():
            nonlocal searching
            began, stop = time.thread_time(), tick()
            searching -= time.thread_time() - began
            return stop

        nonlocal searching
        began, outcome = time.thread_time(), run(colony, parameters, seed, team, untimed)
        searching += time.thread_time() - began
        return outcome

    Colony.run = timed
    options = {"sampler": "random", "samples": TUPLES, "ants": 50, "iterations": 10}
    with tempfile.TemporaryDirectory() as folder:
        mpiaco.explore(study=Path(folder, "imports.h5"), runs=1, **options)
        path, searching, began = Path(folder, "study.h5"), 0.0, time.process_time()
        mpiaco.explore(study=path, runs=runs // TUPLES, **options)
        seconds, size = time.process_time() - began, path.stat().st_size
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"{runs:,} runs: {seconds:.1f} s, of which {1 - searching / seconds:.1%} outside the runs; "
        f"peak {peak / 1e6:.0f} MB; file {size / 1e6:.0f} MB"
    )


if __name__ == "__main__":
    parallel.limit_threads()
    if sys.argv[1:]:
        study(int(sys.argv[1]))
    else:
        for runs in (10**5, 10**6):
            subprocess.run([sys.executable, "-m", __spec__.name, str(runs)], check=True)
