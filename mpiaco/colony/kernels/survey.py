"""What a dense colony needs to know of an instance before its first run."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.vector import pointers, shifted
from mpiaco.jit import kernel


@kernel
def survey(distances: NDArray[np.float64], count: int, nearest: NDArray[np.uint32]) -> float:
    """List each city's `count` nearest, ties in the order of the cities.

    Returns the least positive distance, or infinity if there is none.
    """
    n, least = len(distances), np.inf
    for city in range(n):
        row = shifted(pointers(distances), city * n)
        listed = shifted(pointers(nearest), city * nearest.shape[1])
        found, limit = 0, np.inf
        for turn in range(1, n):  # files often list near cities together, so start beside this one
            other = city + turn - (n if city + turn >= n else 0)
            distance = row[other]
            if distance <= limit:
                slot = found
                while slot > 0 and (distance, other) < (row[listed[slot - 1]], listed[slot - 1]):
                    listed[slot] = listed[slot - 1]
                    slot -= 1
                listed[slot] = other
                found = min(found + 1, count)
                if found == count:
                    limit = row[listed[count - 1]]
            if distance < least and distance > 0:
                least = distance
        listed[count] = n
    return least
