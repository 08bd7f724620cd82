"""The colony's loop, after Stützle and Hoos (2000), in steps of O(n^2) that can stop anywhere.

Trails are measured in units of their upper limit, so that they do not depend on the costs, which
may be zero or negative.
"""

from typing import Any

import numpy as np

from mpiaco.colony.kernels.qap.exchange import (
    best_pair,
    cost_of,
    count_next,
    exchange,
    forget,
    weigh_all,
)
from mpiaco.colony.kernels.qap.pointers import pointers
from mpiaco.colony.kernels.qap.state import RECORDS, Colony, Matrices, Rules, Search
from mpiaco.colony.kernels.random import ant_key, below, draw, uniform
from mpiaco.colony.kernels.vector import shifted
from mpiaco.jit import inline, kernel, routine

BEGIN, BUILD, COUNT, SEARCH, RETURN, OVER = range(6)


@kernel
def advance(
    matrices: Matrices, search: Search, colony: Colony, rules: Rules, progress: Any, steps: int
) -> None:
    m, s, c = pointers(matrices), pointers(search), pointers(colony)
    p = progress[0]
    for _ in range(steps):
        if p.phase == SEARCH:
            _move(m, s, c, rules, p)
        elif p.phase == COUNT:
            if not count_next(m, s):
                weigh_all(m, s)
                p.move, p.pair, p.phase = 0, best_pair(m, s, 0, 0.0), SEARCH
        elif p.phase == BUILD:
            _start_ant(m, s, c, rules, p)
        elif p.phase == RETURN:
            _end_ant(m.items, c, rules, p)
        else:
            forget(m, s)
            _reset(m.items, c, p)
            p.best, p.best_of_iteration, p.phase = np.inf, np.inf, BUILD
        if p.evaluations >= rules.evaluations or p.best <= rules.stop_at:
            p.phase = OVER
        if p.phase == OVER or p.improvements == RECORDS:
            return


@routine
def _start_ant(m: Matrices, s: Search, c: Colony, rules: Rules, p: Any) -> None:
    build(m.items, c, s.place, ant_key(rules.seed, p.iteration, p.ant), rules.q0)
    p.cost, p.best_of_ant = cost_of(m, s.place), np.inf
    _visit(m, s, c, p)
    p.phase = COUNT if rules.searches else RETURN
    if m.noise and rules.searches:  # Rounding errors must not pile up from ant to ant.
        forget(m, s)


@routine
def build(n: int, c: Colony, place: np.ndarray, key: np.uint64, q0: float) -> None:
    """Take the items in a random order, and give each a free place in proportion to its trail."""
    for i in range(n):
        j, k = below(draw(key, 4 * i), i + 1), below(draw(key, 4 * i + 1), i + 1)
        c.order[i], c.free[i] = c.order[j], c.free[k]  # two shuffles, so that ties are fair too
        c.order[j] = c.free[k] = i
    for i in range(n):
        trail, left, chosen = shifted(c.trail, c.order[i] * n), n - i, 0
        if uniform(draw(key, 4 * i + 2)) < q0:
            for slot in range(1, left):
                if trail[c.free[slot]] > trail[c.free[chosen]]:
                    chosen = slot
        else:
            total = 0.0
            for slot in range(left):
                total += trail[c.free[slot]]
                c.sums[slot] = total
            mark = uniform(draw(key, 4 * i + 3)) * total
            for slot in range(left - 1):
                chosen += c.sums[slot] <= mark
        place[c.order[i]] = c.free[chosen]
        c.free[chosen] = c.free[left - 1]


@inline
def _move(m: Matrices, s: Search, c: Colony, rules: Rules, p: Any) -> None:
    """One move of the ant's search. A tabu search that is still going down is left to finish."""
    falling = p.pair >= 0 and s.change[p.pair] < -m.noise and p.cost <= p.best_of_ant
    if not falling and (p.pair < 0 or p.move >= rules.tabu_moves):
        p.phase = RETURN
        return
    first, second = divmod(p.pair, m.width)
    p.move += 1
    p.cost += s.change[p.pair]
    if rules.tenure:
        key = ant_key(rules.seed, p.iteration, p.ant)
        for side, item in enumerate((first, second)):
            tenure = below(draw(key, 4 * m.items + 2 * p.move + side), 2 * rules.tenure)
            s.barred[item * m.width + s.place[item]] = p.move + 1 + np.int64(tenure)
    exchange(m, s, first, second)
    _visit(m, s, c, p)
    p.pair = best_pair(m, s, p.move, p.best_of_ant - p.cost - m.noise)


@routine
def _visit(m: Matrices, s: Search, c: Colony, p: Any) -> None:
    """Count the assignment in `place`, and keep it if it is a best."""
    p.evaluations += 1
    if m.noise and p.cost < p.best:
        p.cost = cost_of(m, s.place)
    if p.cost < p.best_of_ant:
        p.best_of_ant = p.cost
        _copy(m.items, s.place, c.best_of_ant)
    if p.cost < p.best:
        p.best = p.cost
        _copy(m.items, s.place, c.best)
        c.improved_at[p.improvements], c.improved_to[p.improvements] = p.evaluations, p.cost
        p.improvements += 1


@routine
def _end_ant(n: int, c: Colony, rules: Rules, p: Any) -> None:
    if p.best_of_ant < p.best_of_iteration:
        p.best_of_iteration = p.best_of_ant
        _copy(n, c.best_of_ant, c.best_of_iteration)
    p.ant += 1
    if p.ant == rules.ants:
        _update_trails(n, c, rules, p)
        p.ant, p.best_of_iteration = 0, np.inf
        p.iteration += 1
    p.phase = OVER if p.iteration == rules.iterations else BUILD


@routine
def _update_trails(n: int, c: Colony, rules: Rules, p: Any) -> None:
    """The iteration's best and the best since the last reset take turns to deposit."""
    p.stale += 1
    if p.best_of_iteration < p.best_since_reset:
        p.best_since_reset, p.stale = p.best_of_iteration, 0
        _copy(n, c.best_of_iteration, c.best_since_reset)
    if p.stale >= rules.patience:
        _reset(n, c, p)
        return
    place = c.best_since_reset if p.iteration % 2 else c.best_of_iteration
    for i in range(n):
        trail = shifted(c.trail, i * n)
        raised = (1.0 - rules.rho) * trail[place[i]] + rules.rho
        for k in range(n):
            trail[k] = max((1.0 - rules.rho) * trail[k], rules.floor)
        trail[place[i]] = min(max(raised, rules.floor), 1.0)


@routine
def _reset(n: int, c: Colony, p: Any) -> None:
    for cell in range(n * n):
        c.trail[cell] = 1.0
    p.best_since_reset, p.stale = np.inf, 0


@inline
def _copy(n: int, source: np.ndarray, target: np.ndarray) -> None:
    for i in range(n):
        target[i] = source[i]
