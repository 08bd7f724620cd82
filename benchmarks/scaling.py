"""A model of large jobs from what can be measured on one machine, with checks of it.

python -m benchmarks.scaling [--pr1002 FILE] [predict | check]...

A sweep is played through the real schedule, with rank 0 as a single server. Its costs are measured
by giving it real outcomes as fast as it takes them. The network's and disk's speeds are assumed.
"""

import argparse
import heapq
import itertools
import json
import math
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import mpiaco
from benchmarks import ranks as measured
from mpiaco import parallel
from mpiaco.colony.solver import Colony
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages, worker
from mpiaco.parallel.dispatcher import Callbacks, Dispatcher
from mpiaco.parallel.job import Link
from mpiaco.parallel.local import launcher
from mpiaco.parallel.schedule import Schedule
from mpiaco.parallel.table import Table
from mpiaco.problems import load_instance
from mpiaco.study.store import Stage, claim_study
from mpiaco.team import Alone

MESSAGE_SECONDS = 30e-6
BYTES_A_SECOND = 1.25e9
DISK_BYTES_A_SECOND = 125e6
TICK_SECONDS = 0.05
"""Rank 0 computes too, and reads its messages between kernels."""
RANKS = (16, 256, 1024, 4096)
SAMPLE = 50_000


class Costs(NamedTuple):
    """Seconds, but for `size`."""

    run: float
    size: float
    """The bytes that one run adds to a report."""
    serial: float
    """For each run, while the other ranks wait: planning before, merging and ranking after."""
    booking: float
    """For each run, during the search: unpacking and saving."""
    message: float
    """For each report, with its answer."""


def cpu_seconds(function):
    began = time.process_time()
    function()
    return time.process_time() - began


def real_runs(instance, options):
    colony, made, began = Colony(load_instance(instance)), [], time.process_time()
    colony.compile(options)
    colony.run(options, 0, Alone(), bool)
    began = time.process_time()
    while time.process_time() - began < 1:
        made.append(colony.run(options, len(made), Alone(), bool))
    return made, (time.process_time() - began) / len(made)


def explore(instance, runs, run, options):
    """The command's wall time, and its CPU time outside the search, with `run` as the colony."""
    searches, execute = [], parallel.execute

    def timed(*arguments, **keywords):
        # The search begins with its first word of progress: no rank works before that.
        report, began = keywords["progress"], []
        keywords["progress"] = lambda fraction: (
            began.append(time.process_time()),
            report(fraction),
        )
        seconds = execute(*arguments, **keywords)
        searches.append(time.process_time() - began[0])
        return seconds

    def predicted(colony, parameters):
        """Unequal, so that the runs come back out of order, as real ones do."""
        return max(run.seconds, 1e-4) * (1 + 1e-3 * parameters["alpha"])

    plan = {"sampler": "random", "samples": 10, "runs": runs // 10, **options}
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(parallel, "execute", timed),
        mock.patch.object(Colony, "run", run),
        mock.patch.object(Colony, "predicted_seconds", predicted),
        mock.patch.object(Colony, "compile", lambda *_: None),
    ):
        began, path = time.perf_counter(), Path(folder, "study.h5")
        used = cpu_seconds(lambda: mpiaco.explore(instance, study=path, **plan))
        return time.perf_counter() - began, used - sum(searches)


def stand_in(made, seconds):
    def run(colony, parameters, seed, team, tick):
        pieces = math.ceil(seconds / TICK_SECONDS)
        for _ in range(pieces):
            time.sleep(seconds / pieces)
            tick()
        return made[seed % len(made)]._replace(seconds=seconds + seed * 1e-25)

    run.seconds = seconds
    return run


def report_costs(made, runs, reports):
    """Rank 0's time to take in, answer and save a report of so many runs, and its size."""
    outcomes = list(itertools.islice(itertools.cycle(made), runs))
    table = Outcomes.of(outcomes, index=0, run=np.arange(runs), seed=0)
    rows = np.zeros(4 * runs * reports, messages.ROW)
    rows["predicted"] = 1.0
    report = pickle.dumps(messages.Report(table, runs, 0, rows[:0], runs, False, [], None), 5)
    link = Link(parallel.World())
    link.mailbox.send = lambda ranks, message: [pickle.dumps(message) for _ in ranks]
    with tempfile.TemporaryDirectory() as folder, claim_study(Path(folder, "a.h5")) as study:
        study.put_stage(Stage("explore", {}, {0: {}}))
        study.save()
        with study.recording("explore") as receive:
            tasks = Table([])
            tasks.tasks.append((0, {}))
            leader = Dispatcher(link, tasks, rows, range(reports), Callbacks(receive, None, None))
            leader.act()

            def take_all():
                for team in range(reports):
                    leader.note(team, pickle.loads(report))
                    leader.act()
                leader.conclude()
                study.save()

            return cpu_seconds(take_all) / reports, len(report)


def costs_of(instance, options):
    made, seconds = real_runs(instance, options)
    explore(instance, 10, stand_in(made, 0), options)
    serial = explore(instance, SAMPLE, stand_in(made, 0), options)[1] / SAMPLE
    (one, small), (many, large) = report_costs(made, 1, 1000), report_costs(made, 201, 250)
    size = (large - small) / 200
    serial += size / DISK_BYTES_A_SECOND
    booking = (many - one) / 200 + size / BYTES_A_SECOND
    return Costs(seconds, size, serial, booking, one + 2 * MESSAGE_SECONDS)


