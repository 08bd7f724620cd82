"""Monte Carlo trials of the trap, as runs that the executor can make.

A run is a block of 2^k trials, counted in parts of 1, 1, 2, 4, ... trials. Any number of trials is
then whole blocks and some parts of one more, so all runs are alike and a study can be extended.
"""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.outcomes import Outcomes
from mpiaco.runs import Outcome, Parameters, Tick
from mpiaco.team import Team
from mpiaco.trap.model import SUCCESS, UNDECIDED, Trap
from mpiaco.trap.options import FATES

_STEPS_A_TICK = 256
_FEWEST_TRIALS = 8
"""Where the curve of errors starts."""

Counts = NDArray[np.int64]
"""blocks x parts x fates."""


def block_size(trap: Trap) -> int:
    return 1 << (14 if trap.horizon <= 1000 else 10)


def simulate(trap: Trap, trials: int, seed: int, tick: Tick) -> NDArray[np.int8] | None:
    """The fate of each trial, or None if a tick ended them."""
    random = np.random.default_rng(seed)
    fates, going, trails = (
        np.full(trials, UNDECIDED, np.int8),
        np.arange(trials),
        trap.start(trials),
    )
    for step in range(1, trap.horizon + 1):
        trap.update(trails, random.random(len(going)) < trap.optimal_chance(trails))
        if trap.first_crossing or step == trap.horizon:
            fates[going] = now = trap.fates(trails)
            left = np.flatnonzero(now == UNDECIDED)
            going, trails = going[left], trails.take(left, axis=1)
            if not len(going):
                break
        if step % _STEPS_A_TICK == 0 and tick():
            return None
    return fates


class Simulator:
    """The solver of blocks. A run's cost is its share of failures, and its solution its counts."""

    def check(self, parameters: Parameters, copies: int = 1) -> None:
        Trap.of(**parameters)

    def compile(self, parameters: Parameters) -> None:
        """There is nothing to compile."""

    def predicted_seconds(self, parameters: Parameters) -> float:
        trap = Trap.of(**parameters)
        return 1e-4 + trap.horizon * (1e-5 + 6e-9 * block_size(trap))

    def useful_ranks(self, parameters: Parameters) -> int:
        return 1

    def run(self, parameters: Parameters, seed: int, team: Team, tick: Tick) -> Outcome:
        started, trap = time.perf_counter(), Trap.of(**parameters)
        trials = block_size(trap)
        fates = simulate(trap, trials, seed, tick)
        cost, counts = math.nan, np.empty(0, np.int32)
        if fates is not None:
            starts = [0, *(1 << bit for bit in range(trials.bit_length() - 1))]
            found = fates == np.arange(len(FATES), dtype=np.int8)[:, None]
            counts = np.add.reduceat(found, starts, axis=1, dtype=np.int32).T.ravel()
            cost = 1 - np.count_nonzero(found[SUCCESS]) / trials
        seconds, at, to = time.perf_counter() - started, np.array([trials]), np.array([cost])
        return Outcome(cost, counts, at, to, trials, seconds, finished=fates is not None)


def counts_of(blocks: Outcomes) -> Counts:
    return blocks.solutions.values.reshape(len(blocks), -1, len(FATES))


def tally(counts: Counts, trials: int) -> NDArray[np.int64]:
    """How many of `trials` trials met each fate. Part k + 1 of a block holds 2^k of them."""
    whole, rest = divmod(trials, int(counts[0].sum()))
    parts = [bit + 1 for bit in range(rest.bit_length()) if rest >> bit & 1]
    return counts[:whole].sum(axis=(0, 1)) + counts[whole : whole + 1, parts].sum(axis=(0, 1))


class Error(NamedTuple):
    """The absolute error of an estimate from so many trials, as a mean over the three fates."""

    trials: int
    measured: float
    """A mean over `samples` separate sets of trials."""
    samples: int
    expected: float
    """What the normal law predicts."""


def errors(counts: Counts, trials: int, exact: Sequence[float]) -> list[Error]:
    """The error at each power of two below `trials`, and at `trials`."""
    truth, block = np.array(exact), int(counts[0].sum())
    spread = np.sqrt(2 / math.pi * truth * (1 - truth)).mean()

    def error(size: int, samples: NDArray[np.int64]) -> Error:
        measured = np.abs(samples / size - truth).mean()
        return Error(size, float(measured), len(samples), float(spread / math.sqrt(size)))

    curve, size, totals = [], _FEWEST_TRIALS, counts[: trials // block].sum(axis=1)
    while size < trials:
        if size < block:
            curve.append(error(size, counts[:, size.bit_length()]))
        else:
            curve.append(error(size, totals))
            totals = totals[:-1:2] + totals[1::2]
        size *= 2
    return [*curve, error(trials, tally(counts, trials)[None])]
