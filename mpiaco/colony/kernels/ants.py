"""What every choice rule does with a batch of ants: place them, and draw for eight at a time."""

import numpy as np

from mpiaco.colony.kernels.lists import append
from mpiaco.colony.kernels.random import GOLDEN, draw
from mpiaco.colony.kernels.sets import fill
from mpiaco.colony.kernels.state import Ants, State
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    convert,
    lane_numbers,
    load,
    splat,
    store,
    view,
)
from mpiaco.jit import inline, routine

SEED_DRAWS = 3
"""An ant's stream gives its start and its generator, then two draws a step, then one more each."""

_UNDER_ONE = 1 - 2.0**-24
"""A positive float32 times this is less than itself."""

Sums = tuple[Vector, ...]


@routine
def place(state: State, first_ant: int, count: int) -> None:
    """Put ants on their first cities."""
    graph, ants, progress = state.graph, state.ants, state.progress
    stream = draw(progress.seed, progress.iteration)
    for first in range(0, count, LANES):
        numbers = convert(lane_numbers() + (first_ant + first), np.uint64)
        keys = draw(numbers * GOLDEN + stream, 0)  # `ant_key`, for eight ants
        store(ants.key, first, keys)
        start = convert(((draw(keys, 0) >> 24) * graph.cities) >> 40, np.uint32)
        if state.rules.start >= 0:
            start = splat(np.uint32(state.rules.start))
        store(ants.tour, first, start)
        store(ants.tour, graph.cities * ants.batch + first, start)
        bits = draw(keys, 1)
        store(ants.generator, first, convert(bits, np.uint32))
        store(ants.generator, ants.batch + first, convert(bits >> 32, np.uint32))
        store(ants.generator, 2 * ants.batch + first, convert(draw(keys, 2), np.uint32))
    fill(ants.open, count * graph.words, -1)


@inline
def fractions(bits: Vector) -> Vector:
    """Numbers in [0, 1) from random 32-bit words."""
    return convert(view(bits >> 1, np.int32), np.float32) * (_UNDER_ONE * 2.0**-31)


@inline
def next_fractions(ants: Ants, first: int, counter: int) -> Vector:
    """A random number for each of eight ants, from Doty-Humphrey's sfc32 (PractRand)."""
    return _advance(ants, first, counter, 1)[0]


@inline
def two_fractions(ants: Ants, first: int, step: int) -> tuple[Vector, Vector]:
    return _advance(ants, first, 2 * step, 2)


@inline
def _advance(ants: Ants, first: int, counter: int, count: int) -> tuple[Vector, Vector]:
    words, second, third = ants.generator, first + ants.batch, first + 2 * ants.batch
    a, b, c = load(words, first), load(words, second), load(words, third)
    one = bits = a + b + counter
    for k in range(count):
        bits = a + b + (counter + k)
        a, b, c = b ^ (b >> 9), c + (c << 3), ((c << 21) | (c >> 11)) + bits
    store(words, first, a)
    store(words, second, b)
    store(words, third, c)
    return fractions(one), fractions(bits)


@inline
def running_sums(weights: Sums) -> Sums:
    """For eight ants with eight weights each: their first weights, their first two, and so on."""
    a, b, c, d, e, f, g, h = weights
    b += a
    c += b
    d += c
    e += d
    f += e
    g += f
    return a, b, c, d, e, f, g, g + h


@inline
def passed(sums: Sums, count: int, point: Vector) -> Vector:
    """How many of the first `count` sums each ant's point lies beyond. It never ends on a zero."""
    beyond = splat(np.uint32(0))
    for k in range(LANES):
        if k < count:
            beyond += convert(sums[k] <= point, np.uint32)
    return beyond


@inline
def enlist(ants: Ants, waiting: int, numbers: Vector, count: int, mask: Vector) -> int:
    """Add the masked among eight ants to those that wait, and return how many do."""
    return append(ants.waiting, waiting, numbers, mask & (view(numbers, np.int32) < count))
