"""The runs of the focused colony, whose memory is linear in the cities."""

import functools
import math
import time

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.focused_needs import ascent_rounds
from mpiaco.colony.ground import Ground, survey
from mpiaco.colony.kernels.search.ants import Ant
from mpiaco.colony.kernels.search.colony import (
    CHANGE_WORDS,
    DESCENDING,
    FINISHED,
    STATE,
    WALKED,
    Focused,
    Trails,
    advance,
)
from mpiaco.colony.kernels.search.leaps import new_leaps
from mpiaco.colony.kernels.search.tour import SEGMENTS, new_tour
from mpiaco.colony.search import METHODS
from mpiaco.colony.settings import Settings, resolve
from mpiaco.problems import Instance
from mpiaco.runs import Outcome, Tick
from mpiaco.team import Alone, Team

_PAUSE = 0.025
"""Seconds between ticks."""
_FLOOR = 0.02
_GROWTH = 2.0
_CYCLE = 2.0

_EXPIRED, _INTERRUPTED = -1, -2
"""In place of an ant's number, these tell the other ranks why one has stopped."""


def run(
    instance: Instance, settings: Settings, stop_at: float | None, seed: int, team: Team, tick: Tick
) -> Outcome:
    started = time.perf_counter()
    ground = _ground(instance, settings.candidates, ascent_rounds(settings, instance))
    colony = _allocate(ground, settings)
    state = colony.state[0]
    state["seed"], state["stop_at"] = seed, -math.inf if stop_at is None else stop_at
    state["first"], state["last"] = (
        settings.ants * r // team.size for r in (team.rank, team.rank + 1)
    )
    state["shared"] = team.size > 1
    deadline, ticked = started + (settings.time or math.inf), started
    improved_at, improved_to = [], []
    effort, stop = 64, 0
    while True:
        before = time.perf_counter()
        done = advance(colony, effort)
        now = time.perf_counter()
        effort = 1 + int(min(_PAUSE, max(deadline - now, 0) / 2) * done / (now - before))
        if now >= deadline:
            stop = _EXPIRED
        elif now - ticked >= _PAUSE:
            stop, ticked = _INTERRUPTED if tick() else 0, now
        if stop and state["stage"] == DESCENDING:
            state["hurried"] = True
            advance(colony, int(instance.size + 1))
        if found := state["improvements"]:
            improved_at.append(colony.improved_at[:found].copy())
            improved_to.append(colony.improved_to[:found].copy())
            state["improvements"] = 0
        if team.size > 1 and (stop or state["stage"] >= WALKED):
            colony, stop = _pool(colony, team, stop)
        if stop or state["stage"] == FINISHED:
            break
        if state["changes"] + SEGMENTS > len(colony.changes):
            colony = _with_changes(colony, colony.changes[: state["changes"]])
    costs = np.concatenate(improved_to)
    costs[-1] = instance.cost(colony.best)
    return Outcome(
        cost=float(costs[-1]),
        solution=np.roll(colony.best, -int(colony.best.argmin())),
        improved_at=np.concatenate(improved_at),
        improved_to=costs,
        evaluations=int(state["evaluations"]),
        seconds=time.perf_counter() - started,
        finished=stop != _INTERRUPTED,
    )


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


_ground = functools.lru_cache(maxsize=1)(survey)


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
    for name in ("ants", "alpha", "beta", "rho", "heat"):
        state[name] = getattr(settings, name)
    state["budget"] = settings.most_evaluations if size > 2 else 1
    state["floor"], state["growth"] = _FLOOR, _GROWTH
    state["cycle"] = state["cycle_end"] = int(_CYCLE * size)
    changes = np.zeros((4 * SEGMENTS, CHANGE_WORDS), np.int32)
    records = np.zeros(256, np.int64), np.zeros(256)
    return Focused(
        ant, new_leaps(ground.reach), trails, state, changes, ground.start.copy(), *records
    )


def load_kernels(instance: Instance) -> None:
    """Compile the kernels, or read them from the cache, by a short run on a few cities."""
    _rehearse(instance.matrix is None, instance.symmetric)


@functools.cache
def _rehearse(placed: bool, symmetric: bool) -> None:
    numbers = np.arange(16.0).reshape(4, 4)
    if placed:
        instance = Instance.from_coordinates(numbers[:, :2])
    else:
        instance = Instance.from_matrix(numbers + symmetric * numbers.T)
    settings = resolve({"algorithm": "focused", "iterations": 1}, instance)
    run(instance, settings, None, 0, Alone(), lambda: False)
