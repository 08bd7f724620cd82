"""Rank 0's side of a search: hand out the runs, and pass on what comes back."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages, signals
from mpiaco.parallel.job import Link
from mpiaco.parallel.schedule import Queue, Rows, Schedule
from mpiaco.parallel.table import Table
from mpiaco.runs import Batch, Outcome

_DELIVERY_SECONDS = 0.1


class Callbacks(NamedTuple):
    receive: Callable[[Outcomes], None]
    progress: Callable[[float], None] | None
    interrupted: Callable[[Outcome], None] | None
    more: Callable[[], Iterable[Batch]] | None = None


class Dispatcher:
    """Works between rank 0's own runs, and in their ticks."""

    def __init__(
        self, link: Link, table: Table, rows: Rows, leaders: Sequence[int], callbacks: Callbacks
    ) -> None:
        self.error: Exception | None = None
        self._mailbox = link.mailbox
        self._link = link
        self._leaders = leaders
        self._team_of = {rank: team for team, rank in enumerate(leaders)}
        self._callbacks = callbacks
        self._table, self._tasks_ahead = table, len(table.tasks)
        self._schedule = (Queue if callbacks.more else Schedule)(rows, len(leaders))
        self._total = float(rows["predicted"].sum())
        self._done = 0.0
        self._begun = [0.0] * len(leaders)
        self.finished_runs = 0
        self._undelivered: list[Outcomes] = []
        self._cut_short: list[Outcome] = []
        self._delivered = -math.inf  # A first progress of 0 keeps compilation out of estimates.
        self._halted, self._changed = False, True

    @property
    def over(self) -> bool:
        # `act` comes first, so `more` has seen every outcome by now.
        return self._schedule.all_idle and (self._halted or not self._schedule.unassigned)

    def scatter(self, team_size: int, all_leaders: Sequence[int]) -> None:
        own, *others = self._schedule.scatter()
        self._mailbox.send([0], messages.Parcel(own, {}))
        if not others:
            return
        others += [own[:0]] * (len(all_leaders) - len(self._leaders))
        for leader, rows in zip(all_leaders[1:], others, strict=True):
            self._mailbox.send([leader], messages.Scatter(team_size, len(rows)))
        shares = np.concatenate(others).view(np.uint8), [0, *(rows.nbytes for rows in others)]
        leaders = self._link.formations[team_size].leaders
        self._mailbox.see_through(leaders.Iscatterv(shares, np.empty(0, np.uint8)))

    def note(self, sender: int, report: messages.Report) -> None:
        team = self._team_of[sender]
        if report.outcomes:
            self._undelivered.append(report.outcomes)
            self.finished_runs += len(report.outcomes)
        self._done += report.predicted + report.begun - self._begun[team]
        self._begun[team] = report.begun
        self._cut_short += report.cut_short
        self.error = self.error or report.error
        self._schedule.account(team, len(report.outcomes or ()), report.predicted, report.returned)
        if report.wanted is not None:
            self._schedule.ask(team, report.wanted)
        if report.answers_recall:
            self._schedule.answered_recall(team)
        self._changed = True

    def act(self) -> None:
        short = self._callbacks.more and self._schedule.unassigned < 2 * len(self._leaders)
        if (short and self._undelivered) or time.monotonic() - self._delivered >= _DELIVERY_SECONDS:
            self._deliver()
        if not self._halted and (self.error or self._cut_short or signals.state.name):
            self._halted = True
            busy = (self._leaders[team] for team in self._schedule.busy_teams())
            self._mailbox.send(busy, messages.Halt())
        if self._changed and not self._halted:
            self._changed = False
            for team, rows in self._schedule.parcels():
                self._mailbox.send([self._leaders[team]], self._parcel(rows))
            recalled = (self._leaders[team] for team in self._schedule.recalls())
            self._mailbox.send(recalled, messages.Recall())

    def _parcel(self, rows: Rows) -> messages.Parcel:
        late = rows["task"][rows["task"] >= self._tasks_ahead].tolist()
        return messages.Parcel(rows, {number: self._table.tasks[number] for number in late})

    def conclude(self) -> None:
        """Deliver the last outcomes, and raise whatever ended the search early."""
        self._deliver()
        if self.error:
            raise self.error
        if self._callbacks.interrupted:
            for outcome in self._cut_short:
                self._callbacks.interrupted(outcome)
        if signals.state.name:
            raise signals.stopped()
        if self._halted:
            raise RuntimeError("A solver left a run unfinished, though no tick asked it to.")

    def _deliver(self) -> None:
        tables, self._undelivered = self._undelivered, []
        try:
            if tables:
                self._callbacks.receive(Outcomes.concatenate(tables))
                self._ask_for_more()
            complete = self._schedule.all_idle and not self._schedule.unassigned
            if self._callbacks.progress:
                self._callbacks.progress(1.0 if complete else min(1.0, self._done / self._total))
        except Exception as error:
            # This may be a tick inside a team's run, which must not lose one of its ranks.
            self.error = self.error or error
        self._delivered = time.monotonic()

    def _ask_for_more(self) -> None:
        ending = self._halted or self.error or signals.state.name
        if self._callbacks.more and isinstance(self._schedule, Queue) and not ending:
            rows = self._table.rows(self._callbacks.more())
            if len(rows):
                self._schedule.add(rows)
                self._total += float(rows["predicted"].sum())
                self._changed = True
