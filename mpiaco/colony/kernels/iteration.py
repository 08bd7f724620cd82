"""The loop that every dense algorithm shares: build tours, keep the best, update the trails."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.acs import walk_in_turn
from mpiaco.colony.kernels.ants import place
from mpiaco.colony.kernels.choice import walk_all
from mpiaco.colony.kernels.frozen import thaw
from mpiaco.colony.kernels.hazard import is_known, iteration_chance
from mpiaco.colony.kernels.listed import walk_listed
from mpiaco.colony.kernels.rules import begin_trails, update_trails
from mpiaco.colony.kernels.state import ACS, EAS, IMPROVEMENTS, State
from mpiaco.colony.kernels.trails import amount_for, deposit_eight, find_touched
from mpiaco.colony.kernels.vector import (
    LANES,
    gather,
    larger,
    load,
    shifted,
    smaller,
    splat,
    store,
)
from mpiaco.jit import inline, kernel, routine


@inline
def _forget_elite(state: State) -> None:
    for rank in range(state.records.keep):
        state.records.elite_length[rank] = np.inf


@routine
def _begin(state: State) -> None:
    progress = state.progress
    for k in range(progress.touched):  # left by a run that was cut short
        state.trails.deposit[state.trails.touched[k]] = 0
    progress.touched = progress.iteration = progress.evaluations = progress.improvements = 0
    progress.best, progress.hazard, progress.built_known = np.inf, 0.0, 0
    _forget_elite(state)
    begin_trails(state)


@routine
def _walk_batch(state: State, first_ant: int, count: int) -> None:
    table = state.castes[0 if first_ant < state.rules.first_caste else 1]
    place(state, first_ant, count)
    if state.rules.deposit_rule == ACS:
        walk_in_turn(state, count)
    elif state.graph.listed:
        walk_listed(state, table, count)
    else:
        walk_all(state, table, count)


@inline
def _keep_if_elite(state: State, ant: int) -> None:
    """Ants arrive in order, so a tie goes to the lower number."""
    records, length, rank = state.records, state.ants.length[ant], state.records.keep - 1
    if length < records.elite_length[rank]:
        row = records.elite_row[rank]
        while rank > 0 and length < records.elite_length[rank - 1]:
            records.elite_length[rank] = records.elite_length[rank - 1]
            records.elite_row[rank] = records.elite_row[rank - 1]
            rank -= 1
        records.elite_length[rank], records.elite_row[rank] = length, row
        for step in range(state.graph.cities):
            city = state.ants.tour[step * state.ants.batch + ant]
            records.elite_tour[row * state.graph.cities + step] = city


@routine
def _collect(state: State, count: int) -> None:
    """Measure a batch's tours, keep the best, and let them deposit if the rule is for all to."""
    graph, ants, edges = state.graph, state.ants, state.scratch.numbers
    all_deposit = state.rules.deposit_rule <= EAS
    crowded = count > graph.cities  # it is then quicker to find the touched edges afterwards
    for first in range(0, count, LANES):
        for step in range(graph.cities):
            here = load(ants.tour, step * ants.batch + first)
            there = load(ants.tour, (step + 1) * ants.batch + first)
            if graph.symmetric_trails:
                here, there = smaller(here, there), larger(here, there)
            store(edges, step * LANES, here * graph.cities + there)
        length = splat(0.0)
        for step in range(graph.cities):
            length += gather(graph.distance, edges, step * LANES)
        store(ants.length, first, length)
        store(ants.amount, 0, splat(0))
        for ant in range(first, min(first + LANES, count)):
            _keep_if_elite(state, ant)
            if ants.length[ant] <= state.watch.target < state.progress.best:
                state.progress.built_known += is_known(state, ant)
            ants.amount[ant - first] = amount_for(state, ants.length[ant])
        if all_deposit:
            deposit_eight(state, edges, load(ants.amount, 0), crowded)
    if all_deposit and crowded:
        find_touched(state)


@inline
def _copy(source: NDArray[np.int32], target: NDArray[np.int32], size: int) -> None:
    for k in range(size):
        target[k] = source[k]


@routine
def _finish(state: State, ants: int) -> None:
    """Record an iteration's best tour, and update the trails."""
    records, progress, n = state.records, state.progress, state.graph.cities
    progress.iteration += 1
    progress.evaluations += ants
    length, tour = records.elite_length[0], shifted(records.elite_tour, records.elite_row[0] * n)
    if state.watch.tours and state.watch.target < progress.best:
        progress.hazard += iteration_chance(state, ants)
        progress.hazard += length <= state.watch.target and not progress.built_known
    if length < progress.restart_best:
        progress.restart_best, progress.restart_improved = length, progress.iteration
        _copy(tour, records.restart_tour, n)
    if length < progress.best:
        progress.best = length
        _copy(tour, records.best_tour, n)
        records.improved_at[progress.improvements] = progress.evaluations
        records.improved_to[progress.improvements] = length
        progress.improvements += 1
    update_trails(state)
    _forget_elite(state)


BEGIN, WALK, COLLECT, FINISH = 1, 2, 4, 8


@kernel
def advance(
    words: NDArray[np.int64], phases: int, first_ant: int, last_ant: int, iterations: int
) -> int:
    """Do the `phases` named, for the ants given, until `iterations` are done or the run ends.

    WALK without COLLECT stops after one batch, and returns the ant that comes after it.
    """
    state = thaw(words, State)
    rules, progress = state.rules, state.progress
    if phases & BEGIN:
        _begin(state)
    for _ in range(iterations):
        ants = min(last_ant, rules.evaluations - progress.evaluations)
        if ants == 0 or progress.best <= rules.stop_at or progress.improvements == IMPROVEMENTS:
            break
        ant = first_ant
        while ant < ants:
            end = min(ants, ant + state.ants.batch)
            if ant < rules.first_caste:
                end = min(end, rules.first_caste)
            if phases & WALK:
                _walk_batch(state, ant, end - ant)
                if not phases & COLLECT:
                    return end
            if phases & COLLECT:
                _collect(state, end - ant)
            ant = end
        if phases & FINISH:
            _finish(state, ants)
    return last_ant
