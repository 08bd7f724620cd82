"""Routes with ends or missing edges, as closed tours over finite distances.

A missing edge costs more than any route. A path is closed through one more city, the gate, which
is free to reach from a fixed end and costs a toll from every other city.
"""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco import shared
from mpiaco.problems.metrics import EXPLICIT
from mpiaco.problems.obstacles import check_passable
from mpiaco.runs import Outcome

if TYPE_CHECKING:
    from mpiaco.problems.instance import Instance

MAX_GATED_POINTS = 5_000
"""A gate needs a matrix. A path through more points than this is cut from a closed tour."""

Tour = NDArray[np.int32]


class Cycle:
    """The closed tour problem that stands for an instance, and the way back from it."""

    def __init__(self, true: "Instance") -> None:
        self.true = self.instance = true
        self._offset, self._longest = 0.0, math.inf
        self._gated = true.open and (true.matrix is not None or true.size <= MAX_GATED_POINTS)
        if true.complete and not true.open:
            return
        self.instance = replace(
            true, fingerprint=f"cycle {true.fingerprint}", start=None, end=None, open=False
        )
        if self._gated or not true.complete:
            self._build_matrix()

    def _build_matrix(self) -> None:
        true, n, size = self.true, self.true.size, self.true.size + self._gated
        distances = true.distances()
        farthest = distances.max(axis=1, where=distances < np.inf, initial=0.0)
        if true.complete:
            # Moving a city to its end of the path takes at most two new edges.
            toll = 2 * float(farthest.max()) or 1.0
        else:
            check_passable(true)
            toll = 2 * math.fsum(farthest) or 1.0
            self._longest = 0.75 * toll
        ends, trails = [city for city in (true.start, true.end) if city is not None], true.trails
        # With both ends free no tour can cheat, so the gate may be as near as a far city.
        gate_toll = toll if ends else float(farthest.max())
        if self._gated:
            self._offset = (2 - len(ends)) * gate_toll
            trails = trails if trails is None else np.pad(trails, (0, 1), "maximum")

        def fill(matrix: NDArray[np.float64]) -> None:
            np.minimum(distances, toll, out=matrix[:n, :n])
            if self._gated:
                matrix[n] = matrix[:, n] = gate_toll
                matrix[n, [n, *ends] if true.symmetric else [n, _or(true.start, n)]] = 0.0
                matrix[ends if true.symmetric else _or(true.end, n), n] = 0.0

        matrix = shared.read_only(self.instance.fingerprint, (size, size), np.float64, fill)
        self.instance = replace(
            self.instance,
            size=size,
            metric=EXPLICIT,
            matrix=matrix,
            trails=trails,
            coordinates=None,
            display=None,
            names=None,
            optimum=None,
            optimal_tour=None,
        )

    def target(self, cost: float | None) -> float | None:
        """A tour this short stands for a route of at most `cost`."""
        if cost is None or self.instance is self.true:
            return cost
        # The offset changes how a sum of fractions is rounded.
        return min(cost, self._longest) + self._offset + 8 * math.ulp(self._offset)

    def tour(self, route: ArrayLike) -> Tour:
        """The closed tour that stands for a route."""
        cities = self.true.checked_tour(route)
        return np.append(cities, np.int32(self.true.size)) if self._gated else cities

    def route(self, tour: Tour) -> Tour:
        """The route that a closed tour stands for. It may use a missing edge."""
        true = self.true
        if not true.open:
            return tour
        if self._gated:
            path = _from(tour, true.size)[1:]
        else:
            path = np.roll(tour, -1 - int(true.between(tour, np.roll(tour, -1)).argmax()))
        ways = [path, path[::-1]] if true.symmetric else [path]
        routes = [fixed for way in ways for fixed in self._with_ends(way)]
        return min(routes, key=lambda route: math.fsum(true.legs(route).tolist()))

    def _with_ends(self, path: Tour) -> list[Tour]:
        """Ways to give a path its fixed ends. One that has them is left as it is."""
        start, end = self.true.start, self.true.end
        if start is None:
            return [path if end is None else np.roll(_from(path, end), -1)]
        path = _from(path, start)
        if end is None:
            return [path]
        at = int((path == end).argmax())
        return [
            np.concatenate([path[:at], path[at + 1 :], path[at : at + 1]]),
            np.concatenate([path[:at], path[at:][::-1]]),
        ]

    def lengths(self, closed: NDArray[np.float64]) -> NDArray[np.float64]:
        """Routes' lengths from their tours' lengths, with inf for those on a missing edge."""
        lengths = np.maximum(closed - self._offset, 0.0)
        return np.where(lengths > self._longest, np.inf, lengths)

    def outcome(self, closed: Outcome) -> Outcome:
        """A run's result in the true instance's terms. With no route found, the cost is inf."""
        if self.instance is self.true:
            return closed
        route = self.route(closed.solution)
        cost = math.fsum(self.true.legs(route).tolist())
        if cost == math.inf:
            at, to = closed.improved_at[:0], closed.improved_to[:0]
            return closed._replace(cost=cost, solution=route[:0], improved_at=at, improved_to=to)
        lengths = self.lengths(closed.improved_to)
        kept = (lengths > cost) & (lengths < np.inf)
        kept[-1] = True
        lengths[-1] = cost
        return closed._replace(
            cost=cost,
            solution=np.ascontiguousarray(route),
            improved_at=closed.improved_at[kept],
            improved_to=lengths[kept],
        )


def _from(tour: Tour, city: int) -> Tour:
    return np.roll(tour, -int((tour == city).argmax()))


def _or(city: int | None, otherwise: int) -> int:
    return otherwise if city is None else city
