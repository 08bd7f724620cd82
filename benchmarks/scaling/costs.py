"""What a run costs a worker and rank 0, measured by giving rank 0's own code real outcomes."""

import collections
import contextlib
import dataclasses
import functools
import pickle
import tempfile
import time
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import mpiaco
from mpiaco import parallel
from mpiaco.colony.solver import Colony
from mpiaco.outcomes import Outcomes, Ragged
from mpiaco.parallel import messages
from mpiaco.parallel.dispatcher import Callbacks, Dispatcher
from mpiaco.parallel.job import Link
from mpiaco.parallel.schedule import Schedule
from mpiaco.parallel.table import Table
from mpiaco.problems import load_instance
from mpiaco.study.store import Writer
from mpiaco.study.store.draft import Draft
from mpiaco.team import Alone

MESSAGE_SECONDS = 30e-6
BYTES_A_SECOND = 1.25e9
DISK_BYTES_A_SECOND = 125e6
TICK_SECONDS = 0.05
"""Rank 0 computes too, and reads its messages between kernels."""
TUPLES = 100
SAMPLE = 400_000


class Costs(NamedTuple):
    """Seconds for each run, unless it says otherwise."""

    run: float
    size: float
    """The bytes that a run adds to a report. It adds no more to a file."""
    serial: float
    """While the other ranks wait: planning before the search, tidying and ranking after it."""
    booking: float
    """Taking the run out of its report."""
    saving: float
    merging: float
    """The CPU's time to put it in a shard, and in the study file. The disk's is extra."""
    message: float
    """For each report, with its answer."""


class Workload:
    """A second's real runs, from which the outcomes of any number are made."""

    def __init__(self, instance, iterations):
        self.instance, self.options = instance, {"iterations": iterations, "ants": 100}
        self._colony, self._rng = Colony(load_instance(instance)), np.random.default_rng(1)
        self.run(0)
        self.made, began = [], time.process_time()
        while time.process_time() - began < 1:
            self.made.append(self.run(len(self.made)))
        self.seconds = (time.process_time() - began) / len(self.made)
        self._table = Outcomes.of(self.made, index=0, run=0, seed=0)

    def run(self, seed):
        return self._colony.run({"algorithm": "as", **self.options}, seed, Alone(), bool)

    def outcomes(self, rows):
        """With noise, since repeats would compress faster than real outcomes."""
        table = self._table.select(rows["run"] % len(self.made))
        costs, noise = table.improved_to, self._rng.random((2, len(rows)))
        return dataclasses.replace(
            table,
            **{name: rows[name].copy() for name in ("index", "run", "seed")},
            **{"seconds": table.seconds * (1 + noise[0]), "hazard": 1e-3 * noise[1]},
            improved_to=Ragged(
                costs.values + self._rng.integers(100, size=len(costs.values)), costs.offsets
            ),
        )

    def explore(self, runs, search):
        """The command, with `search(rows, receive)` for its ranks. It gives its wall time."""

        def execute(solvers, batches, receive, **_):
            rows = Table(solvers).rows(batches)
            Schedule(rows, min(1024, len(rows))).scatter()
            search(rows, receive)
            return 0.0

        plan = {"sampler": "random", "samples": TUPLES, "runs": runs // TUPLES, **self.options}
        with tempfile.TemporaryDirectory() as home, mock.patch.object(parallel, "execute", execute):
            began = time.perf_counter()
            mpiaco.explore(self.instance, study=Path(home, "study.h5"), **plan)
            return time.perf_counter() - began


def cpu_seconds(function):
    began = time.process_time()
    function()
    return time.process_time() - began


def costs_of(workload):
    (one, small), (many, large) = _report(workload, 1, 1000), _report(workload, 201, 250)
    size, spent = (large - small) / 200, _store(workload)
    booking = (many - one) / 200 + size / BYTES_A_SECOND
    serial, saving, merging = (spent[name] / SAMPLE for name in ("serial", "saving", "merging"))
    message = one + 2 * MESSAGE_SECONDS
    return Costs(workload.seconds, size, serial, booking, saving, merging, message)


def _store(workload):
    """The CPU time of a whole command. All that is not known to run beside the search is serial."""
    spent = collections.Counter()

    def timed(name, function):
        @functools.wraps(function)
        def wrapper(*arguments):
            began = time.thread_time()
            function(*arguments)
            spent[name] += time.thread_time() - began

        return wrapper

    def search(rows, receive):
        for part in np.array_split(rows, 100):
            receive(workload.outcomes(part))
            time.sleep(len(part) * 20e-6)

    workload.explore(TUPLES, search)
    with contextlib.ExitStack() as stack:
        for owner, method, name in (
            (Writer, "save", "saving"),
            (Draft, "advance", "merging"),
            (Draft, "finish", "merging"),
        ):
            stack.enter_context(
                mock.patch.object(owner, method, timed(name, getattr(owner, method)))
            )
        whole = cpu_seconds(lambda: workload.explore(SAMPLE, timed("search", search)))
    return {**spent, "serial": whole - spent.total()}


def _report(workload, runs, reports):
    """Rank 0's time to take in and answer a report of so many runs, and the report's size."""
    rows = np.zeros(4 * runs * reports, messages.ROW)
    rows["predicted"], rows["run"] = 1.0, np.arange(len(rows))
    table = workload.outcomes(rows[:runs])
    report = pickle.dumps(messages.Report(table, runs, 0, rows[:0], runs, False, [], None), 5)
    link, tasks, kept = Link(parallel.World()), Table([]), []
    link.mailbox.send = lambda ranks, message: [pickle.dumps(message) for _ in ranks]
    tasks.tasks.append((0, {}))
    leader = Dispatcher(link, tasks, rows, range(reports), Callbacks(kept.append, None, None))
    leader.act()

    def take_all():
        for team in range(reports):
            leader.note(team, pickle.loads(report))
            leader.act()
        leader.conclude()

    return cpu_seconds(take_all) / reports, len(report)
