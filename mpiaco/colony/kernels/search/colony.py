"""An epoch of the focused colony: ants, the merging of their changes, and the trails."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.elementary import scalar_exp2, scalar_log2
from mpiaco.colony.kernels.random import ant_key, draw, uniform
from mpiaco.colony.kernels.search.ants import Ant, build
from mpiaco.colony.kernels.search.costs import signed
from mpiaco.colony.kernels.search.leaps import Leaps, list_long_edges
from mpiaco.colony.kernels.search.moves import descend, is_awake, take, wake
from mpiaco.colony.kernels.search.tour import (
    SEGMENTS,
    arrange,
    commit,
    exchange,
    has_room,
    load,
    source_mate,
    store,
    undo,
)
from mpiaco.jit import inline, kernel

ROUNDING = 1e-12
"""Lengths that differ by less than this share are taken as equal."""

CHANGE_WORDS = 5
"""A row of changes is an ant, two ports that it tied, and their mates in the source."""

STATE = np.dtype(
    [
        (name, "i8")
        for name in (
            *("ants", "first", "last", "shared", "hurried", "budget", "span", "cold_at"),
            *("stage", "iteration", "ant", "evaluations", "changes", "unsettled", "improvements"),
        )
    ]
    + [
        (name, "f8")
        for name in ("alpha", "beta", "rho", "floor", "heat", "stop_at", "length", "best")
    ]
    + [("seed", "u8")]
)

STARTING, DESCENDING, WALKING, WALKED, FINISHED = range(5)


class Trails(NamedTuple):
    """On candidate edges only, and scaled so that the upper limit is 1."""

    levels: NDArray[np.float32]
    visibility: NDArray[np.float64]
    """As a share of the greatest among the city's candidates."""
    appeal: NDArray[np.float64]
    """visibility^beta."""
    unsettled: NDArray[np.uint32]
    """The cities whose trails are still moving. An update would leave all others as they are."""
    is_unsettled: NDArray[np.uint8]


class Focused(NamedTuple):
    ant: Ant
    leaps: Leaps
    trails: Trails
    state: NDArray[Any]
    """One STATE. This rank walks the ants `first` up to `last` of each iteration."""
    changes: NDArray[np.int32]
    """The new edges of this iteration's accepted ants, in the order of the ants."""
    best: NDArray[np.int32]
    """The best tour of this epoch. At first, the tour to start from."""
    improved_at: NDArray[np.int64]
    improved_to: NDArray[np.float64]


@kernel
def advance(colony: Focused, effort: int) -> int:
    """Do about `effort` ants' worth of work. How the work is divided changes no result.

    It returns early when a buffer is nearly full, and, on a rank with only some of the ants,
    at the stage WALKED, so that the changes of all ranks can be gathered.
    """
    state, search = colony.state[0], colony.ant.search
    if state.stage == STARTING:
        load(search.tour, search.costs, colony.best)
        for city in colony.best:
            wake(search, signed(city))
        state.stage = DESCENDING
    done = 0
    while (
        done < effort and state.stage != FINISHED and state.improvements < len(colony.improved_at)
    ):
        done += 1
        if state.stage == WALKING:
            if state.changes + SEGMENTS > len(colony.changes):
                break
            if state.ant < min(state.last, state.budget - state.iteration * state.ants):
                _send_ant(colony)
                continue
            state.stage = WALKED
            if state.shared:
                break
            continue
        if state.stage == WALKED:
            _merge(colony)
            _update_trails(colony)
            state.iteration += 1
            state.evaluations = min(state.iteration * state.ants, state.budget)
            state.ant = state.first
        elif is_awake(search):
            if state.hurried:
                take(search)
            else:
                descend(search)
            continue
        else:  # the first source counts as the first ant's tour
            commit(search.tour)
            _lay_trails(colony)
            state.evaluations += 1
            state.ant = max(state.first, 1)
        _record(colony)
        list_long_edges(colony.leaps, search.tour)
        reached = state.best <= state.stop_at + ROUNDING * abs(state.best)
        state.stage = FINISHED if reached or state.evaluations == state.budget else WALKING
    return done


@inline
def _send_ant(colony: Focused) -> None:
    """Build the next ant's tour, note its new edges if it is accepted, and restore the source."""
    state, tour = colony.state[0], colony.ant.search.tour
    key = ant_key(state.seed, state.iteration, state.ant)
    tolerance = ROUNDING * abs(state.length)
    change, differs = build(colony.ant, colony.leaps, key, tolerance)
    if differs and change <= tolerance + _allowance(colony, key):
        for at in range(tour.used[0].entries):
            port = signed(tour.journal[at].port)
            mate, was = signed(tour.ports[port].mate), source_mate(tour, port)
            if tour.ports[port].stamp == at and port < mate and mate != was:
                row = colony.changes[state.changes]
                row[0], row[1], row[2] = state.ant, port, mate
                row[3], row[4] = was, source_mate(tour, mate)
                state.changes += 1
    undo(tour, signed(0), signed(1))
    state.ant += 1


