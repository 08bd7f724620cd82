"""One run of the QAP's colony: call the kernel, and tick between the calls."""

import functools
import math
import time

import numpy as np

from mpiaco.colony.kernels.qap import ants, state
from mpiaco.colony.qap.settings import Settings
from mpiaco.problems import Qap
from mpiaco.runs import Outcome, Tick, underway

_TICK_SECONDS = 0.03
_UNLIMITED = 2**62

_matrices = functools.lru_cache(maxsize=4)(state.matrices_of)


def run(instance: Qap, settings: Settings, stop_at: float | None, seed: int, tick: Tick) -> Outcome:
    started, n = time.perf_counter(), instance.size
    matrices = _matrices(instance)
    search, colony = state.search_for(matrices), state.colony_for(n)
    rules, progress = rules_of(settings, n, stop_at, seed), np.zeros(1, state.PROGRESS)
    improved_at, improved_to = [], []
    deadline, steps, finished = (
        started + (settings.time or math.inf),
        2 + 10**6 // (n + 20) ** 2,
        True,
    )
    while True:
        before = time.perf_counter()
        ants.advance(matrices, search, colony, rules, progress, steps)
        found, progress["improvements"] = int(progress["improvements"][0]), 0
        improved_at.append(colony.improved_at[:found].copy())
        improved_to.append(colony.improved_to[:found].copy())
        if progress["phase"][0] == ants.OVER or (now := time.perf_counter()) >= deadline:
            break
        done = progress[0]
        underway.fraction = max(
            done["evaluations"] / rules.evaluations,
            done["iteration"] / rules.iterations,
            (now - started) / (deadline - started),
        )
        if tick():
            finished = False
            break
        steps = 1 + int(steps * min(min(_TICK_SECONDS, deadline - now) / (now - before + 1e-7), 8))
    at, to = np.concatenate(improved_at), np.concatenate(improved_to)
    if matrices.noise:  # The kernel's sums round differently.
        to[-1] = instance.cost(colony.best)
        kept = np.append(to[:-1] > to[-1], True)
        at, to = at[kept], to[kept]
    evaluations, seconds = int(progress["evaluations"][0]), time.perf_counter() - started
    return Outcome(
        float(to[-1]), colony.best.copy(), at, to, evaluations, seconds, finished=finished
    )


def rules_of(settings: Settings, items: int, stop_at: float | None, seed: int) -> state.Rules:
    moves = math.ceil((settings.tabu_moves or 0) * items)
    return state.Rules(
        seed=np.uint64(seed),
        ants=settings.ants,
        rho=settings.rho,
        q0=settings.q0,
        floor=min(settings.trail_floor / items, 1.0),
        patience=settings.patience,
        searches=settings.local_search != "none",
        tabu_moves=moves,
        tenure=math.ceil((settings.tenure or 0) * items) if moves else 0,
        iterations=settings.iterations or _UNLIMITED,
        evaluations=settings.evaluations or _UNLIMITED,
        stop_at=-math.inf if stop_at is None else float(stop_at),
    )


def load_kernels(instance: Qap, settings: Settings) -> None:
    """Compile the kernel for this instance's kind of numbers, or read it from the cache."""
    matrices = _matrices(instance)
    arrays = state.search_for(matrices), state.colony_for(instance.size)
    rules = rules_of(settings, instance.size, None, 0)
    ants.advance(matrices, *arrays, rules, np.zeros(1, state.PROGRESS), 0)
