"""The exact proportional rule over all unvisited cities, for a batch of ants.

Each city offers seven *heads*, its heaviest edges, and one more slot that holds a bound T on the
weight of all the rest. An ant whose open heads weigh H draws among H + T, which takes one vector
and mostly ends at a head. If it lands in T, it sums the rest that is really open, U <= T, and then

    takes an edge of the rest, of weight w,   with chance  w / (U + E)
    or keeps a head drawn in proportion       with chance  E / (U + E),  E = H (T - U) / (H + T).

Since T / (H + T) * w / (U + E) = w / (H + U), every open edge has exactly its proportional chance.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.ants import (
    SEED_DRAWS,
    enlist,
    fractions,
    passed,
    running_sums,
    two_fractions,
)
from mpiaco.colony.kernels.careful import choose_carefully
from mpiaco.colony.kernels.lists import numbered
from mpiaco.colony.kernels.random import draw
from mpiaco.colony.kernels.sets import holds_each, remove, word_of
from mpiaco.colony.kernels.state import BLOCK, GROUP, Ants, Graph, State, Weights, signed
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    columns,
    convert,
    count_bits,
    gather,
    lane_numbers,
    larger,
    load,
    mask_bits,
    prefetch,
    shifted,
    smaller,
    splat,
    store,
    strided,
    where,
)
from mpiaco.colony.kernels.weights import FAINT
from mpiaco.jit import inline, routine

HEADS = LANES - 1


@inline
def _offer(table: Weights, ants: Ants, step: int, count: int, words: int) -> None:
    """Close each ant's city, and list the weights of that city's open heads."""
    here, sets, offer = shifted(ants.tour, step * ants.batch), ants.open, ants.offer
    heads, weights = table.head_city, table.head_weight
    for ant in range(count):
        city, unvisited = signed(here[ant]), shifted(sets, ant * words)
        remove(unvisited, words, city)
        is_open = holds_each(unvisited, words, load(heads, city * LANES))
        store(offer, ant * LANES, where(is_open < 0, load(weights, city * LANES), 0.0))


@inline
def _choose_heads(state: State, table: Weights, step: int, count: int) -> int:
    """Move every ant to a head. List those that must look further, and return how many do."""
    ants, waiting, numbers = state.ants, 0, numbered(0)
    here = shifted(ants.tour, step * ants.batch)
    for first in range(0, count, LANES):
        weights = columns(ants.offer, first * LANES)
        sums, bound = running_sums(weights), weights[HEADS]
        among_heads, among_all = two_fractions(ants, first, step)
        slot = passed(sums, HEADS - 1, among_heads * sums[HEADS - 1])
        store(ants.slot, first, load(here, first) * LANES + slot)
        store(ants.head_sum, first, sums[HEADS - 1])
        # Small fractions are the finest, so a small bound keeps its chance.
        waiting = enlist(ants, waiting, numbers, count, among_all * sums[HEADS] < bound)
        store(ants.rest_bound, first, bound)
        numbers += LANES
    for ant in range(count):
        here[ants.batch + ant] = table.head_city[ants.slot[ant]]
    return waiting


@inline
def _sum_rest(
    graph: Graph,
    table: Weights,
    unvisited: NDArray[np.int32],
    city: int,
    next_city: int,
    sums: NDArray[np.float32],
) -> Vector:
    """Sum an ant's open weights beyond the heads, by lane, and note the sums after each group."""
    total, rest = splat(np.float32(0)), shifted(table.rest, city * graph.words)
    row = shifted(table.weight, city * graph.stride)
    if graph.cities <= GROUP:
        return _sum_group(load(unvisited, 0) & load(rest, 0), row)
    for block in range(0, graph.cities, BLOCK):
        members = load(unvisited, block >> 5) & load(rest, block >> 5)
        for first in range(block, min(block + BLOCK, graph.cities), GROUP):
            for line in range(0, GROUP, 16):
                prefetch(table.weight, next_city * graph.stride + first + line)
            total += _sum_group(members, shifted(row, first))
            store(sums, first >> 3, total)
            members <<= GROUP // LANES
    return total


@inline
def _sum_group(members: Vector, row: NDArray[np.float32]) -> Vector:
    low, high = where(members < 0, load(row, 0), 0.0), where((members << 4) < 0, load(row, 32), 0.0)
    for k in range(1, 4):
        low += where((members << k) < 0, load(row, k * LANES), 0.0)
        high += where((members << (k + 4)) < 0, load(row, 32 + k * LANES), 0.0)
    return low + high


