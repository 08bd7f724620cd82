"""One step of a batch of ants, by the exact proportional rule.

Each city offers a few *heads*, its heaviest edges, and one more slot that holds a bound T on the
weight of all the rest. An ant whose open heads weigh H draws among H + T, which takes one vector
and mostly ends at a head. If it lands in T, it sums the rest that is really open, U <= T, and then

    takes an edge of the rest, of weight w,   with chance  w / (U + E)
    or keeps a head drawn in proportion       with chance  E / (U + E),  E = H (T - U) / (H + T).

Since T / (H + T) * w / (U + E) = w / (H + U), every open edge has exactly its proportional chance.

With candidate lists the heads are the candidates, and the rest is used only when none is open.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.elementary import exp2
from mpiaco.colony.kernels.random import ant_key, below, draw, uniform
from mpiaco.colony.kernels.sets import ALL_BUT_ONE, fill, holds, toggle, word_of
from mpiaco.colony.kernels.state import GROUP, Ants, Graph, Scratch, State, Weights, signed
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
    permute,
    pointers,
    shifted,
    smaller,
    splat,
    store,
    strided,
    view,
    where,
)
from mpiaco.colony.kernels.weights import FAINT, exact_logs, full_row, heaviest
from mpiaco.jit import inline, routine

Floats = NDArray[np.float32]

_UNDER_ONE = 1 - 2.0**-24
"""A positive float32 times this is less than itself."""
_SET_LANES = np.array(
    [sorted(range(LANES), key=lambda lane: not mask >> lane & 1) for mask in range(1 << LANES)],
    dtype=np.uint32,
).ravel()
"""For each mask, the lanes that are set, followed by the others."""
_SEED_DRAWS = 3
"""An ant's stream gives its start and its generator, and then serves each step's second look."""


@routine
def place(state: State, first_ant: int, count: int) -> None:
    """Put ants on their first cities."""
    graph, ants, progress = state.graph, state.ants, state.progress
    for ant in range(count):
        key = ants.key[ant] = ant_key(progress.seed, progress.iteration, first_ant + ant)
        start = state.rules.start
        ants.tour[ant] = start if start >= 0 else signed(below(draw(key, 0), graph.cities))
        ants.tour[graph.cities * ants.batch + ant] = ants.tour[ant]
        ants.generator[ant] = draw(key, 1)
        ants.generator[ants.batch + ant] = draw(key, 1) >> np.uint64(32)
        ants.generator[2 * ants.batch + ant] = draw(key, 2)
        fill(shifted(ants.open, ant * graph.words), graph.words)


@inline
def _fractions(bits: Vector) -> Vector:
    """Numbers in [0, 1) from random 32-bit words."""
    return convert(view(bits >> 1, np.int32), np.float32) * (_UNDER_ONE * 2.0**-31)


@inline
def _next_fractions(ants: Ants, first: int, counter: int) -> Vector:
    """Step eight ants' SFC32 generators (Doty-Humphrey's, from PractRand)."""
    second, third = first + ants.batch, first + 2 * ants.batch
    b, c = load(ants.generator, second), load(ants.generator, third)
    bits = load(ants.generator, first) + b + counter
    store(ants.generator, first, b ^ (b >> 9))
    store(ants.generator, second, c + (c << 3))
    store(ants.generator, third, ((c << 21) | (c >> 11)) + bits)
    return _fractions(bits)


@inline
def _offer(graph: Graph, table: Weights, ants: Ants, step: int, count: int, width: int) -> None:
    """Close each ant's city, and list the weights of that city's open heads."""
    here = shifted(ants.tour, step * ants.batch)
    if graph.words == LANES:  # the whole set fits in a register
        all_but_one = pointers(ALL_BUT_ONE)
        for ant in range(count):
            city = signed(here[ant])
            unvisited = load(ants.open, ant * LANES) & load(all_but_one, city * LANES)
            store(ants.open, ant * LANES, unvisited)
            for slot in range(0, width, LANES):
                heads = view(load(table.head_city, city * width + slot), np.int32)
                is_open = (permute(unvisited, heads) << (heads >> 3)) < 0
                weight = where(is_open, load(table.head_weight, city * width + slot), 0.0)
                store(ants.offer, slot * ants.batch + ant * LANES, weight)
    else:
        for ant in range(count):
            city = signed(here[ant])
            words = shifted(ants.open, ant * graph.words)
            toggle(words, city)
            for slot in range(0, width, LANES):
                heads = view(load(table.head_city, city * width + slot), np.int32)
                holders = gather(words, table.head_word, city * width + slot)
                is_open = (holders << ((heads >> 3) & 31)) < 0
                weight = where(is_open, load(table.head_weight, city * width + slot), 0.0)
                store(ants.offer, slot * ants.batch + ant * LANES, weight)


@inline
def _heaviest_slots(ants: Ants, first: int, width: int) -> Vector:
    best, best_slot = splat(np.float32(0)), splat(np.uint32(0))
    for chunk in range(0, width, LANES):
        block = columns(ants.offer, chunk * ants.batch + first * LANES)
        for k in range(LANES):
            better = (block[k] > best) & (splat(np.int32(chunk + k)) < width - 1)
            best_slot = where(better, chunk + k, best_slot)
            best = larger(block[k], best)
    return best_slot


@inline
def _choose_heads(state: State, table: Weights, step: int, count: int, width: int) -> int:
    """Move every ant to a head. List those that must look further, and return how many do."""
    ants, sums, q0 = state.ants, state.scratch.sums, state.rules.q0
    _offer(state.graph, table, ants, step, count, width)
    here = shifted(ants.tour, step * ants.batch)
    set_lanes, last_city = pointers(_SET_LANES), state.graph.cities - 1
    waiting = 0
    for first in range(0, count, LANES):
        total = head_sum = bound = splat(np.float32(0))
        for chunk in range(0, width, LANES):
            block = columns(ants.offer, chunk * ants.batch + first * LANES)
            for k in range(LANES):
                head_sum, bound = total, block[k]
                total += bound
                store(sums, (chunk + k) * LANES, total)
        point = _next_fractions(ants, first, step) * total
        beyond = point < bound
        # A point that fell in the bound is uniform there, so it can choose the head to keep.
        point = where(beyond, point / bound * head_sum, point - bound)
        point = smaller(point, head_sum * _UNDER_ONE)
        slot = _passed(sums, width - 2, point)
        if q0 > 0:
            greedy = _next_fractions(ants, first, step) < q0
            slot = where(greedy, _heaviest_slots(ants, first, width), slot)

        store(ants.slot, first, load(here, first) * width + slot)
        store(ants.head_sum, first, head_sum)
        store(ants.rest_bound, first, bound)
        lanes = mask_bits(beyond & (lane_numbers() < count - first))
        store(ants.waiting, waiting, load(set_lanes, lanes * LANES) + first)
        waiting += count_bits(lanes)
    for first in range(0, count, LANES):
        there = gather(table.head_city, ants.slot, first)
        store(here, ants.batch + first, smaller(there, last_city))  # an idle lane takes any slot
    return waiting


@inline
def _sum_rest(
    graph: Graph, table: Weights, ants: Ants, ant: int, city: int, sums: Floats
) -> Vector:
    """Sum an ant's open weights beyond the heads, by lane, and note the sums after each group."""
    total = splat(np.float32(0))
    for first in range(0, graph.cities, GROUP):
        word = first >> 8 << 3
        members = load(ants.open, ant * graph.words + word)
        members = (members & load(table.rest, city * graph.words + word)) << ((first >> 3) & 31)
        row = shifted(table.weight, city * graph.stride + first)
        part = where(members < 0, load(row, 0), 0.0)
        for k in range(1, LANES):
            part += where((members << k) < 0, load(row, k * LANES), 0.0)
        total += part
        store(sums, first >> 3, total)
    return total


