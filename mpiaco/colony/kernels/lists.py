"""Lists of numbers that grow by up to eight at a time."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    count_bits,
    lane_numbers,
    load,
    mask_bits,
    pointer,
    store,
    view,
)
from mpiaco.jit import inline

_SET_LANES = np.array(
    [sorted(range(LANES), key=lambda lane: not mask >> lane & 1) for mask in range(1 << LANES)],
    dtype=np.uint32,
).ravel()
"""For each mask, the lanes that are set, followed by the others."""


@inline
def numbered(first: int) -> Vector:
    """Eight numbers in a row."""
    return view(lane_numbers() + first, np.uint32)


@inline
def append(listed: NDArray[np.uint32], size: int, numbers: Vector, mask: Vector) -> int:
    """Add to a list the masked among eight numbers in a row, and return its new size."""
    lanes = mask_bits(mask)
    store(listed, size, load(pointer(_SET_LANES), lanes * LANES) + (numbers - numbered(0)))
    return size + count_bits(lanes)
