"""Which cities are worth joining: neighbour lists that reach across clusters, and a greedy tour."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.colony.kernels.search.layout import find_orthant_neighbours, match_greedily
from mpiaco.problems import Instance
from mpiaco.problems.metrics import geo_degrees

Cities = NDArray[np.int64]

MOST_PRICED = 2000
"""The most cities that `priced` solves an assignment problem for, which takes cubic time."""

MOST_TABULATED = 400
"""Beyond so many cities a distance is computed sooner than it is fetched."""

_LEAF = 8
_BLOCK = 1 << 18
"""Matrix entries handled at once."""


def priced(instance: Instance) -> tuple[Instance, Floats]:
    """The instance net of a price for entering and one for leaving each city, and those prices.

    Prices shorten all tours alike. Under directed costs, the duals of the assignment problem make
    the edges of good tours stand out far better than their lengths do. Other prices are zero.
    """
    size = instance.size
    if instance.symmetric or size > MOST_PRICED:
        return instance, np.zeros((size, 2))
    from scipy.optimize import linear_sum_assignment

    matrix = instance.distances().copy()
    np.fill_diagonal(matrix, np.inf)
    cities, assigned = linear_sum_assignment(matrix)
    entering, moved = np.zeros(size), cities
    for _ in range(100):  # Bellman-Ford. Rounding could keep it going, and near enough will do.
        leaving = matrix[moved, assigned[moved]] - entering[assigned[moved]]
        least = (matrix[moved] - leaving[:, None]).min(axis=0)
        moved = np.flatnonzero((least < entering)[assigned])
        entering = np.minimum(entering, least)
        if not len(moved):
            break
    leaving = matrix[cities, assigned] - entering[assigned]
    matrix -= leaving[:, None] + entering
    np.fill_diagonal(matrix, 0.0)
    return replace(instance, matrix=matrix), np.column_stack([entering, leaving])


class Surroundings:
    """Each city's `count` nearest others, and its nearest in each direction."""

    def __init__(self, instance: Instance, count: int, incoming: bool = False) -> None:
        self._instance, self._incoming = instance, incoming
        self._cities = np.arange(instance.size)[:, None]
        if (points := _points(instance)) is not None:
            self.nearest, around = _nearest_points(points, count), _orthant_neighbours(points)
        else:
            matrix, everyone = instance.distances(), self._cities[:, 0]
            matrix = matrix.T if incoming else matrix
            self.nearest = _nearest_entries(matrix, everyone, everyone, count)
            around = _relative_neighbours(matrix, 4)
        self.around = self._by_distance(around)
        """A city stands in for the directions that it lacks."""

    def lists(self, count: int) -> Cities:
        """Up to `count` other cities for each city, nearest first.

        At least half are its nearest. The rest are, where possible, the nearest in each direction,
        since a cluster's cities are otherwise listed only by each other.
        """
        count = min(count, self.nearest.shape[1])
        sure, spare = np.hsplit(self.nearest[:, :count], [(count + 1) // 2])
        pool = np.hstack([sure, self.around, spare])
        unwanted = np.hstack(
            [
                np.zeros(sure.shape, bool),
                among(self.around, sure) | (self.around == self._cities),
                among(spare, self.around),
            ]
        )
        return self._by_distance(in_order(pool, unwanted)[:, :count])

    def _by_distance(self, lists: Cities) -> Cities:
        ends = (lists, self._cities) if self._incoming else (self._cities, lists)
        return in_order(lists, self._instance.between(*ends))


def among(lists: Cities, others: Cities) -> NDArray[np.bool_]:
    """Whether each city of `lists` is in the same row of `others`."""
    found = np.zeros(lists.shape, bool)
    for column in others.T:
        found |= lists == column[:, None]
    return found


def in_order(rows: NDArray[Any], keys: NDArray[Any]) -> NDArray[Any]:
    """Each row sorted by its keys. Ties keep their order, which makes it the same on every CPU."""
    return np.take_along_axis(rows, keys.argsort(kind="stable"), axis=1)


def greedy_tour(instance: Instance, lists: Cities, lengths: Floats) -> NDArray[np.int32]:
    """Join paths by their shortest edges: first those in `lists`, then those between the ends."""
    size, directed = instance.size, not instance.symmetric
    mates, far_ends = np.full(2 * size, -1), np.arange(size)
    points = _points(instance)
    origins, paths, count = np.arange(size), size, 4
    while True:
        order = lengths.argsort(axis=None, kind="stable")
        a, b = origins[order // lists.shape[1]], lists.ravel()[order]
        match_greedily(a, b, directed, mates, far_ends)
        free = np.flatnonzero(mates < 0)
        if len(free) == 2:
            break
        if len(free) // 2 > 0.8 * paths:  # many ends want the same few others
            count *= 2
        paths = len(free) // 2
        origins = destinations = np.unique(free // 2)
        if directed:
            origins, destinations = free[free % 2 == 1] // 2, free[free % 2 == 0] // 2
        wanted = min(count, len(destinations) - 1)
        if points is not None:
            lists = origins[_nearest_points(points[origins], wanted)]
        else:
            lists = _nearest_entries(instance.distances(), origins, destinations, wanted + directed)
        lengths = instance.between(origins[:, None], lists)
    following, port = mates.tolist(), int(free[(free % 2).argmin()])
    tour = []
    for _ in range(size):
        tour.append(port >> 1)
        port = following[port ^ 1]
    return np.array(tour, np.int32)


def _points(instance: Instance) -> Floats | None:
    """Points whose nearness follows the instance's, shaken a little so that none coincide.

    None where a matrix serves, as it does for a few cities before a k-d tree is even imported.
    """
    points = instance.coordinates
    if points is None or instance.size <= MOST_TABULATED:
        return None
    if instance.metric == "GEO":
        # Rounding hides the last bit of sin and cos, which varies with the CPU.
        angles = np.radians(geo_degrees(points))
        (height, y), (radius, x) = np.sin(angles).round(7).T, np.cos(angles).round(7).T
        points = np.column_stack([radius * x, radius * y, height])
    points = points - np.sort(points, axis=0)[len(points) // 2]
    extent = np.abs(points).max(axis=1, keepdims=True)
    typical = np.median(extent) or extent.max() or 1.0
    noise = np.random.PCG64(0).random_raw(points.shape) * 2.0**-64
    return points + 1e-10 * np.maximum(extent, typical) * noise


def _nearest_points(points: Floats, count: int) -> Cities:
    from scipy.spatial import KDTree

    found = KDTree(points).query(points, range(1, count + 2))[1]
    # Each point finds itself first, unless another lies on it.
    itself = found == np.arange(len(points))[:, None]
    return np.where(itself[:, 1:], found[:, :1], found[:, 1:])


def _orthant_neighbours(points: Floats) -> Cities:
    """The nearest point in each quadrant or octant. A point stands in for those it lacks."""
    from scipy.spatial import KDTree

    size, axes = points.shape
    order = KDTree(points, leafsize=_LEAF // 2).indices
    ordered = points[order]
    starts, levels = np.array([0]), []
    while True:
        corners = np.minimum.reduceat(ordered, starts), np.maximum.reduceat(ordered, starts)
        levels.append(np.stack(corners, axis=1))
        bounds = np.append(starts, size)
        if size <= _LEAF * len(starts):
            break
        starts = np.column_stack([starts, (starts + bounds[1:]) // 2]).ravel()
    found = np.full((size, 1 << axes), -1)
    boxes = np.concatenate([levels[0], *levels])
    find_orthant_neighbours(ordered, boxes, bounds, np.empty(64, np.int64), found)
    result = np.empty_like(found)
    result[order] = np.where(found < 0, order[:, None], order[found])
    return result


def _nearest_entries(matrix: Floats, origins: Cities, destinations: Cities, count: int) -> Cities:
    """Each origin's nearest destinations. Each row breaks ties from a different place."""
    found = np.empty((len(origins), count), np.int64)
    for rows in _blocks(len(origins), len(destinations)):
        turns = np.arange(len(origins))[rows, None] + np.arange(len(destinations))
        columns, cities = np.take(destinations, turns, mode="wrap"), origins[rows, None]
        lengths = np.where(columns == cities, np.inf, matrix[cities, columns])
        # argpartition would be shorter, but how it breaks ties depends on the CPU.
        limit = np.partition(lengths, count - 1, axis=1)[:, count - 1, None]
        chosen, tied = lengths < limit, lengths == limit
        chosen |= tied & (tied.cumsum(axis=1) <= count - chosen.sum(axis=1, keepdims=True))
        found[rows] = in_order(*(each[chosen].reshape(-1, count) for each in (columns, lengths)))
    return found


def _relative_neighbours(matrix: Floats, count: int) -> Cities:
    """Directions without coordinates: each next city is the nearest of those that are nearer to
    this city than to any chosen so far. A city stands in for those it lacks."""
    found = np.empty((len(matrix), count), np.int64)
    for rows in _blocks(len(matrix), len(matrix)):
        cities, lengths = np.arange(len(matrix))[rows], matrix[rows].copy()
        lengths[cities - cities[0], cities] = np.inf
        for column in range(count):
            nearest = lengths.argmin(axis=1)
            found[rows, column] = np.where(lengths.min(axis=1) < np.inf, nearest, cities)
            lengths[matrix[nearest] <= lengths] = np.inf
    return found


def _blocks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _BLOCK // columns)
    return (slice(start, start + step) for start in range(0, rows, step))
