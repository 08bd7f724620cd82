"""One race: which configurations run on which blocks, round by round. It makes no run itself.

A block is an instance with a seed, and all the configurations of a round run on all of its blocks.
The first rounds hold the default and quasi-random configurations. In the middle ones the leaders
meet new candidates, which the model picks among the leaders' variations. The last ones admit no
newcomer, and narrow the field.
"""

import math
from collections.abc import Callable

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.runs import Parameters
from mpiaco.tuning.cube import Cube, Ints, snapped
from mpiaco.tuning.model import Belief, Model
from mpiaco.tuning.proposals import FAILURE_PENALTY, Tried, propose
from mpiaco.tuning.scores import Round, record

AHEAD = 2
"""A round is planned when the one this far before it is complete, so ranks need not wait."""
LEAST_BUDGET = 10

_STARTING, _CLOSING = 0.08, 0.1
"""The shares of the rounds that start the race, and that end it."""
_COOLING = 0.15
"""Over this share of the rounds, the last before the closing ones, proposals turn greedy."""
_SURVIVING = 0.2
_LEAST_ROUNDS, _USUAL_ROUNDS = 6, 20
_MOST_PLACES = 20
_FINALISTS = 8
_ANCHORS = 64
_TIE, _BEATEN = 1.0, 2.5
"""How far the default is behind the leader, in standard errors of its mean score."""


class Race:
    """`losses(n)` gives the loss of each run of the first n rounds, block by block."""

    def __init__(
        self,
        cube: Cube,
        default: Parameters,
        allows: Callable[[Parameters], bool],
        losses: Callable[[int], Floats],
        rng: np.random.Generator,
        budget: int,
        width: int | None = None,
    ) -> None:
        self._cube, self._allows, self._losses, self._rng = cube, allows, losses, rng
        root = math.sqrt(budget)
        usual = round(min(max(budget / _USUAL_ROUNDS, 1.1 * root), 1.6 * root))
        width = min(width or usual, max(budget // _LEAST_ROUNDS, usual))
        self.width = width
        self.length = max(budget // width, 1)
        self._widths = np.diff(np.arange(self.length + 1) * budget // self.length).tolist()
        self._depth = max(2, width // _MOST_PLACES)
        self._starting = max(AHEAD, round(_STARTING * self.length))
        self._closing = round(_CLOSING * self.length)
        self.rounds: list[Round] = []
        self.configurations: list[Parameters] = [default]
        self._numbers = {_key(default): 0}
        self._units = snapped(np.nan_to_num(cube.space.encode(default), nan=0.5))[None]
        self._points = cube.coordinates(self._units)
        if not cube.holds(default):  # Far from the rest, its runs say nothing about theirs.
            self._points += 10
        self._spread = cube.spread(rng, 20 * self._starting * min(width, 2 * _MOST_PLACES))
        self._model = Model(cube.owners, cube.size)
        self._order: Ints = np.empty(0, np.intp)
        self._failing: Floats = np.empty(0)
        self._default_behind = 0.0

    def plan(self) -> Round:
        number = len(self.rounds)
        width, left = self._widths[number], self.length - number
        places = max(width // self._depth, 2)
        if number < self._starting:
            field = [0]
            self._spread = self._admit(field, self._spread, places)
        elif left <= self._closing:
            self._rank(number - AHEAD + 1)
            finalists = _FINALISTS * (left + 1) // (self._closing + 1)
            field = self._leaders(max(2, min(places, finalists)))
        else:
            belief = self._rank(number - AHEAD + 1)
            field = self._leaders(max(1, round(_SURVIVING * places)))
            daring = min((left - self._closing - 1) / (_COOLING * self.length), 1.0)
            tried = Tried(self._units[self._order], self._points, self._failing)
            self._admit(field, propose(self._cube, tried, belief, daring, self._rng), places)
        depth = width // len(field)
        if left > 1:
            self._widths[number + 1] += width - depth * len(field)
        first = self.rounds[-1].blocks.stop if self.rounds else 0
        self.rounds.append(Round(field, range(first, first + depth)))
        return self.rounds[-1]

    def winner(self) -> int:
        """The best of the last round, or the default if that is about as good."""
        self._rank(self.length)
        if self._default_behind < _TIE and 0 in self.rounds[-1].field:
            return 0
        finalists = self.rounds[-1].field if self._closing else self._order
        return next(number for number in self._order.tolist() if number in finalists)

    def _leaders(self, count: int) -> list[int]:
        """The default stays with them until it is clearly behind."""
        leaders = self._order[:count].tolist()
        stays = self._default_behind < _BEATEN and 0 not in leaders
        return [*leaders[: max(count - 1, 1)], 0] if stays else leaders

    def _admit(self, field: list[int], units: Floats, places: int) -> Floats:
        """Fill the field from the first of the rows, and give those that were not needed."""
        new = []
        while len(field) < places and len(units):
            rows, units = np.split(units, [places - len(field)])
            for row, parameters in zip(rows, self._cube.space.decode(rows), strict=True):
                if parameters is None or not self._allows(parameters):
                    continue
                number = self._numbers.setdefault(_key(parameters), len(self.configurations))
                if number == len(self.configurations):
                    self.configurations.append(parameters)
                    new.append(row)
                if number not in field:
                    field.append(number)
        if new:
            self._units = np.vstack([self._units, *new])
            self._points = np.vstack([self._points, self._cube.coordinates(np.array(new))])
        return units

    def _rank(self, rounds: int) -> Belief:
        """Fit the model to the first rounds, and put their configurations in order."""
        evidence, runs, self._failing = record(self.rounds[:rounds], self._losses(rounds))
        seen = len(runs)
        anchors = self._anchors(seen)
        for _ in range(1 if len(self._order) else 3):
            belief = self._model.fit(self._points[:seen], anchors, evidence)
        standing = belief.standing + FAILURE_PENALTY * self._failing
        behind = (standing[0] - standing.min()) * math.sqrt(runs[0] / self._model.noise)
        self._default_behind = round(behind, 3)
        self._order = np.argsort(np.round(standing, 5), kind="stable")
        return belief

    def _anchors(self, seen: int) -> Ints:
        """The default and a sample that favours the leaders, among whom detail matters most."""
        if seen <= _ANCHORS:
            return np.arange(seen)
        luck, ranked = self._rng.random(seen), len(self._order)
        luck[self._order] *= np.arange(ranked) / max(ranked, 1) + 0.01
        luck[ranked:] *= 0.4
        luck[0] = 0
        return np.argsort(luck, kind="stable")[:_ANCHORS]


def _key(parameters: Parameters) -> tuple[tuple[str, object], ...]:
    return tuple(sorted(parameters.items()))
