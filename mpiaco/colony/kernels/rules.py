"""The deposit rules: what each algorithm does to the trails when its ants have walked."""

import numpy as np

from mpiaco.colony.kernels import acs
from mpiaco.colony.kernels.elementary import scalar_exp2, scalar_log2
from mpiaco.colony.kernels.sets import fill
from mpiaco.colony.kernels.state import ACS, AS, EAS, MMAS, RAS, State, signed
from mpiaco.colony.kernels.trails import NO_CEILING, deposit_tour, lay, lay_given
from mpiaco.colony.kernels.vector import shifted
from mpiaco.colony.kernels.weights import (
    NO_FLOOR,
    edge_number,
    keep_first,
    promote_heaviest,
    raise_to_floor,
    reset,
)
from mpiaco.jit import inline, routine

_P_BEST = 0.05
"""MMAS sets its lower limit so that a converged colony builds its best tour with this chance."""
_BRANCH_CUTOFF = 0.05
_RESTART_CHECK = 100
_RESTART_PATIENCE = 250


@routine
def _level_trails(state: State, log_trail: float) -> None:
    """Give every edge the same trail."""
    graph, progress = state.graph, state.progress
    for edge in range(graph.cities * graph.cities):
        state.trails.level[edge] = 0.0
    if graph.listed:
        fill(state.trails.marked, graph.cities * graph.words, 0)
    progress.frame, progress.floor = -log_trail, NO_FLOOR
    progress.restart_best, progress.restarted = np.inf, progress.iteration
    for caste in range(state.rules.castes):
        reset(graph, state.castes[caste], state.scratch)
        if state.rules.deposit_rule >= MMAS:
            keep_first(graph, state.castes[caste])


@inline
def _renew_heads(state: State) -> None:
    if not state.graph.listed:
        for caste in range(state.rules.castes):
            promote_heaviest(state.graph, state.castes[caste])


@inline
def _decay(state: State) -> float:
    """How far one evaporation raises the frame."""
    if state.rules.rho < 1:
        return -scalar_log2(1 - state.rules.rho)
    # The limit as rho nears 1: an old trail counts only where no open edge has a newer one.
    decay = 0.0
    for caste in range(state.rules.castes):
        table = state.castes[caste]
        decay = max(decay, 1100 + (128 + 64 * table.beta) / max(table.alpha, 1e-100))
    return decay


@routine
def begin_trails(state: State) -> None:
    trails = state.trails
    if state.rules.deposit_rule == ACS:
        _level_trails(state, 0.0)
        acs.begin(state)
    elif trails.highest_given:
        _level_trails(state, scalar_log2(trails.lowest_given))
        lay_given(state)
    else:
        _level_trails(state, scalar_log2(state.rules.tau0))
    _renew_heads(state)


@routine
def update_trails(state: State) -> None:
    """Evaporate and deposit. Ants that all deposit have done so as they finished."""
    graph, rules, records, progress = state.graph, state.rules, state.records, state.progress
    if rules.deposit_rule == ACS:
        acs.reinforce(state, records.best_tour, progress.best)
        return
    first_frame, ceiling = progress.frame, NO_CEILING
    progress.frame += _decay(state)

    if rules.deposit_rule == MMAS:
        log_most = _log_upper_limit(state)
        if progress.iteration == 1:  # scale the first trails down, until none is above the limit
            highest = state.trails.highest_given
            top = scalar_log2(highest) + first_frame if highest else 0.0
            progress.frame = max(progress.frame, top - log_most)
        ceiling = log_most + progress.frame
        _deposit_max_min(state)
    elif rules.deposit_rule != AS:
        times = rules.elitists if rules.deposit_rule == EAS else rules.ranks
        deposit_tour(state, records.best_tour, progress.best, times)
    if rules.deposit_rule == RAS:
        for rank in range(min(rules.ranks - 1, records.keep)):
            if records.elite_length[rank] < np.inf:
                tour = shifted(records.elite_tour, records.elite_row[rank] * graph.cities)
                deposit_tour(state, tour, records.elite_length[rank], rules.ranks - 1 - rank)
    worth = scalar_log2(rules.q) - scalar_log2(graph.least_length) - scalar_log2(rules.unit)
    lay(state, worth + progress.frame, ceiling)

    if rules.deposit_rule == MMAS:
        floor = ceiling + _log_limit_ratio(state)
        if floor > 0:  # no level is below 0
            progress.floor = floor
            raise_to_floor(graph, state.castes[0], floor)
        if _has_stalled(state):
            _level_trails(state, _log_upper_limit(state))
    _renew_heads(state)


@inline
def _log_upper_limit(state: State) -> float:
    best = max(state.progress.best, state.graph.least_length)
    return scalar_log2(state.rules.q) - scalar_log2(state.rules.rho) - scalar_log2(best)


@inline
def _log_limit_ratio(state: State) -> float:
    """log2 of the lower limit over the upper one (Stützle and Hoos, 2000)."""
    graph = state.graph
    if state.rules.searches:
        return -scalar_log2(2.0 * graph.cities)
    each_step = scalar_exp2(scalar_log2(_P_BEST) / graph.cities)
    choices = ((graph.heads if graph.listed else graph.cities - 1) + 1) // 2
    return min(scalar_log2((1 - each_step) / (each_step * choices)), 0.0)


@inline
def _deposit_max_min(state: State) -> None:
    """The iteration's best deposits, and now and then the best since the restart.

    With local search, that comes more often as the restart recedes.
    """
    records, progress = state.records, state.progress
    period, age = 25, progress.iteration - progress.restarted
    if state.rules.searches and age > 25:
        period = 5 if age <= 75 else 3 if age <= 125 else 2 if age <= 250 else 1
    tour, length = records.restart_tour, progress.restart_best
    if progress.iteration % period:
        tour = shifted(records.elite_tour, records.elite_row[0] * state.graph.cities)
        length = records.elite_length[0]
    elif period == 1 and progress.iteration - progress.restart_improved > 50:
        tour, length = records.best_tour, progress.best
    deposit_tour(state, tour, length, 1)


@inline
def _has_stalled(state: State) -> bool:
    """Whether the trails have narrowed to one tour, and nothing better has come for long."""
    graph, progress = state.graph, state.progress
    if progress.iteration % _RESTART_CHECK:
        return False
    if progress.iteration - progress.restart_improved <= _RESTART_PATIENCE:
        return False
    levels, branches = state.scratch.values, 0
    for city in range(graph.cities):
        low, high = np.inf, -np.inf
        for slot in range(graph.heads):
            head = signed(state.castes[0].head_city[city * graph.width + slot])
            levels[slot] = max(state.trails.level[edge_number(graph, city, head)], progress.floor)
            low, high = min(low, levels[slot]), max(high, levels[slot])
        least = scalar_exp2(low - high)
        cutoff = high + scalar_log2(least + _BRANCH_CUTOFF * (1 - least))
        for slot in range(graph.heads):
            branches += levels[slot] > cutoff
    return branches <= graph.cities * (2 if graph.symmetric_trails else 1)
