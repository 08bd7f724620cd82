"""Rank 0's side of a search: hand out the runs, and pass on what comes back."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages, signals
from mpiaco.parallel.job import Link
from mpiaco.parallel.schedule import Rows, Schedule
from mpiaco.runs import Outcome

_DELIVERY_SECONDS = 0.1


class Callbacks(NamedTuple):
    receive: Callable[[Outcomes], None]
    progress: Callable[[float], None] | None
    interrupted: Callable[[Outcome], None] | None


class Dispatcher:
    """Works between rank 0's own runs, and in their ticks."""

    def __init__(
        self, link: Link, rows: Rows, leaders: Sequence[int], callbacks: Callbacks
    ) -> None:
        self.error: Exception | None = None
        self._mailbox = link.mailbox
        self._link = link
        self._leaders = leaders
        self._team_of = {rank: team for team, rank in enumerate(leaders)}
        self._callbacks = callbacks
        self._schedule = Schedule(rows, len(leaders))
        self._total = float(rows["predicted"].sum())
        self._done = 0.0
        self._undelivered: list[Outcomes] = []
        self._cut_short: list[Outcome] = []
        self._delivered = time.monotonic()
        self._halted = self._changed = False

    @property
    def over(self) -> bool:
        return self._schedule.all_idle and (self._halted or not self._schedule.unassigned)

    def scatter(self, team_size: int, all_leaders: Sequence[int]) -> None:
        own, *others = self._schedule.scatter()
        self._mailbox.send([0], messages.Parcel(own))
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
        self._done += report.predicted
        self._cut_short += report.cut_short
        self.error = self.error or report.error
        self._schedule.account(team, len(report.outcomes or ()), report.predicted, report.returned)
        if report.wanted is not None:
            self._schedule.ask(team, report.wanted)
        if report.answers_recall:
            self._schedule.answered_recall(team)
        self._changed = True

    def act(self) -> None:
        if not self._halted and (self.error or self._cut_short or signals.state.name):
            self._halted = True
            busy = (self._leaders[team] for team in self._schedule.busy_teams())
            self._mailbox.send(busy, messages.Halt())
        if self._changed and not self._halted:
            self._changed = False
            for team, rows in self._schedule.parcels():
                self._mailbox.send([self._leaders[team]], messages.Parcel(rows))
            recalled = (self._leaders[team] for team in self._schedule.recalls())
            self._mailbox.send(recalled, messages.Recall())
        if time.monotonic() - self._delivered >= _DELIVERY_SECONDS:
            self._deliver()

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
        complete = self._schedule.all_idle and not self._schedule.unassigned
        try:
            if tables:
                self._callbacks.receive(Outcomes.concatenate(tables))
            if self._callbacks.progress:
                self._callbacks.progress(1.0 if complete else min(1.0, self._done / self._total))
        except Exception as error:
            # This may be a tick inside a team's run, which must not lose one of its ranks.
            self.error = self.error or error
        self._delivered = time.monotonic()
