"""Sets of cities, laid out so that one shift masks eight weights.

Within a block of 256 cities, city c is bit 31 - c // 8 of word c % 8. The block's words, shifted
left by k, therefore have cities 8k to 8k + 7 in their sign bits.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.state import BLOCK
from mpiaco.colony.kernels.vector import LANES, splat, store
from mpiaco.jit import inline

CitySet = NDArray[np.int32]


@inline
def word_of(city: int) -> int:
    return (city >> 8 << 3) | (city & 7)


@inline
def bit_of(city: int) -> int:
    return 1 << (31 - ((city >> 3) & 31))


@inline
def holds(cities: CitySet, city: int) -> bool:
    return cities[word_of(city)] & bit_of(city) != 0


@inline
def toggle(cities: CitySet, city: int) -> None:
    cities[word_of(city)] ^= bit_of(city)


@inline
def fill(cities: CitySet, words: int) -> None:
    for word in range(0, words, LANES):
        store(cities, word, splat(np.int32(-1)))


def _all_but_one() -> NDArray[np.int32]:
    city = np.arange(BLOCK)
    table = np.zeros((BLOCK, LANES), np.uint32)
    table[city, city % LANES] = 1 << (31 - city // LANES)
    return (~table).view(np.int32).ravel()


ALL_BUT_ONE = _all_but_one()
"""For each city of the first block, the set without it."""
