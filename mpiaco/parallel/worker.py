"""What every rank does for the executor: prepare, make runs, and report on them."""

import importlib
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mpiaco.errors import InputError, Stopped
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import messages, signals
from mpiaco.parallel.cargo import Cargo
from mpiaco.parallel.job import Link
from mpiaco.parallel.mailbox import wait_until
from mpiaco.parallel.teams import Formation, MpiTeam
from mpiaco.runs import Outcome, Solver, underway
from mpiaco.team import Alone

_POLL_SECONDS, _CALM_POLL_SECONDS = 0.004, 0.02
"""The second holds while a team has plenty to do and none waits for it. A look is not free."""
_PREFETCH_SECONDS = 0.15
"""A team asks for more while it has this much left: three of rank 0's ticks."""
_REPORT_SECONDS = 0.25
_REPORTS_A_SECOND = 1000
"""Of all teams together, so that large jobs report in fewer and longer messages."""
_LONGEST_SILENCE = 2.0
_STREAM_PREFETCH_SECONDS = 0.03
_STREAM_REPORT_SECONDS = 0.01
_SIGN_OF_LIFE_SECONDS = 0.5
"""How often, at most, a team says how far its current run has come."""
_ALONE = Alone()

_Row = tuple[int, float, int, int, int]
"""The fields of `messages.ROW`."""


