"""The runs of the algorithms that keep a trail on every edge."""

import functools
import math
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.exchange import Exchange
from mpiaco.colony.goal import Goal
from mpiaco.colony.kernels.frozen import Frozen
from mpiaco.colony.kernels.iteration import BEGIN, COLLECT, FINISH, WALK, advance
from mpiaco.colony.layout import Layout, allocate, configure
from mpiaco.colony.needs import iteration_seconds
from mpiaco.colony.settings import Settings, resolve
from mpiaco.problems import Instance
from mpiaco.runs import Outcome, Tick, underway
from mpiaco.team import Alone, Team

if TYPE_CHECKING:
    from mpiaco.colony.kernels.search.moves import Search

_PAUSE = 0.05
"""Seconds between ticks."""

Observer = Callable[[NDArray[np.float64]], None]
"""Is shown the lengths of each iteration's best ants."""


class _Clock:
    """Decides when a run stops early, and how much the kernel may do before it is asked again."""

    def __init__(self, seconds: float | None, tick: Tick, tour_seconds: float) -> None:
        self.started = self._read = self._ticked = time.perf_counter()
        self._deadline = self.started + (seconds or math.inf)
        self._tick, self.tour_seconds = tick, tour_seconds
        self.interrupted = self.expired = False

    def tours(self) -> int:
        return int(min(_PAUSE, max(self._deadline - self._read, 0) / 2) / self.tour_seconds)

    def share_used(self) -> float:
        return (self._read - self.started) / (self._deadline - self.started)

    def note(self, tours: int) -> None:
        now = time.perf_counter()
        self.tour_seconds = max((now - self._read) / max(tours, 1), self.tour_seconds / 4)
        if now - self._ticked >= _PAUSE / 2:
            self.interrupted, self._ticked = self.interrupted or self._tick(), now
        self.expired, self._read = now >= self._deadline, time.perf_counter()