@inline
def _accumulate(offer: Floats, sums: Floats) -> Vector:
    """The running sums of eight ants' eight offers each. Returns their totals."""
    block, total = columns(offer, 0), splat(np.float32(0))
    for k in range(LANES):
        total += block[k]
        store(sums, k * LANES, total)
    return total


@inline
def _passed(sums: Floats, count: int, point: Vector) -> Vector:
    """How many running sums each ant's point lies beyond."""
    passed = splat(np.uint32(0))
    for k in range(count):
        passed += convert(load(sums, k * LANES) <= point, np.uint32)
    return passed


@inline
def _choose_beyond(state: State, table: Weights, step: int, first: int, count: int) -> None:
    """The second look of up to eight ants: for a lane, a group in it, and a city in that."""
    graph, ants, scratch = state.graph, state.ants, state.scratch
    here, waiting = shifted(ants.tour, step * ants.batch), shifted(ants.waiting, first)
    groups, found = (graph.cities + GROUP - 1) // GROUP, scratch.numbers
    for k in range(count):
        ant, sums = signed(waiting[k]), shifted(scratch.sums, k * groups * LANES)
        store(ants.offer, k * LANES, _sum_rest(graph, table, ants, ant, here[ant], sums))
    keys = gather(ants.key, waiting, 0)
    bits = draw(keys, _SEED_DRAWS + 2 * step)

    rest = _accumulate(ants.offer, scratch.row)
    heads, bound = gather(ants.head_sum, waiting, 0), gather(ants.rest_bound, waiting, 0)
    unused = bound - rest
    keep = smaller(heads, unused) * (larger(heads, unused) / (heads + bound))  # cannot underflow
    lanes = _passed(scratch.row, LANES, _fractions(convert(bits, np.uint32)) * (rest + keep))
    store(found, 0, lanes & 7)
    if groups > 1:
        store(
            scratch.row, 0, _fractions(convert(draw(keys, _SEED_DRAWS + 2 * step + 1), np.uint32))
        )
        for k in range(count):
            sums = shifted(scratch.sums, k * groups * LANES + found[k])
            point, group, left = scratch.row[k] * sums[(groups - 1) * LANES], 0, groups
            while left > 1:  # a bisection with no branch to mispredict
                half = left >> 1
                group += half * (sums[(group + half - 1) * LANES] <= point)
                left -= half
            found[k] += group * GROUP

    for k in range(count):
        ant, least = signed(waiting[k]), signed(found[k])
        city, word = signed(here[ant]), word_of(least)
        members = ants.open[ant * graph.words + word] & table.rest[city * graph.words + word]
        is_open = (splat(np.int32(members << ((least >> 3) & 31))) << lane_numbers()) < 0
        weight = strided(table.weight, city * graph.stride + least)
        store(ants.offer, k * LANES, where(is_open, weight, 0.0))
    point = _fractions(convert(bits >> 32, np.uint32)) * _accumulate(ants.offer, scratch.row)
    beyond = load(found, 0) + _passed(scratch.row, LANES - 1, point) * LANES
    store(found, 0, where(lanes < LANES, beyond, gather(shifted(here, ants.batch), waiting, 0)))
    for k in range(count):
        here[ants.batch + waiting[k]] = found[k]

    faint = mask_bits(heads + rest < FAINT) & ((1 << count) - 1)
    if faint:
        for k in range(count):
            if faint >> k & 1:
                _choose_carefully(state, table, step, signed(ants.waiting[first + k]))