@inline
def _choose_beyond(state: State, table: Weights, step: int, first: int, count: int) -> None:
    """The second look of up to eight ants: for a lane, a group in it, and a city in that."""
    graph, ants, scratch = state.graph, state.ants, state.scratch
    here, waiting = shifted(ants.tour, step * ants.batch), shifted(ants.waiting, first)
    groups, found = (graph.cities + GROUP - 1) // GROUP, scratch.numbers
    for k in range(count):
        ant, sums = signed(waiting[k]), shifted(scratch.sums, k * groups * LANES)
        unvisited, ahead = shifted(ants.open, ant * graph.words), signed(here[waiting[k + 1]])
        by_lane = _sum_rest(graph, table, unvisited, signed(here[ant]), ahead, sums)
        store(ants.offer, k * LANES, by_lane)
    keys = gather(ants.key, waiting, 0)
    bits = draw(keys, SEED_DRAWS + 2 * step)

    lane_sums = running_sums(columns(ants.offer, 0))
    rest = lane_sums[LANES - 1]
    heads, bound = gather(ants.head_sum, waiting, 0), gather(ants.rest_bound, waiting, 0)
    unused = bound - rest
    keep = smaller(heads, unused) * (larger(heads, unused) / (heads + bound))  # cannot underflow
    lanes = passed(lane_sums, LANES, fractions(convert(bits, np.uint32)) * (rest + keep))
    store(found, 0, lanes & 7)
    if groups > 1:
        store(scratch.row, 0, fractions(convert(draw(keys, SEED_DRAWS + 2 * step + 1), np.uint32)))
        for k in range(count):
            sums = shifted(scratch.sums, k * groups * LANES + found[k])
            point, group = scratch.row[k] * sums[(groups - 1) * LANES], 0
            for start in range(0, groups - 1, LANES):
                below = strided(sums, start * LANES) <= point
                group += count_bits(mask_bits(below & (lane_numbers() < groups - 1 - start)))
            found[k] += group * GROUP

    for k in range(count):
        ant, least = signed(waiting[k]), signed(found[k])
        city, word = signed(here[ant]), word_of(least)
        members = ants.open[ant * graph.words + word] & table.rest[city * graph.words + word]
        is_open = (splat(np.int32(members << ((least >> 3) & 31))) << lane_numbers()) < 0
        weight = strided(table.weight, city * graph.stride + least)
        store(ants.offer, k * LANES, where(is_open, weight, 0.0))
    city_sums = running_sums(columns(ants.offer, 0))
    point = fractions(convert(bits >> 32, np.uint32)) * city_sums[LANES - 1]
    beyond = load(found, 0) + passed(city_sums, LANES - 1, point) * LANES
    store(found, 0, where(lanes < LANES, beyond, gather(shifted(here, ants.batch), waiting, 0)))
    for k in range(count):
        here[ants.batch + waiting[k]] = found[k]

    faint = mask_bits(heads + rest < FAINT) & ((1 << count) - 1)
    if faint:
        for k in range(count):
            if faint >> k & 1:
                choose_carefully(state, table, step, signed(waiting[k]))


@inline
def _expect_beyond(state: State, table: Weights, step: int, waiting: int) -> None:
    """Ask for the sets that the second looks need, and the first row. Each asks for the next."""
    ants, words = state.ants, state.graph.words
    for k in range(waiting):
        city = signed(ants.tour[step * ants.batch + ants.waiting[k]])
        for word in range(0, words, 2 * LANES):
            prefetch(table.rest, city * words + word)
        for line in range(0, state.graph.cities if k == 0 else 0, 16):
            prefetch(table.weight, city * state.graph.stride + line)


@routine
def walk_all(state: State, table: Weights, count: int) -> None:
    """Build the tours of the first `count` ants of the batch."""
    words = state.graph.words
    for step in range(state.graph.cities - 1):
        if words == LANES:  # as a constant, it keeps the whole set in a register
            _offer(table, state.ants, step, count, LANES)
        elif words == 4 * LANES:
            _offer(table, state.ants, step, count, 4 * LANES)
        else:
            _offer(table, state.ants, step, count, words)
        waiting = _choose_heads(state, table, step, count)
        if words > 2 * LANES:
            _expect_beyond(state, table, step, waiting)
        for first in range(0, waiting, LANES):
            _choose_beyond(state, table, step, first, min(LANES, waiting - first))
        if words > 2 * LANES:  # the rows have pushed the heads out of the cache
            for ant in range(count):
                there = signed(state.ants.tour[(step + 1) * state.ants.batch + ant])
                prefetch(table.head_city, there * LANES)
                prefetch(table.head_weight, there * LANES)
