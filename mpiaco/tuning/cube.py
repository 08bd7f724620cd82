"""A parameter space as a unit cube, in which candidates are drawn and compared."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.runs import Parameters
from mpiaco.study.dimensions import Choice
from mpiaco.study.space import Space

Ints = NDArray[np.intp]

_GRID = 4096
"""Positions are multiples of one over this, so no last bit of a logarithm reaches a parameter."""
_CONDITION_LEVELS = 32
_APART = 1.2
"""The coordinate of a choice that is made. Two choices differ more than a range's two ends."""


class Cube:
    """Row by row, `units` are positions in [0, 1), one for each dimension of the space."""

    def __init__(self, space: Space) -> None:
        self.space = space
        dimensions = space.dimensions
        self.size = len(dimensions)
        self.unordered = np.array([isinstance(d, Choice) and not d.ordered for d in dimensions])
        self._levels = np.array([min(d.count, _GRID) for d in dimensions], np.int64)
        widths = np.where(self.unordered, self._levels, 1) * (self._levels > 1)
        self.owners = np.repeat(np.arange(self.size), widths)
        """The dimension behind each column of `coordinates`."""
        self._choice = np.concatenate([np.arange(width) for width in widths])
        needed = {name for each in dimensions for name in each.needs()}
        self._parents = np.flatnonzero([each.name in needed for each in dimensions])
        self._parent_levels = np.where(self._levels < _GRID, self._levels, _CONDITION_LEVELS)
        self._activity: dict[bytes, NDArray[np.bool_]] = {}

    def spread(self, rng: np.random.Generator, count: int) -> Floats:
        """A randomly shifted Halton sequence with permuted digits.

        SciPy has one too, but importing it takes longer than all the rest of a tuner's work.
        """
        units = np.empty((count, self.size))
        # The choices get the smallest bases, which spread the first points best.
        for axis, base in zip(np.argsort(~self.unordered, kind="stable"), _primes(), strict=False):
            digits, share, total = np.arange(count), 1.0, np.zeros(count)
            order = rng.permutation(base)
            while digits.any():
                share /= base
                total += order[digits % base] * share
                digits //= base
            units[:, axis] = (total + rng.random()) % 1.0
        return snapped(units)

    def holds(self, configuration: Parameters) -> bool:
        """Whether it has a value within the space for each dimension that is active."""
        units = self.space.encode(configuration)
        (nearest,) = self.space.decode(np.minimum(np.nan_to_num(units, nan=0.5), 1 - 1e-9))
        return nearest is not None and all(
            name in configuration
            and (value == configuration[name] or 0 < units[self.space.names.index(name)] < 1)
            for name, value in nearest.items()
        )

    def active(self, units: Floats) -> NDArray[np.bool_]:
        """Which dimensions count in each row. A condition on a real value is judged coarsely."""
        if not len(self._parents):
            return np.ones(units.shape, bool)
        levels = self._parent_levels[self._parents]
        cells = (units[:, self._parents] * levels).astype(np.uint16, order="C")
        keys = cells.view(f"V{2 * len(levels)}").ravel().tolist()
        for key in set(keys).difference(self._activity):
            middle = np.full(self.size, 0.5)
            middle[self._parents] = (np.frombuffer(key, np.uint16) + 0.5) / levels
            values = {
                each.name: each.at(middle[axis : axis + 1])[0]
                for axis, each in enumerate(self.space.dimensions)
            }
            kept = self.space.active(values)
            self._activity[key] = np.array([name in kept for name in self.space.names])
        return np.array([self._activity[key] for key in keys])

    def coordinates(self, units: Floats) -> Floats:
        """Points whose distances say how alike configurations are: one column for each choice."""
        columns = units[:, self.owners]
        levels, unordered = self._levels[self.owners], self.unordered[self.owners]
        cells = np.floor(columns * levels)
        points = np.where(unordered, (cells == self._choice) * _APART, (cells + 0.5) / levels - 0.5)
        return points * self.active(units)[:, self.owners] if len(self._parents) else points


def snapped(units: Floats) -> Floats:
    return np.clip(np.rint(units * _GRID), 0, _GRID - 1) / _GRID


def _primes() -> Iterator[int]:
    number = 1
    while True:
        number += 1
        if all(number % factor for factor in range(2, math.isqrt(number) + 1)):
            yield number
