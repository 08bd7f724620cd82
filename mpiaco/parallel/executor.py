"""The one way to make runs, on any number of ranks."""

import itertools
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from mpiaco.environment import seconds_from
from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages, signals
from mpiaco.parallel.dispatcher import Callbacks, Dispatcher
from mpiaco.parallel.job import Link, collective, current, fail
from mpiaco.parallel.mailbox import wait_until
from mpiaco.parallel.schedule import Rows
from mpiaco.parallel.table import Table
from mpiaco.parallel.teams import layout
from mpiaco.parallel.worker import Worker
from mpiaco.runs import Batch, Outcome, Solver

_LONGEST_NAP = 0.002
"""Rank 0 sleeps lightly, since other ranks may be waiting for its answer."""
_STARTED = time.time()

_log = logging.getLogger("mpiaco")


@collective
def execute(
    solvers: Sequence[Solver],
    batches: Iterable[Batch],
    receive: Callable[[Outcomes], None],
    *,
    ranks_per_colony: int | None = None,
    progress: Callable[[float], None] | None = None,
    interrupted: Callable[[Outcome], None] | None = None,
    more: Callable[[], Iterable[Batch]] | None = None,
) -> float:
    """Make the runs of `batches`, and return the seconds of the search, without compilation.

    `receive` gets the outcomes in pieces and in no fixed order, and `progress` the fraction of the
    predicted work that is done. After a signal, `receive` gets every finished run, `interrupted`
    gets the best so far of each run that was cut short, and `Stopped` is raised.

    `more` is called after each `receive`, and its batches join the queue. Runs then start in the
    order given, and their outcomes come back promptly. Its batches are not checked, and each rank
    compiles what they need: a batch of no runs in `batches` has that done beforehand, once a node.
    """
    if ranks_per_colony is not None and ranks_per_colony < 1:
        raise InputError(f"ranks_per_colony must be at least 1, not {ranks_per_colony}.")
    job = current.job
    assert job
    if job.link.world.rank:
        raise RuntimeError("A solver cannot call execute().")
    if any(getattr(solver, "unpredictable", False) for solver in solvers):
        more = more or tuple
    table = Table(solvers)
    rows = table.rows(batches)
    if not len(rows):
        return 0.0
    cores = job.link.world.cores
    team_size = ranks_per_colony or (1 if more else _team_size(table, len(rows), cores))
    job.executor = job.executor or _Executor(job.link)
    with signals.uninterrupted():
        callbacks = Callbacks(receive, progress, interrupted, more)
        return job.executor.run(table, rows, team_size, callbacks)


def _team_size(table: Table, runs: int, cores: int) -> int:
    """Slice runs only to use cores that whole runs would leave idle."""
    if cores < 2 * runs:
        return 1
    useful = min(table.solvers[solver].useful_ranks(values) for solver, values in table.tasks)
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
        self._finished_runs = 0
        self._job_seconds = seconds_from("SLURM_JOB_END_TIME", math.inf) - _STARTED

    def run(self, table: Table, rows: Rows, size: int, callbacks: Callbacks) -> float:
        here = self._link.world
        size = min(size, here.size)
        all_teams = layout(here, size)
        teams = all_teams if callbacks.more else all_teams[: len(rows)]
        longest = rows[rows["predicted"].argmax()]
        solver, parameters = table.tasks[longest["task"]]
        sharing = min(size, table.solvers[solver].useful_ranks(parameters))
        self._compare_with_job(longest["predicted"] / sharing)
        working = {rank for team in teams for rank in team}
        self._prepare(table, size, working, streaming=callbacks.more is not None)

        began = time.perf_counter()
        dispatcher = Dispatcher(self._link, table, rows, [team[0] for team in teams], callbacks)
        if not callbacks.more:
            dispatcher.scatter(size, [team[0] for team in all_teams])
        self._work_until(lambda: dispatcher.over, dispatcher.note, dispatcher.act)
        self._finished_runs += dispatcher.finished_runs
        if signals.state.name and not self._finished_runs:
            _log.info("No run finished before the signal.")
        dispatcher.conclude()
        return time.perf_counter() - began

    def _compare_with_job(self, longest_run: float) -> None:
        if 0 < self._job_seconds < longest_run:
            _log.warning(
                f"One run will take about {longest_run:,.0f} s, and this job has "
                f"{self._job_seconds:,.0f} s. Only whole runs are saved: ask for more time, "
                "a smaller budget, or more --ranks-per-colony."
            )
            self._job_seconds = math.inf  # Once is enough.

    def _prepare(self, table: Table, team_size: int, working: set[int], streaming: bool) -> None:
        """One rank of each node checks and compiles; then the others load what it compiled."""
        here, send = self._link.world, self._link.mailbox.send
        if team_size not in self._link.formations:
            send(range(here.size), messages.Split(team_size))
            self._work_until(lambda: team_size in self._link.formations)
        send(working, messages.Tasks(table.tasks))
        self._keyed = {
            id(solver): self._keyed.get(id(solver)) or (next(self._new_keys), solver)
            for solver in table.solvers
        }
        keys = tuple(self._keyed[id(solver)][0] for solver in table.solvers)
        firsts, rest = defaultdict(list), []
        for node in here.nodes:
            if ranks := [rank for rank in node if rank in working]:
                firsts[len(ranks)].append(ranks[0])
                rest += ranks[1:]
        for ranks_by_copies in (firsts, {0: rest}):
            for copies, ranks in ranks_by_copies.items():
                self._send_solvers(keys, ranks)
                send(ranks, messages.Prepare(team_size, copies, streaming))
            wait_until(
                self._link.mailbox.all_sent, _LONGEST_NAP
            )  # Nothing leaves while rank 0 compiles.
            self._await_ready(sum(map(len, ranks_by_copies.values())))

    def _await_ready(self, count: int) -> None:
        answers: dict[int, messages.Ready] = {}
        self._work_until(lambda: len(answers) == count, answers.__setitem__)
        self._worker.cargo.withdraw()
        if signals.state.name:
            raise signals.stopped()
        for _, answer in sorted(answers.items()):
            if answer.error:
                raise answer.error

    def _send_solvers(self, keys: tuple[int, ...], ranks: list[int]) -> None:
        behind = defaultdict(list)
        for rank in ranks:
            if (held := self._keys_at.get(rank, ())) != keys:
                behind[held, rank == 0].append(rank)
                self._keys_at[rank] = keys
        for (held, own), alike in behind.items():
            new = {key: solver for key, solver in self._keyed.values() if key not in held}
            order = messages.Solvers(list(keys), new if own else self._worker.cargo.pack(new))
            self._link.mailbox.send(alike, order)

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
