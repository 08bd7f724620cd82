"""The runs of the focused colony, whose memory is linear in the cities."""

import functools
import itertools
import math
import time

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.crossover import Tour, cross
from mpiaco.colony.focused_needs import ascent_rounds
from mpiaco.colony.ground import Ground, shaken_start, survey
from mpiaco.colony.kernels.search.ants import Ant
from mpiaco.colony.kernels.search.colony import (
    CHANGE_WORDS,
    DESCENDING,
    FINISHED,
    ROUNDING,
    STARTING,
    STATE,
    WALKED,
    Focused,
    Trails,
    advance,
)
from mpiaco.colony.kernels.search.leaps import new_leaps
from mpiaco.colony.kernels.search.tour import SEGMENTS, new_tour
from mpiaco.colony.neighbours import MOST_TABULATED, Surroundings
from mpiaco.colony.search import METHODS
from mpiaco.colony.settings import Settings, resolve
from mpiaco.problems import Instance
from mpiaco.runs import Outcome, Tick, underway
from mpiaco.team import Alone, Team

Records = tuple[NDArray[np.int64], NDArray[np.float64]]
"""Numbers of evaluations, and the lengths reached at them."""

_PAUSE = 0.025
"""Seconds between ticks."""
_FLOOR = 0.02
"""The lower limit of a trail, as a share of the upper."""
_ROUND = 3
"""Epochs in a round. The first goes on from the best tour so far, and the others start afresh."""

_EXPIRED, _INTERRUPTED = -1, -2
"""In place of an ant's number, these tell the other ranks why one has stopped."""

ground_of = functools.lru_cache(maxsize=1)(survey)


def run(
    instance: Instance, settings: Settings, stop_at: float | None, seed: int, team: Team, tick: Tick
) -> Outcome:
    """Run epochs, and cross the best tour of each with the best so far."""
    started = time.perf_counter()
    ground = ground_of(instance, settings.candidates, ascent_rounds(settings, instance))
    budget = settings.most_evaluations if instance.size > 2 else 1
    colony, seconds = _allocate(ground, settings), settings.time or math.inf
    state, search = colony.state[0], colony.ant.search

    def report_and_tick() -> bool:
        elapsed = time.perf_counter() - started
        underway.fraction = max(state["evaluations"] / budget, elapsed / seconds)
        return tick()

    epochs = _Epochs(colony, team, report_and_tick, started + seconds)
    state["seed"], state["stop_at"] = seed, -math.inf if stop_at is None else stop_at
    best = ground.start
    for epoch in itertools.count():
        fresh = epoch % _ROUND > 0
        start = shaken_start(instance, ground, [int(seed), epoch]) if fresh else best
        state["heat"] = settings.heat if epoch else 0.0
        found, length = epochs.run(start, _epoch_tours(epoch, instance.size), budget)
        if fresh:
            found, length = cross(search, best, found)
            epochs.history.append((np.array([state["evaluations"]]), np.array([length])))
        best = found
        reached = length <= state["stop_at"] + ROUNDING * abs(length)
        if epochs.stop or reached or state["evaluations"] == budget:
            break
    improved_at, improved_to = _improvements(epochs.history)
    improved_to[-1] = instance.cost(best)
    return Outcome(
        cost=float(improved_to[-1]),
        solution=np.roll(best, -int(best.argmin())),
        improved_at=improved_at,
        improved_to=improved_to,
        evaluations=int(state["evaluations"]),
        seconds=time.perf_counter() - started,
        finished=epochs.stop != _INTERRUPTED,
    )