@inline
def _allowance(colony: Focused, key: np.uint64) -> float:
    """How much longer than the source this ant's tour may be.

    It is a random share of the mean edge that the ant removed, so it suits dense and sparse
    regions alike. The share falls to zero over the epoch.
    """
    state, tour = colony.state[0], colony.ant.search.tour
    total, ends = 0.0, 0
    for at in range(tour.used[0].entries):
        entry = tour.journal[at]
        if entry.stamp < 0 and tour.ports[entry.port].mate >> 1 != entry.mate >> 1:
            total += entry.length
            ends += 1
    heat = state.heat * (state.cold_at - state.evaluations) / state.span
    return heat * uniform(draw(key, -1)) * total / max(ends, 1)


@inline
def _merge(colony: Focused) -> None:
    """Apply to the source each accepted ant's changes, unless those before it are in their way."""
    state, changes, search = colony.state[0], colony.changes, colony.ant.search
    tour = search.tour
    row = 0
    while row < state.changes:
        ant, edges, intact = changes[row, 0], signed(0), True
        while row < state.changes and changes[row, 0] == ant:
            for end in range(2):
                port = changes[row, 1 + end]
                tour.pairs[2 * edges + end] = port
                intact &= tour.ports[port].mate == changes[row, 3 + end]
            edges += 1
            row += 1
        if not intact:
            continue
        if not has_room(tour, edges):
            commit(tour)
        entries, segments = tour.used[0].entries, tour.used[0].segments
        change = exchange(tour, search.costs, edges)
        if arrange(tour):
            state.length += change
            for end in range(2 * edges):
                _unsettle(colony, signed(tour.pairs[end]) >> 1)
        else:
            undo(tour, entries, segments)
    commit(tour)
    state.changes = 0


@inline
def _unsettle(colony: Focused, city: int) -> None:
    state, trails = colony.state[0], colony.trails
    if not trails.is_unsettled[city]:
        trails.is_unsettled[city], trails.unsettled[state.unsettled] = 1, city
        state.unsettled += 1


@inline
def _power(base: Any, exponent: float) -> float:
    return base if exponent == 1.0 else scalar_exp2(exponent * scalar_log2(np.float64(base)))


@inline
def _lay_trails(colony: Focused) -> None:
    """Start every trail at the upper limit."""
    trails = colony.trails
    for city in range(len(trails.levels)):
        for i in range(trails.levels.shape[1]):
            appeal = _power(trails.visibility[city, i], colony.state[0].beta)
            trails.appeal[city, i] = colony.ant.weights[city, i] = appeal
            trails.levels[city, i] = 1.0
        _unsettle(colony, city)


@inline
def _update_trails(colony: Focused) -> None:
    """Evaporate, deposit on the source's edges, and keep within the limits."""
    state, trails, search = colony.state[0], colony.trails, colony.ant.search
    ports, directed = search.tour.ports, search.costs.directed
    kept = 0
    for at in range(state.unsettled):
        city = signed(trails.unsettled[at])
        after = ports[2 * city + 1].mate >> 1
        before = after if directed else ports[2 * city].mate >> 1
        moved = False
        for i in range(trails.levels.shape[1]):
            other = colony.ant.candidates[city, i]
            deposit = state.rho if (other == after) | (other == before) else 0.0
            old = trails.levels[city, i]
            level = np.float32(min(max((1.0 - state.rho) * old + deposit, state.floor), 1.0))
            if level != old:
                moved, trails.levels[city, i] = True, level
                colony.ant.weights[city, i] = _power(level, state.alpha) * trails.appeal[city, i]
        trails.is_unsettled[city], trails.unsettled[kept] = moved, city
        kept += moved
    state.unsettled = kept


@inline
def _record(colony: Focused) -> None:
    """Keep the source if it is the best of the epoch."""
    state = colony.state[0]
    if state.stage == DESCENDING or state.length < state.best - ROUNDING * abs(state.best):
        state.best = state.length = store(colony.ant.search.tour, colony.best)
        colony.improved_at[state.improvements] = state.evaluations
        colony.improved_to[state.improvements] = state.best
        state.improvements += 1
