"""The one way to make runs, on any number of ranks."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages, signals
from mpiaco.parallel.dispatcher import Callbacks, Dispatcher
from mpiaco.parallel.job import Link, collective, current, fail
from mpiaco.parallel.mailbox import wait_until
from mpiaco.parallel.schedule import Rows
from mpiaco.parallel.teams import layout
from mpiaco.parallel.worker import Worker
from mpiaco.runs import Batch, Outcome, Parameters, Solver

_Tasks = list[tuple[int, Parameters]]

_LONGEST_NAP = 0.002
"""Rank 0 sleeps lightly, since other ranks may be waiting for its answer."""


@collective
def execute(
    solvers: Sequence[Solver],
    batches: Iterable[Batch],
    receive: Callable[[Outcomes], None],
    *,
    ranks_per_colony: int | None = None,
    progress: Callable[[float], None] | None = None,
    interrupted: Callable[[Outcome], None] | None = None,
) -> float:
    """Make the runs of `batches`, and return the seconds of the search, without compilation.

    `receive` gets the outcomes in pieces and in no fixed order, and `progress` the fraction of the
    predicted work that is done. After a signal, `receive` gets every finished run, `interrupted`
    gets the best so far of each run that was cut short, and `Stopped` is raised.
    """
    if ranks_per_colony is not None and ranks_per_colony < 1:
        raise InputError(f"ranks_per_colony must be at least 1, not {ranks_per_colony}.")
    job = current.job
    assert job
    if job.link.world.rank:
        raise RuntimeError("A solver cannot call execute().")
    tasks, rows = _tabulate(batches)
    if not len(rows):
        return 0.0
    team_size = ranks_per_colony or _team_size(solvers, tasks, len(rows), job.link.world.cores)
    job.executor = job.executor or _Executor(job.link)
    with signals.uninterrupted():
        callbacks = Callbacks(receive, progress, interrupted)
        return job.executor.run(solvers, tasks, rows, team_size, callbacks)


def _tabulate(batches: Iterable[Batch]) -> tuple[_Tasks, Rows]:
    """The distinct (solver, parameters), and a row for each run."""
    tasks: _Tasks = []
    known: dict[tuple[int, str], int] = {}
    filled = [batch for batch in batches if len(batch.runs)]
    numbers = []
    for batch in filled:
        parameters = dict(batch.parameters)
        numbers.append(known.setdefault((batch.solver, repr(parameters)), len(tasks)))
        if numbers[-1] == len(tasks):
            tasks.append((batch.solver, parameters))
    counts = [len(batch.runs) for batch in filled]
    rows = np.zeros(sum(counts), messages.ROW)
    if filled:
        rows["task"] = np.repeat(numbers, counts)
        rows["index"] = np.repeat([batch.index for batch in filled], counts)
        rows["run"] = np.concatenate([batch.runs for batch in filled])
        rows["seed"] = np.concatenate([np.asarray(batch.seeds, np.uint64) for batch in filled])
    return tasks, rows


def _team_size(solvers: Sequence[Solver], tasks: _Tasks, runs: int, cores: int) -> int:
    """Slice runs only to use cores that whole runs would leave idle."""
    if cores < 2 * runs:
        return 1
    useful = min(solvers[solver].useful_ranks(parameters) for solver, parameters in tasks)
    return max(1, min(useful, cores // runs))


class _Executor:
    """What rank 0 keeps from one `execute` of a collective to the next."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._worker = Worker(link)
        self._new_keys = itertools.count()
        self._keyed: dict[int, tuple[int, Solver]] = {}
        """The last call's solvers by identity, each with its key."""
        self._keys_at: dict[int, tuple[int, ...]] = {}

    def run(
        self, solvers: Sequence[Solver], tasks: _Tasks, rows: Rows, size: int, callbacks: Callbacks
    ) -> float:
        here = self._link.world
        size = min(size, here.size)
        all_teams = layout(here, size)
        teams = all_teams[: len(rows)]
        self._prepare(solvers, tasks, size, {rank for team in teams for rank in team})

        began = time.perf_counter()
        predicted = [solvers[solver].predicted_seconds(parameters) for solver, parameters in tasks]
        rows["predicted"] = np.clip(np.nan_to_num(predicted, nan=1.0), 1e-6, 1e6)[rows["task"]]
        dispatcher = Dispatcher(self._link, rows, [team[0] for team in teams], callbacks)
        dispatcher.scatter(size, [team[0] for team in all_teams])
        self._work_until(lambda: dispatcher.over, dispatcher.note, dispatcher.act)
        dispatcher.conclude()
        return time.perf_counter() - began

    def _prepare(
        self, solvers: Sequence[Solver], tasks: _Tasks, team_size: int, working: set[int]
    ) -> None:
        """One rank of each node checks and compiles; then the others load what it compiled."""
        here, send = self._link.world, self._link.mailbox.send
        if team_size not in self._link.formations:
            send(range(here.size), messages.Split(team_size))
            self._work_until(lambda: team_size in self._link.formations)
        self._send_solvers(solvers, working)
        firsts, rest = defaultdict(list), []
        for node in here.nodes:
            if ranks := [rank for rank in node if rank in working]:
                firsts[len(ranks)].append(ranks[0])
                rest += ranks[1:]
        for ranks_by_copies in (firsts, {0: rest}):
            for copies, ranks in ranks_by_copies.items():
                send(ranks, messages.Prepare(tasks, team_size, copies))
            self._await_ready(sum(map(len, ranks_by_copies.values())))

    def _await_ready(self, count: int) -> None:
        answers: dict[int, messages.Ready] = {}
        self._work_until(lambda: len(answers) == count, answers.__setitem__)
        if signals.state.name:
            raise signals.stopped()
        for _, answer in sorted(answers.items()):
            if answer.error:
                raise answer.error

    def _send_solvers(self, solvers: Sequence[Solver], ranks: set[int]) -> None:
        self._keyed = {
            id(solver): self._keyed.get(id(solver)) or (next(self._new_keys), solver)
            for solver in solvers
        }
        keys = tuple(self._keyed[id(solver)][0] for solver in solvers)
        behind = defaultdict(list)
        for rank in ranks:
            if (held := self._keys_at.get(rank, ())) != keys:
                behind[held].append(rank)
                self._keys_at[rank] = keys
        for held, alike in behind.items():
            new = {key: solver for key, solver in self._keyed.values() if key not in held}
            self._link.mailbox.send(alike, messages.Solvers(list(keys), new))

    def _work_until(
        self,
        over: Callable[[], bool],
        on_message: Callable[[int, Any], None] = lambda sender, message: None,
        after_messages: Callable[[], None] = lambda: None,
    ) -> None:
        worker = self._worker
        worker.on_message, worker.after_messages = on_message, after_messages

        def has_news() -> bool:
            after_messages()
            return self._link.has_news() or over()

        try:
            while True:
                worker.poll()
                if over():
                    return
                if not worker.work():
                    wait_until(has_news, _LONGEST_NAP)
        except BaseException:
            fail(self._link.world)
