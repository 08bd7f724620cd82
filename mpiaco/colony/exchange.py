"""What the ranks of a sliced colony tell each other after each iteration."""

import math

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.state import State
from mpiaco.colony.kernels.trails import give_deposits, take_deposits
from mpiaco.colony.layout import Layout
from mpiaco.team import Team

_COUNTS = 4


class Exchange:
    def __init__(self, layout: Layout) -> None:
        self._near = np.zeros(layout.cities * layout.heads + _COUNTS, np.int64)
        self._far = np.zeros((0, 2), np.int64)

    def pool(
        self, state: State, words: NDArray[np.int64], team: Team, counts: tuple[int, int, int]
    ) -> list[int]:
        """Leave every rank as if it had built all the ants. Returns the sums of `counts`."""
        if len(self._far) <= state.progress["touched"]:
            self._far = np.zeros((2 * state.progress["touched"] + 1, 2), np.int64)
        rows = take_deposits(words, self._near, self._far)
        self._near[-_COUNTS:] = (*counts, state.progress["built_known"])
        team.add(self._near)
        give_deposits(words, self._near, team.join(self._far[:rows]))
        *sums, built_known = self._near[-_COUNTS:].tolist()
        state.progress["built_known"] = min(built_known, 1)
        _pool_elite(state, team)
        return sums


def _pool_elite(state: State, team: Team) -> None:
    """Merge the ranks' best ants, one MINLOC and one broadcast for each."""
    records = state.records
    lengths = records.elite_length.tolist()
    tours, used = records.elite_tour[records.elite_row], 0
    records.elite_length[:] = math.inf
    for place, row in enumerate(records.elite_row):
        # Slices follow the order of the ranks, so the lowest rank has the lowest ant of a tie.
        length, owner = team.least(lengths[used], team.rank)
        if length == math.inf:
            break
        if owner == team.rank:
            records.elite_tour[row] = tours[used]
            used += 1
        team.share(records.elite_tour[row], owner)
        records.elite_length[place] = length
