"""Which team makes which run. This is book-keeping alone: it sends nothing and reads no clock."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]

_LARGEST_PARCEL = 8192
_AMPLE_RUNS, _AMPLE_SECONDS = 100, 4.0
"""A parcel that has both grows no further, since the study file waits for its last run."""
_BRIEF_SHARE = 0.01
"""Runs under this share of a team's work keep their order, in which the study file wants them."""


class Schedule:
    """Longest runs first, in parcels that shrink with the work left.

    Up to half of the predicted work goes out at once, and the rest as teams ask for it. When none
    is left, a team that falls idle gets runs recalled from the team that holds the most, so a bad
    prediction costs a few messages and no more.
    """

    def __init__(self, rows: Rows, teams: int) -> None:
        self._teams = teams
        self._brief = _BRIEF_SHARE * rows["predicted"].sum() / teams
        self._fill(rows)
        self._first_share = self._before[-1] / (2 * teams)
        self._held = np.zeros(teams, np.int64)
        """Runs given to each team and not yet accounted for."""
        self._held_predicted = np.zeros(teams)
        self._idle = dict.fromkeys(range(teams))
        self._wanted: dict[int, float] = {}
        self._recalled: set[int] = set()
        self._refilled = False

    def _ordered(self, rows: Rows) -> Rows:
        lengths = np.maximum(rows["predicted"], self._brief)
        if not (lengths[1:] > lengths[:-1]).any():
            return rows
        return rows[np.argsort(-lengths, kind="stable")]

    def _share(self, team: int, left: float) -> float:
        if self._idle and self._refilled:
            return left / len(self._idle)
        return max(left / (2 * self._teams), min(self._wanted.get(team, 0.0), self._first_share))

    def _fill(self, rows: Rows) -> None:
        self._pool = self._ordered(rows)
        self._before = np.concatenate([[0.0], np.cumsum(self._pool["predicted"])])
        self._next = 0

    @property
    def unassigned(self) -> int:
        return len(self._pool) - self._next

    @property
    def all_idle(self) -> bool:
        return len(self._idle) == self._teams

    def busy_teams(self) -> list[int]:
        return np.flatnonzero(self._held).tolist()

    def scatter(self) -> list[Rows]:
        """Each team's first parcel. They are as equal in predicted time as whole runs allow."""
        teams = self._teams
        return [self._give(team, self._first_share, teams - team - 1) for team in range(teams)]

    def account(self, team: int, finished: int, predicted: float, returned: Rows) -> None:
        """Note that a team has finished some runs and given others back."""
        self._held[team] -= finished + len(returned)
        self._held_predicted[team] -= predicted + returned["predicted"].sum()
        if len(returned):
            self._fill(np.concatenate([returned, self._pool[self._next :]]))
            self._refilled = True
        if not self._held[team]:
            self._idle[team] = None
            self._recalled.discard(team)

    def ask(self, team: int, predicted: float) -> None:
        self._wanted[team] = predicted

    def answered_recall(self, team: int) -> None:
        self._recalled.discard(team)

    def parcels(self) -> list[tuple[int, Rows]]:
        """Work for the idle teams, and then for those that will soon be idle."""
        parcels = []
        while self.unassigned and (self._idle or self._wanted):
            team = next(iter(self._idle or self._wanted))
            left = self._before[-1] - self._before[self._next]
            parcels.append((team, self._give(team, self._share(team, left))))
        return parcels

    def recalls(self) -> list[int]:
        """The teams that should now give runs back: one for each idle team."""
        needed = len(self._idle) - len(self._recalled)
        if self.unassigned or needed <= 0:
            return []
        spare = self._held > 1
        spare[list(self._recalled)] = False
        teams = np.flatnonzero(spare)
        chosen = teams[np.argsort(-self._held_predicted[teams], kind="stable")[:needed]].tolist()
        self._recalled.update(chosen)
        return chosen

    def _give(self, team: int, share: float, leave: int = 0) -> Rows:
        first = self._next
        ends = self._before[first] + np.array([share * (1 + 1e-9), _AMPLE_SECONDS])
        fitting, ample = (np.searchsorted(self._before, ends) - 1).tolist()
        most = min(max(ample, first + _AMPLE_RUNS), first + _LARGEST_PARCEL)
        self._next = max(first + 1, min(fitting, most, len(self._pool) - leave))
        self._held[team] += self._next - first
        self._held_predicted[team] += self._before[self._next] - self._before[first]
        self._idle.pop(team, None)
        self._wanted.pop(team, None)
        self._recalled.discard(team)
        return self._pool[first : self._next]


class Queue(Schedule):
    """First in, first out, for runs that keep coming. A team gets no more than it asks for."""

    def add(self, rows: Rows) -> None:
        self._fill(np.concatenate([self._pool[self._next :], rows]))

    def _ordered(self, rows: Rows) -> Rows:
        return rows

    def _share(self, team: int, left: float) -> float:
        return min(left / self._teams, self._wanted.get(team, 0.0))
