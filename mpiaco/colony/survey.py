"""What a dense colony needs to know of an instance before its first run."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.state import CITY_BITS

_KEYS_AT_ONCE = 1 << 16


class Survey(NamedTuple):
    order: NDArray[np.uint16]
    """Each city's nearest, ties in the order of the cities, and then the city past the last."""
    least_distance: float
    """A tenth of the least positive distance."""
    least_length: float
    """Positive, and otherwise no more than the length of any tour."""


def survey(distances: NDArray[np.float64], count: int, stride: int) -> Survey:
    """List the `count` nearest of each city, in rows of `stride`."""
    n, least = len(distances), math.inf
    order = np.full((n, stride), n, np.uint16)
    cities, step = np.arange(n), max(_KEYS_AT_ONCE // n, 1)
    for first in range(0, n, step):
        rows = distances[first : first + step]
        least = min(least, rows.min(initial=math.inf, where=rows > 0))
        # The keys all differ, so NumPy's fastest sort gives one order on every CPU.
        keys = (rows.view(np.int64) & (2**63 - 2**CITY_BITS)) | cities
        np.fill_diagonal(keys[:, first : first + step], np.iinfo(np.int64).max)
        if count < n - 1:
            keys = np.partition(keys, count)[:, :count]
        order[first : first + step, :count] = np.sort(keys)[:, :count] & (2**CITY_BITS - 1)
    least_distance = max(least / 10, 1e-300) if least < math.inf else 1.0
    least_length = max(math.fsum(distances[cities, order[:, 0]]), least_distance)
    return Survey(order, float(least_distance), least_length)