def sweep_seconds(costs, runs, ranks):
    rows = np.zeros(runs, messages.ROW)
    rows["predicted"] = costs.run
    schedule, ahead = Schedule(rows, ranks), worker._PREFETCH_SECONDS
    period = min(max(0.25, ranks / worker._REPORTS_A_SECOND), worker._LONGEST_SILENCE)
    # The share of rank 0 that goes to the regular reports. It answers requests with the rest.
    load = (ranks - 1) * (costs.message / period + costs.booking / costs.run)
    if load >= 1:
        return runs * costs.serial + load * runs * costs.run / ranks
    run = costs.run * ranks / (ranks - load)
    notice = max(ahead, run)  # A team asks as it begins its last run, if not before.
    ends = [
        len(share) * run + team * costs.message for team, share in enumerate(schedule.scatter())
    ]
    requests, free = [(end - notice, team) for team, end in enumerate(ends)], 0.0
    heapq.heapify(requests)
    while schedule.unassigned:
        asked, team = heapq.heappop(requests)
        free = max(free, asked) + costs.message / (1 - load)
        schedule.ask(team, 2 * ahead)
        ((_, parcel),) = schedule.parcels()
        answered = free + TICK_SECONDS / 2
        ends[team] = max(ends[team], answered) + len(parcel) * run
        heapq.heappush(requests, (max(ends[team] - notice, answered), team))
    last_reports = max(free + ranks * costs.message, max(ends) + TICK_SECONDS / 2)
    return runs * costs.serial + last_reports


class Recorder(Alone):
    """A team of two that builds the first half of the ants, and notes what it would send."""

    size = 2

    def __init__(self):
        self.dense = self.sparse = 0

    def add(self, values):
        self.dense += values.nbytes
        values *= 2

    def join(self, rows):
        self.sparse += 2 * rows.nbytes
        return np.concatenate([rows, rows])


def colony_model(path, iterations=100):
    """An iteration's time at any number of ranks, from one rank's for all ants and for half."""
    colony, team = Colony(load_instance(path)), Recorder()
    options = {"algorithm": "as", "ants": 500, "iterations": iterations}
    colony.run({**options, "iterations": 1}, 0, Recorder(), bool)
    whole = cpu_seconds(lambda: colony.run(options, 1, Alone(), bool)) / iterations
    half = cpu_seconds(lambda: colony.run(options, 1, team, bool)) / iterations
    shared, size = 2 * (whole - half), (2 * team.dense + team.sparse) / iterations

    def seconds(ranks):
        # Five collectives, of which the Allreduce goes down a tree and up again.
        network = 6 * math.log2(ranks) * MESSAGE_SECONDS + size * (1 - 1 / ranks) / BYTES_A_SECOND
        return whole - shared + shared * math.ceil(500 / ranks) / 500 + network

    return whole, size, seconds


def predict(options):
    print(f"Predicted efficiency of a million runs at {RANKS} ranks:")
    for instance, iterations in (
        ("berlin52", 30),
        ("berlin52", 1000),
        ("a280", 100),
        ("a280", 1000),
    ):
        costs = costs_of(instance, {"iterations": iterations, "algorithm": "as", "ants": 100})
        shares = [10**6 * costs.run / n / sweep_seconds(costs, 10**6, n) for n in RANKS]
        print(
            f"{instance}, {iterations} iterations: a run {1e3 * costs.run:.1f} ms and "
            f"{costs.size:.0f} B; rank 0 {1e6 * costs.serial:.1f} + {1e6 * costs.booking:.1f} us a "
            f"run and {1e6 * costs.message:.0f} us a report:",
            *(f"{share:.0%}" for share in shares),
        )
    if options.pr1002:
        whole, size, seconds = colony_model(options.pr1002)
        gains = ", ".join(f"{whole / seconds(n):.1f}x at {n}" for n in (2, 4, 16, 256))
        print(f"One colony, {1e3 * whole:.1f} ms and {size / 1e3:.0f} kB an iteration: {gains}")


def sleeping_job(runs, seconds):
    """Runs that sleep, so that two cores can stand in for many."""
    outcome = mpiaco.runs.Outcome(
        9e3, np.arange(52, dtype=np.int32), np.ones(9, int), np.ones(9), 9, 0
    )
    explore("berlin52", 10 * parallel.world().size, stand_in([outcome], 0), {})
    return explore("berlin52", int(runs), stand_in([outcome], float(seconds)), {})[0]


def check(options):
    costs = costs_of("berlin52", {"iterations": 30, "algorithm": "as", "ants": 100})
    line = "explore berlin52 --sampler random --samples 10 --runs 200 --ants 100 --iterations 30"
    one, two = measured.medians(line, (1, 2), 3)
    model = sweep_seconds(costs._replace(run=one / 2000, serial=0), 2000, 2)
    print(f"2 ranks, real runs: the model {one / 2 / model:.1%}, measured {one / 2 / two:.1%}")
    for ranks, runs, seconds in ((16, 800, 0.1), (32, 8000, 0.02)):
        job = [sys.executable, "-m", __spec__.name, "sleeping_job", str(runs), str(seconds)]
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
    parser.add_argument("names", nargs="*", default=["predict", "check"])
    parser.add_argument("--pr1002", help="TSPLIB's pr1002.tsp")
    options = parser.parse_args()
    if options.names[0] == "sleeping_job":
        answer = sleeping_job(*options.names[1:])
        if parallel.world().rank == 0:
            print(answer)
    else:
        for name in options.names:
            globals()[name](options)