class DenseColony:
    """A colony's arrays, which serve one run after another."""

    def __init__(self, instance: Instance, settings: Settings, layout: Layout, goal: Goal) -> None:
        self.instance, self.layout, self.goal = instance, layout, goal
        self.state = allocate(layout, instance, settings, goal)
        self.exchange = Exchange(layout)
        self._searches: dict[str, Search] = {}
        self._frozen = Frozen(self.state)
        self.use(settings)

    def use(self, settings: Settings) -> None:
        """Take other settings of the same layout."""
        self.settings = settings
        self.state = configure(self.state, settings, self.layout, self.goal)
        self._frozen = Frozen(self.state, self._frozen)
        seconds = iteration_seconds(settings, self.layout.cities, self.state.watch.tours)
        self._tour_seconds = sum(seconds) / settings.ants

    def run(self, seed: int, team: Team, tick: Tick, observe: Observer | None = None) -> Outcome:
        state, clock = self.state, _Clock(self.settings.time, tick, self._tour_seconds)
        rules, records, progress = state.rules, state.records, state.progress
        words, progress["seed"] = self._frozen.words, seed
        in_one_piece = team.size == 1 and observe is None and not rules.searches
        improved_at, improved_to = [], []
        begin, over = BEGIN, False
        while not over:
            iterations = clock.tours() // rules.ants
            if iterations and in_one_piece:
                advance(words, begin | WALK | COLLECT | FINISH, 0, rules.ants, iterations)
                clock.note(iterations * rules.ants)
            else:
                advance(words, begin, 0, 0, 0)
                self._iterate(team, clock, observe)
            if found := progress["improvements"]:
                improved_at.append(records.improved_at[:found].copy())
                improved_to.append(records.improved_to[:found].copy())
                progress["improvements"] = 0
            underway.fraction = max(progress["evaluations"] / rules.evaluations, clock.share_used())
            done = progress["evaluations"] == rules.evaluations or progress["best"] <= rules.stop_at
            begin, over = 0, done or clock.interrupted or clock.expired
        hit = progress["best"] <= state.watch.target
        return Outcome(
            cost=float(progress["best"]),
            solution=records.best_tour.copy(),
            improved_at=np.concatenate(improved_at),
            improved_to=np.concatenate(improved_to),
            evaluations=int(progress["evaluations"]),
            seconds=time.perf_counter() - clock.started,
            hazard=float(progress["hazard"]) if state.watch.tours else math.nan,
            unknown_hit=bool(hit and not progress["built_known"]),
            finished=bool(done or not clock.interrupted),
        )

    def _iterate(self, team: Team, clock: _Clock, observe: Observer | None) -> None:
        """One iteration in pieces, with this rank building its slice of the ants."""
        state, words = self.state, self._frozen.words
        ants = min(state.rules.ants, state.rules.evaluations - int(state.progress["evaluations"]))
        if self.settings.algorithm == "acs":  # its ants see each other's steps: all ranks walk all
            self._build(0, ants)
            clock.note(ants)
            built = ants if team.rank == 0 else 0
        else:
            first, last = (ants * rank // team.size for rank in (team.rank, team.rank + 1))
            built = 0
            while first + built < last and not (built and (clock.interrupted or clock.expired)):
                piece = min(max(clock.tours(), 8), last - first - built)
                self._build(first + built, first + built + piece)
                built += piece
                clock.note(piece)
            if not built:
                clock.note(0)
        if team.size > 1:
            counts = (built, clock.interrupted, clock.expired)
            built, interrupted, expired = self.exchange.pool(state, words, team, counts)
            clock.interrupted, clock.expired = bool(interrupted), bool(expired)
        if observe:
            observe(state.records.elite_length[:built].copy())
        advance(words, FINISH, 0, built, 1)

    def _build(self, first: int, last: int) -> None:
        words, method = self._frozen.words, self.settings.local_search
        if method == "none":
            advance(words, WALK | COLLECT, first, last, 1)
            return
        from mpiaco.colony.kernels.search.batch import improve_batch
        from mpiaco.colony.search import prepare_search

        if method not in self._searches:
            self._searches[method] = prepare_search(self.instance, method)
        tours = self.state.ants.tour.reshape(-1, self.layout.batch)
        while first < last:
            end = advance(words, WALK, first, last, 1)
            improve_batch(
                self._searches[method], tours, end - first, self.state.scratch.cities[:-1]
            )
            first = advance(words, COLLECT, first, end, 1)

    def trails(self) -> NDArray[np.float64]:
        """The trail on each edge at the end of the last run."""
        n, progress = self.layout.cities, self.state.progress
        level = self.state.trails.level.reshape(n, n)
        if self.layout.symmetric_trails:
            level = np.triu(level) + np.triu(level, 1).T
        if self.settings.algorithm == "acs":
            return level * self.state.rules.tau0
        return np.exp2(np.maximum(level, progress["floor"]) - progress["frame"])


_latest = threading.local()
"""Only the latest colony is kept, so that a study over many instances holds one set of arrays."""


def colony_for(instance: Instance, settings: Settings, goal: Goal, keep: int = 1) -> DenseColony:
    """A colony with these settings. Fresh memory costs as much as a short run, so reuse it."""
    colony: DenseColony | None = getattr(_latest, "colony", None)
    if colony and colony.instance is instance and colony.goal is goal:
        if colony.settings is settings and colony.layout.keep >= keep:
            return colony
        if colony.layout == Layout.of(settings, instance.size, keep):
            colony.use(settings)
            return colony
    colony = _latest.colony = None
    _latest.colony = DenseColony(instance, settings, Layout.of(settings, instance.size, keep), goal)
    return _latest.colony


@functools.cache
def load_kernels(searches: bool) -> None:
    """Compile the kernels, or read them from the cache, by a run of one ant on three cities."""
    instance = Instance.from_matrix(np.ones((3, 3)))
    search = "2-opt" if searches else "none"
    settings = resolve({"ants": 1, "iterations": 1, "local_search": search}, instance)
    colony = DenseColony(instance, settings, Layout.of(settings, instance.size), Goal())
    colony.run(0, Alone(), lambda: False)
    colony.exchange.pool(colony.state, Frozen(colony.state).words, Alone(), (0, 0, 0))