@routine
def _choose_off_list(state: State, table: Weights, step: int, ant: int) -> None:
    """With no candidate open, an ant takes the open city of greatest weight."""
    graph, ants = state.graph, state.ants
    city = signed(ants.tour[step * ants.batch + ant])
    unvisited = shifted(ants.open, ant * graph.words)
    any_open = False
    for slot in range(city * graph.width, city * graph.width + graph.heads):
        any_open |= holds(unvisited, signed(table.head_city[slot]))
    if not any_open:
        row = full_row(graph, table, state.progress.floor, city, state.scratch.row)
        chosen, weight, _ = heaviest(graph, row, unvisited)
        if weight >= FAINT:
            ants.tour[(step + 1) * ants.batch + ant] = chosen
            return
    _choose_carefully(state, table, step, ant)


@inline
def _list_open(
    graph: Graph, table: Weights, city: int, unvisited: Vector, scratch: Scratch
) -> tuple[int, bool]:
    """List the cities that an ant may take. Return how many, and whether it must be greedy."""
    count = 0
    if graph.listed:
        for slot in range(city * graph.width, city * graph.width + graph.heads):
            scratch.cities[count] = table.head_city[slot]
            count += holds(unvisited, signed(table.head_city[slot]))
    if count:
        return count, False
    for other in range(graph.cities):
        scratch.cities[count] = other
        count += holds(unvisited, other)
    return count, graph.listed


@routine
def _choose_carefully(state: State, table: Weights, step: int, ant: int) -> None:
    """The same rule from the logarithms, for weights that float32 cannot hold."""
    graph, ants, scratch = state.graph, state.ants, state.scratch
    city = signed(ants.tour[step * ants.batch + ant])
    count, greedy = _list_open(graph, table, city, shifted(ants.open, ant * graph.words), scratch)
    exact_logs(graph, table, state.trails.level, state.progress.floor, city, count, scratch)
    values, chosen = scratch.values, 0
    for k in range(count):
        if values[k] > values[chosen]:
            chosen = k
    key = draw(ants.key[ant], _SEED_DRAWS + 2 * graph.cities + step)
    if not greedy and uniform(draw(key, 0)) >= state.rules.q0:
        peak, total = values[chosen], 0.0
        for first in range(0, count, LANES):
            store(values, first, exp2(load(values, first) - peak))
        for k in range(count):
            total += values[k]
            values[k] = total
        point, chosen = uniform(draw(key, 1)) * total, 0
        while values[chosen] <= point:
            chosen += 1
    ants.tour[(step + 1) * ants.batch + ant] = scratch.cities[chosen]


@routine
def walk(state: State, table: Weights, first_step: int, last_step: int, count: int) -> None:
    """Move the first `count` ants of the batch on from each of the steps given."""
    width = state.graph.width
    for step in range(first_step, last_step):
        if width == LANES:  # as a constant, it takes the loops over slots out of the code
            waiting = _choose_heads(state, table, step, count, LANES)
        else:
            waiting = _choose_heads(state, table, step, count, width)
        if state.graph.listed:
            for k in range(waiting):
                _choose_off_list(state, table, step, signed(state.ants.waiting[k]))
        else:
            for first in range(0, waiting, LANES):
                _choose_beyond(state, table, step, first, min(LANES, waiting - first))
