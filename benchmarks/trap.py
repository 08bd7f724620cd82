"""`markov` from the command line, and its exact chain beside SciPy's sparse solvers.

python -m benchmarks.trap
"""

import os
import statistics
import subprocess
import sys
import time

import numpy as np

from mpiaco.trap.chain import Chain, solve_chain
from mpiaco.trap.model import Trap

COMMANDS = [
    "",
    "--horizon 22",
    "--horizon 26 --trials 0",
    "--trials 10000000",
    "--sweep alpha",
]


def command(options):
    """The wall seconds and peak megabytes of one process."""
    started = time.perf_counter()
    line = [sys.executable, "-m", "mpiaco", "markov", *options.split()]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e6


def median_seconds(function):
    times = []
    for _ in range(3):
        started = time.process_time()
        result = function()
        times.append(time.process_time() - started)
    return statistics.median(times), result


def beside_scipy(horizon):
    """SciPy is handed Q and R ready made, while our time includes expanding the tree."""
    from scipy.sparse import eye_array, linalg

    trap = Trap.of(horizon=horizon)
    chain = Chain.of(trap)
    system = (eye_array(len(chain.depth)) - chain.Q).T.tocsc()
    start = np.eye(1, len(chain.depth))[0]
    ours, exact = median_seconds(lambda: solve_chain(trap))
    theirs, expected = median_seconds(
        lambda: linalg.spsolve_triangular(system, start, unit_diagonal=True) @ chain.R
    )
    print(
        f"\nHorizon {horizon}, CPU time: {ours:.3f} s, and spsolve_triangular {theirs:.3f} s "
        f"({theirs / ours:.1f}x). They differ by {np.abs(expected - exact[:3]).max():.0e}."
    )


if __name__ == "__main__":
    print(f"{'mpiaco markov':26} {'seconds':>8} {'peak MB':>8}   (medians of 3)")
    for options in COMMANDS:
        seconds, megabytes = np.median([command(options) for _ in range(3)], axis=0)
        print(f"{options:26} {seconds:8.2f} {megabytes:8.0f}")
    beside_scipy(22)
