"""A quadratic assignment instance: n items, n places, and two matrices."""

import hashlib
import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.errors import InputError
from mpiaco.problems import known
from mpiaco.problems.instance import as_numbers

MAX_ITEMS = 2000
_LARGEST = 1e50


@dataclass(frozen=True)
class Qap:
    """Giving item i the place p[i] costs the sum of `flows[i, j] * distances[p[i], p[j]]`."""

    name: str
    size: int
    symmetric: bool
    """Whether both matrices are."""
    fingerprint: str
    optimum: float | None
    proven: bool
    """If not, `optimum` is only the best cost that anyone is known to have found."""
    flows: NDArray[np.float64] = field(compare=False, repr=False)
    distances: NDArray[np.float64] = field(compare=False, repr=False)

    @classmethod
    def from_matrices(cls, flows: ArrayLike, distances: ArrayLike, name: str = "qap") -> Self:
        """Either matrix may be asymmetric, and may have a diagonal and negative entries."""
        first, second = _matrix(flows, "flows"), _matrix(distances, "distances")
        if first.shape != second.shape:
            raise InputError(f"there are flows of {len(first)} items, but {len(second)} places")
        digest = hashlib.sha256(f"QAP {len(first)}\n".encode())
        for matrix in (first, second):
            digest.update(matrix.astype("<f8", copy=False).data)
        symmetric = all(np.array_equal(matrix, matrix.T) for matrix in (first, second))
        optimum, proven = known.look_up_qap(digest.hexdigest())
        return cls(name, len(first), symmetric, digest.hexdigest(), optimum, proven, first, second)

    def cost(self, assignment: ArrayLike) -> float:
        """The cost of giving item i the place `assignment[i]`, counted from 0."""
        places = self.checked_assignment(assignment)
        return math.fsum((self.flows * self.distances[np.ix_(places, places)]).ravel().tolist())

    def checked_assignment(self, assignment: ArrayLike, first: int = 0) -> NDArray[np.int32]:
        """The 0-based form of places that count from `first`, each used once."""
        places, last = np.asarray(assignment), first + self.size - 1
        if places.shape != (self.size,):
            raise InputError(f"the assignment has {places.size} items, {self.name} {self.size}")
        if len(missing := np.setdiff1d(np.arange(first, last + 1), places)):
            raise InputError(
                f"an assignment holds each place from {first} to {last} once, "
                f"but {missing[0]} is missing"
            )
        return places.astype(np.int32) - np.int32(first)


def check_items(items: int) -> None:
    if not 1 <= items <= MAX_ITEMS:
        raise InputError(f"a QAP instance has 1 to {MAX_ITEMS:,} items, not {items:,}")


def _matrix(values: ArrayLike, what: str) -> NDArray[np.float64]:
    given = np.asarray(as_numbers(values, f"the {what}"), np.float64)
    if given.ndim != 2 or given.shape[0] != given.shape[1]:
        raise InputError(f"the {what} have the shape {given.shape}, which is not square")
    check_items(len(given))
    if len(bad := np.argwhere(~(np.abs(given) <= _LARGEST))):
        i, j = bad[0]
        raise InputError(
            f"the {what} have {given[i, j]:g} in row {i + 1}, column {j + 1}; "
            f"it must be a number within {_LARGEST:g} of zero"
        )
    matrix = np.add(given, 0.0, order="C")  # a copy, with no -0.0 to change the fingerprint
    matrix.flags.writeable = False
    return matrix