def _epoch_tours(epoch: int, size: int) -> int:
    """Epochs lengthen as a run goes on, since its budget may be anything."""
    return 100 + 2 * size * (1 + epoch // (2 * _ROUND) if epoch else 2)


class _Epochs:
    """Drives the kernel, and between its calls serves the clock, the ticks and the team."""

    def __init__(self, colony: Focused, team: Team, tick: Tick, deadline: float) -> None:
        self.colony, self.stop = colony, 0
        self.history: list[Records] = []
        self._team, self._tick, self._deadline = team, tick, deadline
        self._ticked = time.perf_counter()
        state = colony.state[0]
        state["first"] = state["ants"] * team.rank // team.size
        state["last"] = state["ants"] * (team.rank + 1) // team.size
        state["shared"] = team.size > 1

    def run(self, start: Tour, tours: int, budget: int) -> tuple[Tour, float]:
        """The best tour and length of an epoch of about so many tours, within the run's budget."""
        state = self.colony.state[0]
        state["span"] = -(-tours // state["ants"]) * state["ants"]
        state["cold_at"] = state["evaluations"] + state["span"]
        state["budget"], state["stage"] = min(state["cold_at"], budget), STARTING
        self.colony.best[:] = start
        effort = 64
        while not self.stop and state["stage"] != FINISHED:
            effort = self._advance(effort)
            if self._team.size > 1 and (self.stop or state["stage"] >= WALKED):
                self.colony, self.stop = _pool(self.colony, self._team, self.stop)
            if state["changes"] + SEGMENTS > len(self.colony.changes):
                self.colony = _with_changes(self.colony, self.colony.changes[: state["changes"]])
        return self.colony.best.copy(), float(state["best"])

    def _advance(self, effort: int) -> int:
        """Make one call, and return the effort for the next."""
        colony, state = self.colony, self.colony.state[0]
        before = time.perf_counter()
        done = advance(colony, effort)
        now = time.perf_counter()
        # The first descent takes less time than the set-up, and gains most, so it always ends.
        deadline = self._deadline if state["evaluations"] else math.inf
        if now >= deadline:
            self.stop = _EXPIRED
        elif now - self._ticked >= _PAUSE:
            self.stop, self._ticked = _INTERRUPTED if self._tick() else 0, now
        if self.stop and state["stage"] == DESCENDING:
            state["hurried"] = True
            advance(colony, len(colony.best) + 1)
        if found := state["improvements"]:
            records = colony.improved_at[:found].copy(), colony.improved_to[:found].copy()
            self.history.append(records)
            state["improvements"] = 0
        pause = min(_PAUSE, max(deadline - now, 0) / 2)
        return min(1 + int(pause * done / max(now - before, 1e-6)), 4 * effort)


def _improvements(history: list[Records]) -> Records:
    """Of the epochs' own records, those that beat all before them: one to an evaluation."""
    at, to = (np.concatenate(column) for column in zip(*history, strict=True))
    last = np.diff(at, append=-1) != 0
    at, to = at[last], np.minimum.accumulate(to)[last]
    better = np.diff(to, prepend=np.inf) < -ROUNDING * np.abs(to)
    return at[better], to[better]


def _pool(colony: Focused, team: Team, stop: int) -> tuple[Focused, int]:
    """Leave every rank as if it had walked all the ants, or with the same reason to stop."""
    own = colony.changes[: colony.state[0]["changes"]]
    rows = team.join(np.full((1, CHANGE_WORDS), stop, np.int32) if stop else own)
    return _with_changes(colony, rows), int(rows[:, 0].min(initial=0))


def _with_changes(colony: Focused, rows: NDArray[np.int32]) -> Focused:
    if len(rows) + SEGMENTS > len(colony.changes):
        colony = colony._replace(
            changes=np.empty((2 * len(colony.changes) + len(rows), CHANGE_WORDS), np.int32)
        )
    colony.changes[: len(rows)], colony.state[0]["changes"] = rows, len(rows)
    return colony


def _allocate(ground: Ground, settings: Settings) -> Focused:
    size, shape = len(ground.start), ground.visibility.shape
    carried, depth = METHODS[settings.local_search]
    search = ground.search._replace(
        tour=new_tour(size), queue=ground.search.queue.copy(), carried=carried, depth=depth
    )
    ant = Ant(
        search=search,
        candidates=ground.candidates,
        weights=np.zeros(shape),
        visited=np.zeros(size, np.uint8),
        path=np.zeros(size, np.uint32),
        new_edges=settings.new_edges or 0,
    )
    trails = Trails(
        levels=np.zeros(shape, np.float32),
        visibility=ground.visibility,
        appeal=np.zeros(shape),
        unsettled=np.zeros(size, np.uint32),
        is_unsettled=np.zeros(size, np.uint8),
    )
    state = np.zeros(1, STATE)
    for name in ("ants", "alpha", "beta", "rho"):
        state[name] = getattr(settings, name)
    state["floor"] = _FLOOR
    changes = np.zeros((4 * SEGMENTS, CHANGE_WORDS), np.int32)
    records = np.zeros(256, np.int64), np.zeros(256)
    return Focused(
        ant, new_leaps(ground.reach), trails, state, changes, ground.start.copy(), *records
    )


def load_kernels(instance: Instance) -> None:
    """Compile the kernels, or read them from the cache, by a short run on a few cities."""
    _rehearse(instance.symmetric, instance.matrix is None and instance.size > MOST_TABULATED)


@functools.cache
def _rehearse(symmetric: bool, by_tree: bool) -> None:
    if by_tree:
        Surroundings(Instance.from_coordinates(np.zeros((MOST_TABULATED + 1, 2))), 1)
    numbers = np.arange(16.0).reshape(4, 4)
    instance = Instance.from_matrix(numbers + symmetric * numbers.T)
    settings = resolve(
        {"algorithm": "focused", "evaluations": 200, "local_search": "none"}, instance
    )
    run(instance, settings, None, 0, Alone(), lambda: False)
