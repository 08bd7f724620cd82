"""What the executor costs, on a stand-in solver that only burns CPU time.

python -m benchmarks.executor [uneven | calls]...
"""

import json
import statistics
import subprocess
import sys
import time

import numpy as np

from mpiaco import parallel
from mpiaco.parallel.local import launcher
from mpiaco.runs import Batch, Outcome, run_seeds


class Burner:
    """Its outcomes have the size and the variety of those on berlin52."""

    def __init__(self):
        random = np.random.default_rng(1)
        self.shapes = [
            (
                random.permutation(52).astype(np.int32),
                np.sort(random.integers(1, 1500, 10)),
                np.sort(random.integers(7542, 20000, 10))[::-1].astype(float),
            )
            for _ in range(4096)
        ]

    def check(self, parameters, copies=1):
        pass

    def compile(self, parameters):
        pass

    def predicted_seconds(self, parameters):
        return parameters["predicted"]

    def useful_ranks(self, parameters):
        return 1

    def run(self, parameters, seed, team, tick):
        left = seconds = parameters["seconds"]
        while left > 0:
            until = time.thread_time() + min(left, 0.05)
            while time.thread_time() < until:
                pass
            left -= 0.05
            if left > 0:
                tick()
        tour, at, to = self.shapes[seed % 4096]
        return Outcome(to[-1], tour, at, to, 1500, seconds + seed % 1000003 * 1e-12)


def batches(seconds, runs, predicted=None):
    numbers = np.arange(runs)
    return [
        Batch(
            index,
            {"seconds": each, "predicted": predicted or each},
            numbers,
            run_seeds(1, str(index), numbers),
        )
        for index, each in enumerate(seconds)
    ]


def search(work):
    return parallel.execute([Burner()], work, len)


def uneven_job():
    seconds = np.sort(0.02 * 10 ** np.random.default_rng(1).random(60))
    return seconds.sum() / (parallel.world().size * search(batches(seconds, 1, predicted=1.0)))


def calls_job():
    solvers, work, times = [Burner()], batches([0.0] * 4, 2, predicted=1.0), []
    for _ in range(300):
        began = time.perf_counter()
        parallel.execute(solvers, work, len)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def on(ranks, job, *arguments):
    command = [
        *launcher(ranks),
        sys.executable,
        "-m",
        __spec__.name,
        job.__name__,
        *map(str, arguments),
    ]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def uneven():
    print(f"60 runs of 20 to 200 ms, unpredicted: two ranks are {on(2, uneven_job):.0%} busy")


def calls():
    one, two = (1e3 * on(ranks, calls_job) for ranks in (1, 2))
    print(f"execute() of 8 empty runs: {one:.2f} ms on one rank, {two:.2f} ms on two")


if __name__ == "__main__":
    names = sys.argv[1:] or ["uneven", "calls"]
    if names[0].endswith("_job"):
        answer = parallel.collective(globals()[names[0]])(*names[1:])
        if parallel.world().rank == 0:
            print(json.dumps(answer))
    else:
        parallel.limit_threads()
        for name in names:
            globals()[name]()
