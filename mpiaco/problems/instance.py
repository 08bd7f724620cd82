"""A travelling salesman instance: its cities, and what it costs to go between them."""

import difflib
import hashlib
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco import shared
from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.problems import known
from mpiaco.problems.cycles import Cycle
from mpiaco.problems.metrics import EXPLICIT, METRICS, UNROUNDED, geo_degrees, on_unit_sphere
from mpiaco.tables import tidy

MAX_CITIES = 2_000_000
MAX_MATRIX_CITIES = 20_000
MAX_MAGNITUDE = 1e100
"""The largest coordinate or distance. Squares and sums of these are still finite."""

_TILE = 256  # A tile's temporaries stay in the cache.


@dataclass(frozen=True)
class Instance:
    """Made by `load_instance` or a `from_` method. Its arrays are read-only.

    A distance of inf is a missing edge. An algorithm that needs finite distances and closed tours
    works on `cycle.instance`.
    """

    name: str
    size: int
    symmetric: bool
    metric: str
    fingerprint: str
    """SHA-256 of the costs, a path's ends and the trails, whatever the file's name and layout."""
    optimum: float | None = None
    coordinates: Floats | None = field(default=None, compare=False, repr=False)
    matrix: Floats | None = field(default=None, compare=False, repr=False)
    display: Floats | None = field(default=None, compare=False, repr=False)
    """Where to draw each city: x to the right, y upwards."""
    optimal_tour: NDArray[np.int32] | None = field(default=None, compare=False, repr=False)
    own_units: bool = False
    """Whether the distances are a user's own, and not TSPLIB's, so that their unit is arbitrary."""
    names: tuple[str, ...] | None = field(default=None, compare=False, repr=False)
    """A distinct name for each city."""
    details: Mapping[str, Sequence[object]] | None = field(default=None, compare=False, repr=False)
    """The columns of the user's table of stops, to be handed back with a route. Never stored."""
    trails: Floats | None = field(default=None, compare=False, repr=False)
    """The n x n trails that a run starts from. Any of them may be zero."""
    start: int | None = None
    end: int | None = None
    open: bool = False
    """Whether a route is a path. If not, it returns to its start, and has no `end`."""

    def __post_init__(self) -> None:
        for array in (self.coordinates, self.matrix, self.display, self.optimal_tour, self.trails):
            if array is not None:
                array.flags.writeable = False

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    @classmethod
    def from_coordinates(
        cls,
        xy: ArrayLike,
        name: str = "coordinates",
        metric: str = "EUCLIDEAN",
        display: ArrayLike | None = None,
    ) -> Self:
        """Cities at these points. EUCLIDEAN does not round; the metrics of TSPLIB do."""
        if metric not in METRICS:
            raise InputError(f"unknown metric {metric!r}; choose from {', '.join(METRICS)}")
        points = _points(xy, METRICS[metric].axes, f"{metric} coordinates")
        if display is None:
            display = geo_degrees(points[:, ::-1]) if metric == "GEO" else points[:, :2]
        instance = cls(
            name, len(points), True, metric, _fingerprint(metric, points), coordinates=points
        )
        return instance._completed(display, metric in UNROUNDED)

    @classmethod
    def from_degrees(cls, lat_lon: ArrayLike, name: str = "places") -> Self:
        """Places at these latitudes and longitudes, great-circle kilometres apart."""
        points = _points(lat_lon, 2, "latitudes and longitudes")
        if len(outside := np.argwhere(np.abs(points) > (90, 360))):
            city, axis = outside[0]
            raise InputError(
                f"the {('latitude', 'longitude')[axis]} of city {city + 1} is "
                f"{points[city, axis]:g}, which is not on the globe"
            )
        return cls.from_coordinates(
            on_unit_sphere(*points.T), name, "GREAT_CIRCLE", points[:, ::-1]
        )

    @classmethod
    def from_matrix(
        cls,
        matrix: ArrayLike,
        name: str = "matrix",
        display: ArrayLike | None = None,
        own_units: bool = True,
    ) -> Self:
        """Cities with the cost from i to j in row i, column j, or inf. The diagonal is ignored."""
        given = as_numbers(matrix, "a distance matrix")
        if given.ndim != 2 or given.shape[0] != given.shape[1]:
            raise InputError(f"the matrix is {_shape(given)}, not square")
        check_size(len(given), MAX_MATRIX_CITIES)
        weights = _copy(given)
        np.fill_diagonal(weights, 0.0)
        if not (weights.min() >= 0.0 and weights.max() <= MAX_MAGNITUDE):
            _check_range(np.where(weights == np.inf, 0.0, weights), "distance")
        symmetric = np.array_equal(weights, weights.T)
        fingerprint = _fingerprint(EXPLICIT, weights)
        instance = cls(name, len(weights), symmetric, EXPLICIT, fingerprint, matrix=weights)
        return instance._completed(display, own_units)

    def _completed(self, display: ArrayLike | None, own_units: bool) -> Self:
        points = None if display is None else _points(display, 2, "display coordinates")
        if points is not None and len(points) != self.size:
            raise InputError(f"{len(points)} display coordinates for {self.size} cities")
        optimum, tour = known.look_up(self.fingerprint)
        optimal_tour = None if tour is None else np.array(tour, np.int32)
        return replace(
            self, display=points, optimum=optimum, optimal_tour=optimal_tour, own_units=own_units
        )

    def with_names(self, names: Iterable[object]) -> Self:
        """With these names. Repeats become "Mill #1" and "Mill #2", and a blank 7th name "#7"."""
        given = [tidy(str(name)) for name in names]
        if len(given) != self.size:
            raise InputError(f"{len(given)} names for {self.size} cities")
        counts, used = Counter(given), Counter[str]()
        for city, name in enumerate(given):
            if counts[name] > 1 or not name:
                used[name] = used[name] + 1 if name else city + 1
                while (numbered := f"{name} #{used[name]}".strip()) in counts:
                    used[name] += 1
                given[city], counts[numbered] = numbered, 1
        return replace(self, names=tuple(given))

    def with_trails(self, trails: ArrayLike) -> Self:
        """With these n x n trails to start from. The diagonal is ignored."""
        levels = _copy(as_numbers(trails, "the trails"))
        if levels.shape != (self.size, self.size):
            raise InputError(f"the trails are {_shape(levels)}, but there are {self.size} cities")
        np.fill_diagonal(levels, 0.0)
        _check_range(levels, "trail")
        return replace(self, trails=levels)._identified()

    def with_ends(
        self, start: int | str | None = None, end: int | str | None = None, open: bool = False
    ) -> Self:
        """With routes from `start` to `end`, or to anywhere if `open`, or else back to `start`."""
        first, last = (None if city is None else self.find(city) for city in (start, end))
        if first is not None and first == last:
            if open:
                raise InputError(f"an open path cannot both start and end at {self.city(first)}")
            last = None
        is_path = (bool(open) or last is not None) and self.size > 1
        routed = replace(self, start=first, end=last if is_path else None, open=is_path)
        if not (is_path or self.open):
            return routed
        return replace(routed, optimum=None, optimal_tour=None)._identified()

    def _identified(self) -> Self:
        data = self.coordinates if self.matrix is None else self.matrix
        assert data is not None
        label = self.metric + (f" from {self.start} to {self.end}" if self.open else "")
        if self.trails is not None:
            label = _fingerprint(label, self.trails)
        return replace(self, fingerprint=_fingerprint(label, data))

    def city(self, index: int) -> str:
        """A city's name, or else its number counted from 1."""
        return self.names[index] if self.names else str(index + 1)

    def find(self, city: int | str) -> int:
        """The index of a city, given as an index or as `city` spells it, in any letter case."""
        if not isinstance(city, str):
            if city not in range(self.size):
                raise InputError(f"city {city!r} is not one of 0 to {self.size - 1}")
            return int(city)
        wanted = tidy(city)
        if self.has(wanted):
            return self._indices[wanted if wanted in self._indices else wanted.casefold()]
        if not self.names:
            raise InputError(f"the cities of {self.name} are 1 to {self.size}, not {city!r}")
        alike = [name for name in self.names if wanted.casefold() in name.casefold()]
        alike = alike[:3] or difflib.get_close_matches(wanted, self.names[:10_000])
        hint = f"; did you mean {' or '.join(map(repr, alike))}?" if alike else ""
        raise InputError(f"{self.name} has no city named {city!r}{hint}")

    def has(self, city: str) -> bool:
        wanted = tidy(city)
        return wanted in self._indices or wanted.casefold() in self._indices

    @cached_property
    def _indices(self) -> dict[str, int]:
        exact = {self.city(index): index for index in range(self.size)}
        counts = Counter(map(str.casefold, exact))
        return {n.casefold(): i for n, i in exact.items() if counts[n.casefold()] == 1} | exact

    @property
    def geographic(self) -> bool:
        """Whether `display` is in degrees east and north."""
        return self.metric in ("GEO", "GREAT_CIRCLE")

    @cached_property
    def complete(self) -> bool:
        """Whether there is an edge from every city to every other."""
        return self.matrix is None or bool(self.matrix.max() < np.inf)

    @cached_property
    def cycle(self) -> Cycle:
        """The same problem as a closed tour on finite distances. InputError if none can exist."""
        return Cycle(self)

    def distances(self) -> Floats:
        """All n x n distances, C-ordered, with a zero diagonal. Computed once."""
        return self._computed_distances if self.matrix is None else self.matrix

    @cached_property
    def _computed_distances(self) -> Floats:
        if self.size > MAX_MATRIX_CITIES:
            raise InputError(
                f"all distances of {self.size:,} cities would take {8e-9 * self.size**2:.1f} GB; "
                f"the limit for a full matrix is {MAX_MATRIX_CITIES:,} cities"
            )
        shape = self.size, self.size
        return shared.read_only(f"distances {self.fingerprint}", shape, np.float64, self._fill)

    def _fill(self, result: Floats) -> None:
        assert self.coordinates is not None
        distance = METRICS[self.metric].distance
        axes = np.ascontiguousarray(self.coordinates.T)
        for i in range(0, self.size, _TILE):
            rows = slice(i, i + _TILE)
            for j in range(i, self.size, _TILE):
                columns = slice(j, j + _TILE)
                tile = distance(*axes[:, rows, None], *axes[:, None, columns])
                result[rows, columns] = tile
                result[columns, rows] = tile.T
        np.fill_diagonal(result, 0.0)

    def between(self, a: ArrayLike, b: ArrayLike) -> Floats:
        """The distances from cities `a` to cities `b`, which broadcast. Builds no matrix."""
        a, b = np.asarray(a), np.asarray(b)
        if self.matrix is not None:
            return self.matrix[a, b]
        assert self.coordinates is not None
        axes = self.coordinates.T
        return np.where(a == b, 0.0, METRICS[self.metric].distance(*axes[:, a], *axes[:, b]))

    def legs(self, route: NDArray[np.int32]) -> Floats:
        """The length of each step of a route, with the step back unless it is a path."""
        return self.between(route, np.roll(route, -1))[: len(route) - self.open]

    def cost(self, tour: ArrayLike) -> float:
        """The length of a 0-based route, correctly rounded. InputError if it is not allowed."""
        cities = self.checked_tour(tour)
        for verb, wanted, found in ("start", self.start, cities[0]), ("end", self.end, cities[-1]):
            if self.open and wanted is not None and wanted != found:
                raise InputError(
                    f"the route must {verb} at {self.city(wanted)}, not at {self.city(found)}"
                )
        legs = self.legs(cities)
        if legs.max() == np.inf:
            a, b = (self.city(city) for city in np.roll(cities, -int(legs.argmax()))[:2])
            raise InputError(f"the route goes from {a} to {b}, where there is no edge")
        return math.fsum(legs.tolist())

    def checked_tour(self, tour: ArrayLike, first: int = 0) -> NDArray[np.int32]:
        """The 0-based form of a tour that counts from `first` and has every city once."""
        cities = as_numbers(tour, "a tour")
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


def as_numbers(values: ArrayLike, what: str) -> NDArray[Any]:
    try:
        if np.ma.is_masked(values):
            return np.ma.filled(np.ma.asarray(values, float), np.inf)
        array = np.asarray(values)
        return array if array.dtype.kind in "iuf" else array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be a regular array of numbers: {error}") from None


def _check_range(matrix: Floats, what: str) -> None:
    valid = (matrix >= 0.0) & (matrix <= MAX_MAGNITUDE)
    if not valid.all():
        i, j = divmod(int(valid.argmin()), len(matrix))
        raise InputError(
            f"the {what} in row {i + 1}, column {j + 1} is {matrix[i, j]:g}; "
            f"it must be a number from 0 to {MAX_MAGNITUDE:g}"
        )


def _copy(array: NDArray[Any]) -> Floats:
    # Adding zero turns -0.0 into 0.0, which keeps it out of the fingerprint.
    return np.add(array, 0.0, dtype=np.float64, order="C")


def _points(values: ArrayLike, axes: int, what: str) -> Floats:
    given = as_numbers(values, what)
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
