"""Sets of cities, laid out so that one shift masks eight weights.

Within a block of 256 cities, city c is bit 31 - c // 8 of word c % 8. The block's words, shifted
left by k, therefore have cities 8k to 8k + 7 in their sign bits.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.lookup import permute
from mpiaco.colony.kernels.state import BLOCK, signed, words_of_probes
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    count_bits,
    load,
    mask_bits,
    pointer,
    splat,
    store,
    take,
    view,
    where,
)
from mpiaco.jit import inline

CitySet = NDArray[np.int32]


def _all_but_one() -> NDArray[np.int32]:
    city = np.arange(BLOCK)
    table = np.zeros((BLOCK, LANES), np.uint32)
    table[city, city % LANES] = 1 << (31 - city // LANES)
    return (~table).view(np.int32).ravel()


_ALL_BUT_ONE = _all_but_one()
"""For each city of a block, the block without it."""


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
def include(cities: CitySet, city: int) -> None:
    cities[word_of(city)] |= bit_of(city)


@inline
def toggle(cities: CitySet, city: int) -> None:
    cities[word_of(city)] ^= bit_of(city)


@inline
def fill(cities: CitySet, words: int, bits: int) -> None:
    for word in range(0, words, LANES):
        store(cities, word, splat(np.int32(bits)))


@inline
def remove(cities: CitySet, words: int, city: int) -> None:
    """By whole blocks, since a vector cannot be loaded straight after a store of one word."""
    block, place = (0, city) if words == LANES else (city >> 8 << 3, city & 255)
    store(cities, block, load(cities, block) & load(pointer(_ALL_BUT_ONE), place * LANES))


@inline
def holds_each(cities: CitySet, words: int, eight: Vector) -> Vector:
    """Negative for those among eight cities that are in the set, of 1, 2, 4 or more blocks."""
    asked = view(eight, np.int32)
    if words > 4 * LANES:
        holders = take(cities, word_of(asked))
    else:
        holders = permute(load(cities, 0), asked)
        if words == LANES:
            return holders << (asked >> 3)
        odd = (asked << 23) < 0
        holders = where(odd, permute(load(cities, LANES), asked), holders)
        if words > 2 * LANES:
            third, fourth = load(cities, 2 * LANES), load(cities, 3 * LANES)
            upper = where(odd, permute(fourth, asked), permute(third, asked))
            holders = where((asked << 22) < 0, upper, holders)
    return holders << ((asked >> 3) & 31)


@inline
def set_probe(probes: NDArray[np.uint32], slot: int, city: int) -> None:
    """Note where a set keeps a city, for `has_bits`.

    Each 32 slots have a vector of places and a vector of bits. Slot 8k + j is byte k of lane j.
    """
    word, shift, bit = (slot >> 5 << 4) + (slot & 7), slot & 24, 31 - ((city >> 3) & 31)
    others = ~(255 << shift)
    probes[word] = probes[word] & others | ((4 * word_of(city) + (bit >> 3)) & 127) << shift
    probes[word + LANES] = probes[word + LANES] & others | 1 << (bit & 7) << shift


probe_words = inline(words_of_probes)


@inline
def lowest_bit(bits: int) -> int:
    return count_bits((bits & -bits) - 1)


@inline
def list_common(first: CitySet, second: CitySet, words: int, found: NDArray[np.int32]) -> int:
    """Put the cities that are in both sets in `found`, and return how many they are."""
    count = 0
    for block in range(0, words, LANES):
        lanes = mask_bits((load(first, block) & load(second, block)) == 0) ^ 255
        while lanes:
            word = lowest_bit(lanes)
            lanes &= lanes - 1
            bits = signed(first[block + word] & second[block + word]) & 0xFFFFFFFF
            while bits:
                found[count] = (block << 5) + word + (31 - lowest_bit(bits)) * LANES
                bits &= bits - 1
                count += 1
    return count
