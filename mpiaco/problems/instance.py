"""A travelling salesman instance: its cities, and what it costs to go between them."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.errors import InputError
from mpiaco.problems import known
from mpiaco.problems.metrics import EXPLICIT, METRICS, geo_degrees

MAX_CITIES = 2_000_000
MAX_MATRIX_CITIES = 20_000
MAX_MAGNITUDE = 1e100
"""The largest coordinate or distance. Squares and sums of these are still finite."""

_TILE = 256  # A tile's temporaries stay in the cache.

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Instance:
    """Made by `load_instance`, `from_coordinates` or `from_matrix`. Its arrays are read-only."""

    name: str
    size: int
    symmetric: bool
    metric: str
    fingerprint: str
    """SHA-256 of the data that defines the costs, whatever the file's name and layout."""
    optimum: float | None = None
    coordinates: Floats | None = field(default=None, compare=False, repr=False)
    matrix: Floats | None = field(default=None, compare=False, repr=False)
    display: Floats | None = field(default=None, compare=False, repr=False)
    """Where to draw each city: x to the right, y upwards."""
    optimal_tour: NDArray[np.int32] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        for array in (self.coordinates, self.matrix, self.display, self.optimal_tour):
            if array is not None:
                array.flags.writeable = False

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @classmethod
    def from_coordinates(
        cls,
        xy: ArrayLike,
        name: str = "coordinates",
        metric: str = "EUC_2D",
        display: ArrayLike | None = None,
    ) -> Self:
        """Cities at these points. EUC_2D rounds to whole numbers; EUCLIDEAN does not."""
        if metric not in METRICS:
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
        points = _points(xy, METRICS[metric].axes, f"{metric} coordinates")
        if display is None:
            display = geo_degrees(points[:, ::-1]) if metric == "GEO" else points[:, :2]
        instance = cls(
            name, len(points), True, metric, _fingerprint(metric, points), coordinates=points
        )
        return instance._completed(display)

    @classmethod
    def from_matrix(
        cls, matrix: ArrayLike, name: str = "matrix", display: ArrayLike | None = None
    ) -> Self:
        """Cities with the cost from i to j in row i, column j. The diagonal is ignored."""
        given = _array(matrix, "a distance matrix")
        if given.ndim != 2 or given.shape[0] != given.shape[1]:
            raise InputError(f"the matrix is {_shape(given)}, not square")
        check_size(len(given), MAX_MATRIX_CITIES)
        weights = _copy(given)
        np.fill_diagonal(weights, 0.0)
        if not (weights.min() >= 0.0 and weights.max() <= MAX_MAGNITUDE):
            valid = (weights >= 0.0) & (weights <= MAX_MAGNITUDE)
            i, j = divmod(int(valid.argmin()), len(weights))
            raise InputError(
                f"the distance in row {i + 1}, column {j + 1} is {weights[i, j]:g}; "
                f"it must be a number from 0 to {MAX_MAGNITUDE:g}"
            )
        symmetric = np.array_equal(weights, weights.T)
        fingerprint = _fingerprint(EXPLICIT, weights)
        instance = cls(name, len(weights), symmetric, EXPLICIT, fingerprint, matrix=weights)
        return instance._completed(display)

    def _completed(self, display: ArrayLike | None) -> Self:
        points = None if display is None else _points(display, 2, "display coordinates")
        if points is not None and len(points) != self.size:
            raise InputError(f"{len(points)} display coordinates for {self.size} cities")
        optimum, tour = known.look_up(self.fingerprint)
        optimal_tour = None if tour is None else np.array(tour, np.int32)
        return replace(self, display=points, optimum=optimum, optimal_tour=optimal_tour)

    def distances(self) -> Floats:
        """All n x n distances, C-ordered, with a zero diagonal. Computed once."""
        return self._computed_distances if self.matrix is None else self.matrix

    @cached_property
    def _computed_distances(self) -> Floats:
        assert self.coordinates is not None
        if self.size > MAX_MATRIX_CITIES:
            raise InputError(
                f"all distances of {self.size:,} cities would take {8e-9 * self.size**2:.1f} GB; "
                f"the limit for a full matrix is {MAX_MATRIX_CITIES:,} cities"
            )
        distance = METRICS[self.metric].distance
        axes = np.ascontiguousarray(self.coordinates.T)
        result = np.empty((self.size, self.size))
        for i in range(0, self.size, _TILE):
            rows = slice(i, i + _TILE)
            for j in range(i, self.size, _TILE):
                columns = slice(j, j + _TILE)
                tile = distance(*axes[:, rows, None], *axes[:, None, columns])
                result[rows, columns] = tile
                result[columns, rows] = tile.T
        np.fill_diagonal(result, 0.0)
        result.flags.writeable = False
        return result

    def between(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """The distances from cities `a` to cities `b`, which broadcast. Builds no matrix."""
        a, b = np.asarray(a), np.asarray(b)
        if self.matrix is not None:
            return self.matrix[a, b]
        assert self.coordinates is not None
        axes = self.coordinates.T
        return np.where(a == b, 0.0, METRICS[self.metric].distance(*axes[:, a], *axes[:, b]))

    def cost(self, tour: ArrayLike) -> float:
        """The length of a closed 0-based tour, correctly rounded wherever the tour starts."""
        cities = self.checked_tour(tour)
        return math.fsum(self.between(cities, np.roll(cities, -1)).tolist())

    def checked_tour(self, tour: ArrayLike, first: int = 0) -> NDArray[np.int32]:
        """The 0-based form of a tour that counts from `first` and has every city once."""
        cities = _array(tour, "a tour")
        if cities.shape != (self.size,):
            raise InputError(
                f"the tour has {_shape(cities)} cities, but {self.name} has {self.size}"
            )
        return permutation(cities, first)


def permutation(cities: NDArray[Any], first: int) -> NDArray[np.int32]:
    """The 0-based form of city numbers that must be `first`, `first` + 1, ... in any order."""
    last = first + len(cities) - 1
    valid = (cities >= first) & (cities <= last) & (cities == np.floor(cities))
    if not valid.all():
        raise InputError(f"city {cities[valid.argmin()]:.15g} is not one of {first} to {last}")
    order = cities.astype(np.int32) - np.int32(first)
    visits = np.bincount(order, minlength=len(order))
    if visits.max() > 1:
        raise InputError(
            f"city {visits.argmax() + first} is repeated, "
            f"and city {visits.argmin() + first} is missing"
        )
    return order


def check_size(cities: int, limit: int) -> None:
    if cities < 1:
        raise InputError(f"an instance needs at least one city, not {cities}")
    if cities > limit:
        kind = " for a distance matrix" if limit == MAX_MATRIX_CITIES else ""
        raise InputError(f"{cities} cities are more than the limit of {limit:,}{kind}")


def to_record(instance: Instance) -> dict[str, Any]:
    """The instance as strings, numbers and arrays, for a study file. None is left out."""
    values = {each.name: getattr(instance, each.name) for each in fields(instance)}
    return {name: value for name, value in values.items() if value is not None}


def from_record(record: Mapping[str, Any]) -> Instance:
    """The instance that `to_record` described. Its optimum is the one that was recorded."""
    name, metric, display = str(record["name"]), str(record["metric"]), record.get("display")
    if metric == EXPLICIT:
        instance = Instance.from_matrix(record["matrix"], name, display)
    else:
        instance = Instance.from_coordinates(record["coordinates"], name, metric, display)
    optimum, tour = record.get("optimum"), record.get("optimal_tour")
    return replace(
        instance,
        optimum=None if optimum is None else float(optimum),
        optimal_tour=None if tour is None else instance.checked_tour(tour),
    )


def _array(values: ArrayLike, what: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
        return array if array.dtype.kind in "iuf" else array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a regular array of numbers: {error}") from None


def _copy(array: NDArray[Any]) -> Floats:
    # Adding zero turns -0.0 into 0.0, which keeps it out of the fingerprint.
    return np.add(array, 0.0, dtype=np.float64, order="C")


def _points(values: ArrayLike, axes: int, what: str) -> Floats:
    given = _array(values, what)
    if given.ndim != 2 or given.shape[1] != axes:
        raise InputError(f"{what} must be n x {axes}, not {_shape(given)}")
    check_size(len(given), MAX_CITIES)
    points = _copy(given)
    valid = np.abs(points) <= MAX_MAGNITUDE
    if not valid.all():
        city, axis = divmod(int(valid.argmin()), axes)
        raise InputError(
            f"a coordinate of city {city + 1} is {points[city, axis]:g}; "
            f"it must be a number within {MAX_MAGNITUDE:g} of zero"
        )
    return points


def _shape(array: NDArray[Any]) -> str:
    return "x".join(map(str, array.shape)) or "1"


def _fingerprint(metric: str, data: Floats) -> str:
    digest = hashlib.sha256(f"{metric} {_shape(data)}\n".encode())
    digest.update(data.astype("<f8", copy=False).data)
    return digest.hexdigest()
