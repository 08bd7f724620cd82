"""The trap as an absorbing Markov chain.

Its transient states are the nodes of the tree of the ant's choices. In order of depth they make Q
strictly upper triangular, so N = (I - Q)^-1 needs substitution and no inverse.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.trap.model import UNDECIDED, Trails, Trap
from mpiaco.trap.options import FATES

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LONGEST_HORIZON = 28
LONGEST_MATRIX_HORIZON = 22
_MOST_FUNDAMENTAL_ENTRIES = 25_000_000
_BLOCK = 1 << 13
"""The most states expanded at once. Their arrays stay in the cache."""


class _Moves(NamedTuple):
    """The rows of Q and R for n states: n moves by the optimal path, then n by the trap path."""

    chance: Floats
    trails: Trails
    """Where each move leads."""
    onward: NDArray[np.bool_] | slice
    """The moves that lead to a transient state."""
    absorbed: NDArray[np.bool_] | slice
    fates: NDArray[np.int8]
    """One for each absorbed move."""


def _moves(trap: Trap, trails: Trails, depth: int) -> _Moves:
    optimal, count = trap.optimal_chance(trails), trails.shape[1]
    chance, after = np.concatenate([optimal, 1 - optimal]), np.tile(trails, 2)
    trap.update(after, np.repeat([True, False], count))
    if depth + 1 == trap.horizon:
        return _Moves(chance, after, slice(0), slice(None), trap.fates(after))
    if not trap.first_crossing:
        return _Moves(chance, after, slice(None), slice(0), np.empty(0, np.int8))
    fates = trap.fates(after)
    onward = fates == UNDECIDED
    return _Moves(chance, after, onward, ~onward, fates[~onward])


class Exact(NamedTuple):
    success: float
    stagnation: float
    undecided: float
    states: int
    """The number of transient states."""
    iterations: float
    """The expected number until absorption: the sum of the first row of N."""


def check_horizon(trap: Trap) -> None:
    if trap.horizon > LONGEST_HORIZON:
        raise InputError(
            f"a horizon of {trap.horizon:,} gives the exact chain up to 2^{trap.horizon} states, "
            f"and its limit is a horizon of {LONGEST_HORIZON}. "
            "Give --no-exact for Monte Carlo alone"
        )


def solve_chain(trap: Trap) -> Exact:
    """The first row of B = N R, by forward substitution on a block of rows at a time.

    A state has one parent, so its entry in the first row of N is the parent's times one entry of
    Q. Blocks are dropped once used, and memory does not grow with the tree.
    """
    check_horizon(trap)
    absorbed, states, iterations = np.zeros(len(FATES)), 0, 0.0
    blocks = [(0, trap.start(1), np.ones(1))]
    while blocks:
        depth, trails, visits = blocks.pop()
        states, iterations = states + len(visits), iterations + visits.sum()
        moves = _moves(trap, trails, depth)
        flow = (moves.chance.reshape(2, -1) * visits).ravel()
        absorbed += np.bincount(moves.fates, flow[moves.absorbed], len(FATES))
        trails, visits = moves.trails[:, moves.onward], flow[moves.onward]
        for first in range(0, len(visits), _BLOCK):
            part = slice(first, first + _BLOCK)
            blocks.append((depth + 1, trails[:, part], visits[part]))
    success, stagnation, undecided = np.minimum(absorbed, 1).tolist()
    return Exact(success, stagnation, undecided, states, float(iterations))


@dataclass(frozen=True, eq=False)
class Chain:
    """The whole chain in canonical form. State 0 is the start, and R's columns are `FATES`."""

    Q: "csr_array"
    R: "csr_array"
    trails: Trails
    depth: NDArray[np.int8]
    """The number of iterations that lead to each state."""

    @classmethod
    def of(cls, trap: Trap) -> Self:
        from scipy.sparse import csr_array, vstack

        if trap.horizon > LONGEST_MATRIX_HORIZON:
            raise InputError(
                f"the chain's matrices are built up to a horizon of {LONGEST_MATRIX_HORIZON}, "
                f"not {trap.horizon:,}"
            )
        levels, parents, chances, exits, first = [trap.start(1)], [], [], [], 0
        for depth in range(trap.horizon):
            count, moves = levels[-1].shape[1], _moves(trap, levels[-1], depth)
            rows = np.tile(np.arange(count, dtype=np.int32), 2)
            entries = moves.chance[moves.absorbed], (rows[moves.absorbed], moves.fates)
            exits.append(csr_array(entries, (count, len(FATES))))
            parents.append(first + rows[moves.onward])
            chances.append(moves.chance[moves.onward].copy())
            levels.append(moves.trails[:, moves.onward].copy())
            first += count
        places = np.concatenate(parents), np.arange(1, first, dtype=np.int32)
        depths = np.arange(len(levels), dtype=np.int8).repeat([each.shape[1] for each in levels])
        transient = csr_array((np.concatenate(chances), places), (first, first))
        return cls(transient, vstack(exits, "csr"), np.hstack(levels), depths)

    def fundamental(self) -> "csr_array":
        """N, the expected visits to each state from each. It has an entry for each ancestor."""
        from scipy.sparse import eye_array

        if (
            entries := int(self.depth.sum(dtype=int)) + len(self.depth)
        ) > _MOST_FUNDAMENTAL_ENTRIES:
            raise InputError(
                f"N would have {entries:,} entries, and the limit is "
                f"{_MOST_FUNDAMENTAL_ENTRIES:,}. absorption() gives N R without it"
            )
        total = power = eye_array(len(self.depth), format="csr")
        while (power := power @ self.Q).nnz:
            total = total + power
        return total

    def absorption(self) -> Floats:
        """B = N R, the chance of each fate from each state, by back substitution."""
        chances = self.R.toarray()
        starts = np.searchsorted(self.depth, np.arange(self.depth[-1] + 1))
        for first, last in zip(starts[-2::-1], starts[:0:-1], strict=True):
            chances[first:last] += self.Q[first:last] @ chances
        return chances
