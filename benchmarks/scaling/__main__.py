"""A model of large jobs from what can be measured on one machine, with checks of it.

python -m benchmarks.scaling [--pr1002 FILE] [predict | check | replay]...

The network's and the disk's speeds are assumed.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

import mpiaco
from benchmarks import ranks as measured
from benchmarks.scaling.costs import DISK_BYTES_A_SECOND, TICK_SECONDS, Workload, costs_of
from benchmarks.scaling.sliced import colony_model
from benchmarks.scaling.sweep import arrivals, sweep_seconds
from mpiaco import parallel
from mpiaco.colony.solver import Colony
from mpiaco.parallel.local import launcher

RANKS = (16, 256, 1024, 4096)
RUNS = 10**6
WORKLOADS = ("a280", 1000), ("a280", 100), ("berlin52", 1000), ("berlin52", 30)


def predict(options):
    print(f"Predicted efficiency of a million runs at {RANKS} ranks:")
    for instance, iterations in WORKLOADS:
        costs = costs_of(Workload(instance, iterations))
        shares = [RUNS * costs.run / n / sweep_seconds(costs, RUNS, n) for n in RANKS]
        beside = costs.booking + costs.saving + costs.merging
        print(
            f"{instance}, {iterations} iterations: a run {1e3 * costs.run:.1f} ms and "
            f"{costs.size:.0f} B; rank 0 {1e6 * costs.serial:.1f} us a run alone, "
            f"{1e6 * beside:.1f} us beside the search, and {1e6 * costs.message:.0f} us a report:",
            *(f"{share:.1%}" for share in shares),
        )
    if options.pr1002:
        whole, size, seconds = colony_model(options.pr1002)
        gains = ", ".join(f"{whole / seconds(n):.1f}x at {n}" for n in (2, 4, 16, 256))
        print(f"One colony, {1e3 * whole:.1f} ms and {size / 1e3:.0f} kB an iteration: {gains}")


def replay(options, ranks=1024):
    """Rank 0's real planning, saving and merging, with outcomes that come when the model says.

    It has one core, on which it makes runs too, and a disk that is slowed to the assumed speed.
    """
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for instance, iterations in WORKLOADS[1:3]:
        workload = Workload(instance, iterations)
        costs = costs_of(workload)
        times = arrivals(costs, RUNS, ranks)
        with mock.patch.object(os, "fsync", slow_sync()):
            taken = workload.explore(RUNS, arriving(workload, times))
        ideal, model = RUNS * costs.run / ranks, sweep_seconds(costs, RUNS, ranks)
        print(
            f"Rank 0 of {ranks}, {instance}, {iterations} iterations: "
            f"the model {ideal / model:.1%}, measured {ideal / taken:.1%}"
        )


def arriving(workload, times):
    order = np.argsort(times, kind="stable")
    times = times[order]

    def search(rows, receive):
        began, given = time.perf_counter(), 0
        while given < len(rows):
            workload.run(given)
            if (due := np.searchsorted(times, time.perf_counter() - began)) > given:
                receive(workload.outcomes(rows[order[given:due]]))
                given = due

    return search


def slow_sync():
    sync, sizes = os.fsync, {}

    def slowed(descriptor):
        began, file = time.perf_counter(), os.fstat(descriptor)
        name = os.path.realpath(f"/proc/self/fd/{descriptor}")
        new, sizes[name] = file.st_size - sizes.get(name, 0), file.st_size
        sync(descriptor)
        time.sleep(max(new / DISK_BYTES_A_SECOND - (time.perf_counter() - began), 0))

    return slowed


def sleeping_job(runs, seconds):
    """The wall time of runs that sleep, so that two cores can stand in for many."""
    tour, counts = np.arange(52, dtype=np.int32), np.ones(9, int)
    outcome = mpiaco.runs.Outcome(9e3, tour, counts, np.ones(9), 9, seconds)

    def run(colony, parameters, seed, team, tick):
        pieces = math.ceil(seconds / TICK_SECONDS)
        for _ in range(pieces):
            time.sleep(seconds / pieces)
            tick()
        return outcome

    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(Colony, "run", run),
        mock.patch.object(Colony, "predicted_seconds", lambda *_: seconds),
        mock.patch.object(Colony, "compile", lambda *_: None),
    ):
        for name, each in (("imports.h5", parallel.world().size), ("study.h5", runs // 10)):
            began = time.perf_counter()
            mpiaco.explore(study=Path(folder, name), sampler="random", samples=10, runs=each)
        return time.perf_counter() - began


def check(options):
    costs = costs_of(Workload("berlin52", 30))
    line = "explore berlin52 --sampler random --samples 10 --runs 200 --ants 100 --iterations 30"
    one, two = measured.medians(line, (1, 2), 3)
    model = arrivals(costs._replace(run=one / 2000), 2000, 2).max()
    print(f"2 ranks, real runs: the model {one / 2 / model:.1%}, measured {one / 2 / two:.1%}")
    for ranks, runs, seconds in ((16, 800, 0.1), (32, 8000, 0.02)):
        job = [sys.executable, "-m", __package__, "sleeping_job", str(runs), str(seconds)]
        taken = json.loads(subprocess.check_output([*launcher(ranks), *job]))
        ideal, model = (
            runs * seconds / ranks,
            sweep_seconds(costs._replace(run=seconds), runs, ranks),
        )
        print(
            f"{ranks} ranks, {runs} runs that sleep {seconds} s: "
            f"the model {ideal / model:.1%}, measured {ideal / taken:.1%}"
        )


if __name__ == "__main__":
    parallel.limit_threads()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["predict", "check", "replay"])
    parser.add_argument("--pr1002", help="TSPLIB's pr1002.tsp")
    options = parser.parse_args()
    if options.names[0] == "sleeping_job":
        answer = sleeping_job(int(options.names[1]), float(options.names[2]))
        if parallel.world().rank == 0:
            print(answer)
    else:
        for name in options.names:
            globals()[name](options)
