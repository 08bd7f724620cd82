"""Prove that a shortlist holds every tour within its limit, finding those that it lacks.

An integer program picks edges within the limit, with a cut against each subtour and each tour seen.
Once it has no solution, there is no other tour. The work is limited by a count, never by a clock.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse.csgraph import connected_components

from mpiaco.arrays import Floats
from mpiaco.study.shortlist import Shortlist, Tour

MOST_CITIES = 150

_WORK = 200_000
"""In edges times nodes of the search tree."""
_ROOT_NODES = 25
"""What the start of a solve costs, in nodes."""
_RELAXATIONS = 40
_WIDEST_GAP, _FEW_EDGES = 2, 300
"""A program with more edges is not tried if its bound lies so many average legs below the limit."""
_SCALED_LIMIT, _ROOM = 1e5, 0.1
"""Costs are scaled and the limit is eased, so that no tolerance of the solver hides a tour."""
_SOLVED, _INFEASIBLE = 0, 2


def complete(shortlist: Shortlist) -> bool:
    """Add the tours that can be found, and say whether those are proven to be all."""
    n = shortlist.instance.size
    if n <= 3:
        shortlist.add([np.arange(n), np.arange(n)[::-1]])
        return True
    if n > MOST_CITIES or shortlist.overflows or shortlist.limit == np.inf:
        return False
    program = _Program(shortlist)
    if not program.narrow():
        return True
    gap = n * (1 - program.bound / program.limit)
    if gap > _WIDEST_GAP and len(program.cost) > _FEW_EDGES:
        return False
    work, excluded = _WORK, set()
    while not shortlist.overflows and (nodes := work // len(program.cost) - _ROOT_NODES) > 0:
        for tour in shortlist.tours:
            if tour not in excluded:
                excluded.add(tour)
                program.exclude(tour)
        result = milp(
            program.cost,
            integrality=np.ones_like(program.cost),
            bounds=Bounds(0, 1),
            constraints=program.constraints(),
            options={"node_limit": nodes, "mip_rel_gap": 0.1},
        )
        if result.status == _INFEASIBLE:
            return True
        if result.x is None:
            return False
        work -= (result.mip_node_count + _ROOT_NODES) * len(program.cost)
        if not program.cut_subtours(result.x):
            tour = program.tour(result.x)
            shortlist.add([np.array(tour)])
            program.exclude(tour)
    return False


class _Program:
    """A variable for each edge that a tour within the limit may use."""

    def __init__(self, shortlist: Shortlist) -> None:
        self.shortlist, instance = shortlist, shortlist.instance
        self.n, self.symmetric = instance.size, instance.symmetric
        self.unit = shortlist.limit / _SCALED_LIMIT or 1.0
        usable = (instance.distances() <= shortlist.limit) & ~np.eye(self.n, dtype=bool)
        self.tail, self.head = np.nonzero(np.triu(usable) if self.symmetric else usable)
        self.cost = instance.distances()[self.tail, self.head] / self.unit
        self.cuts = sparse.csr_array((0, len(self.cost)))
        self.most: list[int] = []
        self.bound = 0.0

    @property
    def limit(self) -> float:
        return self.shortlist.limit / self.unit + _ROOM

    def degrees(self) -> tuple[sparse.csr_array, Floats]:
        edges, shape = np.arange(len(self.cost)), (self.n, len(self.cost))
        leaving, entering = (
            sparse.csr_array((np.ones(len(edges)), (end, edges)), shape)
            for end in (self.tail, self.head)
        )
        if self.symmetric:
            return leaving + entering, np.full(self.n, 2.0)
        return sparse.vstack([leaving, entering]), np.ones(2 * self.n)

    def constraints(self) -> list[LinearConstraint]:
        ends, degree = self.degrees()
        return [
            LinearConstraint(ends, degree, degree),
            LinearConstraint(self.cuts, ub=np.array(self.most)),
            LinearConstraint(self.cost, ub=self.limit),
        ]

    def narrow(self) -> bool:
        """Drop the edges whose reduced cost in the relaxation rules them out. False if all are."""
        for _ in range(_RELAXATIONS):
            if not len(self.cost):
                return False
            relaxed = linprog(self.cost, self.cuts, self.most, *self.degrees(), bounds=(0, 1))
            if relaxed.status != _SOLVED:
                return relaxed.status != _INFEASIBLE
            self.bound, more = relaxed.fun, self.cut_subtours(relaxed.x)
            kept = relaxed.fun + relaxed.lower.marginals <= self.limit
            self.tail, self.head, self.cost = self.tail[kept], self.head[kept], self.cost[kept]
            self.cuts = self.cuts[:, kept]
            if not more:
                break
        return len(self.cost) > 0

    def cut_subtours(self, x: Floats) -> bool:
        """Forbid the sets of cities that hold too many of these edges. False if none was found."""
        before = len(self.most)
        for cities in self._clusters(x):
            inside = cities[self.tail] & cities[self.head]
            if x[inside].sum() > cities.sum() - 1 + 1e-3:
                self._cut(inside, int(cities.sum()) - 1)
        return len(self.most) > before

    def exclude(self, tour: Tour) -> None:
        used = np.zeros((self.n, self.n), bool)
        used[tour, np.roll(tour, -1)] = True
        self._cut((used | used.T if self.symmetric else used)[self.tail, self.head], self.n - 1)

    def tour(self, x: Floats) -> Tour:
        order = sparse.csgraph.depth_first_order(self._graph(x, 0.5), 0, not self.symmetric)[0]
        return tuple(order.tolist())

    def _clusters(self, x: Floats) -> Iterator[NDArray[np.bool_]]:
        """The parts that the heavier edges join. Of a part and the rest, the smaller is given."""
        seen = set()
        for least in (1e-6, 0.3, 0.5 + 1e-6, 0.9):
            count, labels = connected_components(self._graph(x, least), directed=False)
            for label in range(count if count > 1 else 0):
                cities = labels == label
                cities = ~cities if 2 * cities.sum() > self.n else cities
                if cities.tobytes() not in seen:
                    seen.add(cities.tobytes())
                    yield cities

    def _graph(self, x: Floats, least: float) -> sparse.csr_array:
        heavy = x > least
        return sparse.csr_array((x[heavy], (self.tail[heavy], self.head[heavy])), (self.n, self.n))

    def _cut(self, edges: NDArray[np.bool_], most: int) -> None:
        self.cuts = sparse.vstack([self.cuts, sparse.csr_array(edges[None] * 1.0)], format="csr")
        self.most.append(most)