class Worker:
    """One rank. The first rank of a team is its leader, which holds the team's runs."""

    def __init__(self, link: Link) -> None:
        self.link = link
        self.cargo = Cargo(link)
        self.on_message: Callable[[int, Any], None] = lambda sender, message: None
        self.after_messages: Callable[[], None] = lambda: None
        self._solvers: dict[int, Solver] = {}
        self._prepared: list[Solver] = []
        self._tasks: dict[int, messages.Task] = {}
        self._streaming = False
        self._team: MpiTeam | None = None
        self._followers: Sequence[int] = ()
        self._report_seconds, self._prefetch_seconds = _REPORT_SECONDS, _PREFETCH_SECONDS
        self._finish: messages.Finish | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._backlog: deque[_Row] = deque()
        self._backlog_predicted = 0.0
        self._running: _Row | None = None
        self._halted = self._asked = False
        self._done: list[_Row] = []
        self._outcomes: list[Outcome] = []
        self._returned: list[_Row] = []
        self._cut_short: list[Outcome] = []
        self._error: Exception | None = None
        self._next_poll = 0.0
        self._reported = self._paced = self._began = time.monotonic()
        self._predicted_since_paced = 0.0
        self._pace = 1.0
        """Predicted seconds of work done in a real second."""

    def serve(self) -> messages.Finish:
        """Follow rank 0's orders until its collective ends."""
        self._warm_up()
        while True:
            self.poll()
            if self._finish:
                return self._finish
            if not self.work():
                wait_until(self.link.has_news)

    def _warm_up(self) -> None:
        """Use a core that would idle while rank 0 reads, plans and loads its kernels."""
        here, until = self.link.world, time.monotonic() + 0.05
        if here.cores == here.size:
            wait_until(lambda: self.link.has_news() or time.monotonic() > until)
            if not self.link.has_news():
                importlib.import_module("numba")

    def work(self) -> bool:
        """Make runs until none is left, and say whether there were any."""
        if not self._backlog:
            return False
        backlog, clock = self._backlog, time.monotonic
        self._paced = clock()
        self._predicted_since_paced = 0.0
        self._ask_if_short()
        while backlog and not self._halted:
            row = backlog.popleft()
            self._backlog_predicted -= row[1]
            self._running, self._began, underway.fraction = row, clock(), None
            if not backlog:
                self._ask_if_short()
            task = self._tasks[row[0]]
            if self._followers:
                self.link.mailbox.send(self._followers, messages.Run(task, row[4]))
            outcome = self._run(task, row[4], self._tick)
            self._running = None
            if outcome and outcome.finished:
                self._done.append(row)
                self._outcomes.append(outcome)
                self._predicted_since_paced += row[1]
            else:
                self._abandon(row, outcome)
            if backlog and (clock() >= self._next_poll or signals.state.name):
                self._tick()
            elif self._streaming and clock() - self._reported >= self._report_seconds:
                self._report()
        if self._streaming:  # Runs too brief to tick would otherwise come one at a time for ever.
            self._note_pace(clock())
        self._give_back(len(backlog))
        self._report()
        return True

    def _run(self, task: messages.Task, seed: int, tick: Callable[[], bool]) -> Outcome | None:
        solver, parameters = task
        outcome = error = None
        try:
            if self._streaming:
                self._prepared[solver].compile(parameters)
            outcome = self._prepared[solver].run(parameters, seed, self._team or _ALONE, tick)
        except InputError as refusal:
            error = refusal
        except Exception as crash:
            if self.link.world.size > 1:
                raise
            self._error = crash  # It is raised again once the finished runs are delivered.
        if self._team:
            error = self._team.regroup(error, tick)
        if error:
            self._error = error
            return None
        return outcome

    def _abandon(self, row: _Row, outcome: Outcome | None) -> None:
        self._halted = True
        self._returned.append(row)
        if outcome:
            self._cut_short.append(outcome)

    def _note_pace(self, now: float) -> None:
        if self._predicted_since_paced:
            self._pace = self._predicted_since_paced / max(now - self._paced, 1e-6)
            self._paced, self._predicted_since_paced = now, 0.0

    def _tick(self) -> bool:
        now = time.monotonic()
        if now >= self._next_poll:
            self._note_pace(now)
            silence = now - self._reported
            if silence >= self._report_seconds and (self._done or silence >= _SIGN_OF_LIFE_SECONDS):
                self._report()
            self._ask_if_short()
            self.poll()
            awaited = self._streaming or (self.link.world.size > 1 and not self.link.world.rank)
            calm = not awaited and self._backlog_predicted > self._pace * _PREFETCH_SECONDS
            self._next_poll = time.monotonic() + (_CALM_POLL_SECONDS if calm else _POLL_SECONDS)
        if signals.state.name:
            self._halted = True
        return self._halted

    def _follower_tick(self) -> bool:
        self.link.tell_of_signal()
        return signals.state.name is not None

    def poll(self) -> None:
        """Deal with the messages that have arrived."""
        while not self._finish and (letter := self.link.take()):
            self._handle(*letter)
            if not self.link.mailbox.waiting:  # A flood of reports must not hold up the answers.
                self.after_messages()
        self.after_messages()

    def _handle(self, sender: int, message: Any) -> None:
        match message:
            case messages.Split(size):
                self.link.assemble()
                self.link.formations[size] = Formation(self.link.world, size)
            case messages.Solvers(keys, new):
                if isinstance(new, messages.Packed):
                    new = self.cargo.unpack(new)
                known = self._solvers | new
                self._solvers = {key: known[key] for key in keys}
                self._prepared = [known[key] for key in keys]
            case messages.Fetch(name):
                self.cargo.hand_over(name, sender)
            case messages.Tasks(tasks):
                self._tasks = dict(enumerate(tasks))
            case messages.Prepare():
                self.link.mailbox.send([0], messages.Ready(self._prepare(message)))
            case messages.Scatter(team_size, count):
                rows = np.empty(count, messages.ROW)
                leaders = self.link.formations[team_size].leaders
                wait_until(leaders.Iscatterv(None, rows.view(np.uint8)).Test)
                self._accept(rows)
            case messages.Parcel(rows, tasks):
                self._tasks.update(tasks)
                self._accept(rows)
            case messages.Recall() if self._backlog or self._running or self._done:
                # Between runs the last one stays, or two teams could pass it to and fro.
                self._give_back((len(self._backlog) + bool(self._running)) // 2)
                self._report(answers_recall=True)
            case messages.Halt():
                self._halted = True
            case messages.Run(task, seed):
                self._run(task, seed, self._follower_tick)
            case messages.Finish():
                self._finish = message
            case messages.Ready() | messages.Report():
                self.on_message(sender, message)

    def _prepare(self, order: messages.Prepare) -> InputError | None:
        formation = self.link.formations[order.team_size]
        self._start_afresh()
        self._team, self._followers = formation.team, formation.ranks[1:]
        self._streaming = order.streaming
        prompt = order.streaming and formation.team_count > 1
        least = _STREAM_REPORT_SECONDS if prompt else _REPORT_SECONDS
        self._prefetch_seconds = _STREAM_PREFETCH_SECONDS if prompt else _PREFETCH_SECONDS
        spread = max(least, formation.team_count / _REPORTS_A_SECOND)
        self._report_seconds = min(spread, _LONGEST_SILENCE)
        try:
            with signals.interruptible():
                for solver, parameters in self._tasks.values() if order.copies else ():
                    self._prepared[solver].check(parameters, order.copies)
                for solver, parameters in self._tasks.values():
                    self._prepared[solver].compile(parameters)
        except InputError as error:
            return error
        except Stopped:
            pass
        self.link.tell_of_signal()
        return None

    def _accept(self, rows: Any) -> None:
        self._backlog.extend(rows.tolist())
        self._backlog_predicted += float(rows["predicted"].sum())
        self._asked = False

    def _give_back(self, count: int) -> None:
        for _ in range(count):
            self._returned.append(self._backlog.pop())
            self._backlog_predicted -= self._returned[-1][1]

    def _ask_if_short(self) -> None:
        reserve = self._pace * self._prefetch_seconds
        short = not self._backlog or self._backlog_predicted < reserve
        if short and not self._asked and not self._halted and (self._backlog or self._running):
            self._asked = True
            self._report(wanted=2 * reserve)

    def _begun(self) -> float:
        if not self._running:
            return 0.0
        predicted, fraction = self._running[1], underway.fraction
        if fraction is None:
            elapsed = time.monotonic() - self._began
            fraction = elapsed * self._pace / predicted if elapsed > _REPORT_SECONDS else 0.0
        return predicted * min(fraction, 0.99)

    def _report(self, wanted: float | None = None, answers_recall: bool = False) -> None:
        self.link.tell_of_signal()
        if not (
            self._done or self._returned or self._running or answers_recall or wanted is not None
        ):
            return
        outcomes, predicted = None, 0.0
        if self._done:
            tasks, seconds, index, run, seed = zip(*self._done, strict=True)
            solver = [self._tasks[task][0] for task in tasks]
            outcomes = Outcomes.of(self._outcomes, index=index, run=run, seed=seed, solver=solver)
            predicted = math.fsum(seconds)
        returned = np.array(self._returned, messages.ROW)
        report = messages.Report(
            outcomes,
            predicted,
            self._begun(),
            returned,
            wanted,
            answers_recall,
            self._cut_short,
            self._error,
        )
        self.link.mailbox.send([0], report)
        self._done, self._outcomes, self._returned, self._cut_short = [], [], [], []
        self._reported = time.monotonic()
