"""The exact proportional rule among a city's unvisited candidates, for a batch of ants.

The candidates lie in rows of eight. An ant draws a column in proportion to its sum, which eight
ants do at once, and then a candidate in that column. An ant of ACS that is to take the heaviest
candidate sees no others, so the same draw serves it.
"""

import numpy as np

from mpiaco.colony.kernels.ants import (
    Sums,
    enlist,
    passed,
    running_sums,
    two_fractions,
)
from mpiaco.colony.kernels.careful import choose_unlisted, expect_unlisted
from mpiaco.colony.kernels.lists import numbered
from mpiaco.colony.kernels.lookup import MOST_WORDS, has_bits
from mpiaco.colony.kernels.sets import holds_each, probe_words, remove
from mpiaco.colony.kernels.state import Ants, State, Weights, signed
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    columns,
    larger,
    load,
    prefetch,
    shifted,
    splat,
    store,
    where,
)
from mpiaco.colony.kernels.weights import FAINT
from mpiaco.jit import inline, routine

USUAL_WIDTH = 3 * LANES
"""That of the default list, of 20 candidates."""

Span = tuple[int, int]
"""The first ant of some, and the one after the last."""


@inline
def draw_fractions(ants: Ants, step: int, count: int) -> None:
    for first in range(0, count, LANES):
        for_column, for_row = two_fractions(ants, first, step)
        store(ants.fraction, first, for_column)
        store(ants.fraction, ants.batch + first, for_row)


@inline
def _offer(
    table: Weights, ants: Ants, step: int, span: Span, words: int, width: int, picky: bool
) -> None:
    """Close each ant's city, and sum the weights of its open candidates down each column."""
    here, sets, offer = shifted(ants.tour, step * ants.batch), ants.open, ants.offer
    heads, weights = table.head_city, table.weight
    for ant in range(span[0], span[1]):
        city, unvisited = signed(here[ant]), shifted(sets, ant * words)
        remove(unvisited, words, city)
        row, own, total = city * width, shifted(offer, ant * width), splat(np.float32(-0.0))
        probes, flags = shifted(table.probe, city * probe_words(width)), splat(np.int32(0))
        for slot in range(0, width, LANES):
            if words > MOST_WORDS:
                is_open = holds_each(unvisited, words, load(heads, row + slot))
            else:
                if slot & 31 == 0:
                    places, bits = load(probes, slot >> 1), load(probes, (slot >> 1) + LANES)
                    flags = has_bits(unvisited, words, places, bits)
                is_open = flags << (24 - (slot & 31))
            weight = where(is_open < 0, load(weights, row + slot), 0.0)
            total = larger(weight, total) if picky else total + weight
            store(own, slot, weight if picky else total)
        if picky:
            least, total = total * ants.greed[ant], splat(np.float32(-0.0))
            for slot in range(0, width, LANES):
                total += where(load(own, slot) < least, 0.0, load(own, slot))
                store(own, slot, total)
            total = where(least > 0, least, total)
        store(ants.column_sums, ant * LANES, total)


@inline
def _heaviest_if(greed: Vector, weights: Sums) -> Sums:
    """The weights of eight ants, of which a greedy one keeps only its greatest."""
    a, b, c, d, e, f, g, h = weights
    most = larger(larger(larger(a, b), larger(c, d)), larger(larger(e, f), larger(g, h)))
    least = most * greed
    a, b = where(a < least, 0.0, a), where(b < least, 0.0, b)
    c, d = where(c < least, 0.0, c), where(d < least, 0.0, d)
    e, f = where(e < least, 0.0, e), where(f < least, 0.0, f)
    return a, b, c, d, e, f, where(g < least, 0.0, g), where(h < least, 0.0, h)


@inline
def move(state: State, table: Weights, step: int, span: Span, width: int, picky: bool) -> None:
    """Move some ants on by their drawn fractions. With `picky`, `Ants.greed` is in force."""
    ants, words, waiting = state.ants, state.graph.words, 0
    if words == LANES:  # each constant takes tests out of the loop
        _offer(table, ants, step, span, LANES, width, picky)
    elif words == 2 * LANES:
        _offer(table, ants, step, span, 2 * LANES, width, picky)
    elif words == 4 * LANES:
        _offer(table, ants, step, span, 4 * LANES, width, picky)
    else:
        _offer(table, ants, step, span, max(words, 5 * LANES), width, picky)

    here, numbers = shifted(ants.tour, step * ants.batch), numbered(span[0])
    for first in range(span[0], span[1], LANES):
        weights = columns(ants.column_sums, first * LANES)
        sums = running_sums(_heaviest_if(load(ants.greed, first), weights) if picky else weights)
        point = load(ants.fraction, first) * sums[LANES - 1]
        store(ants.column, first, passed(sums, LANES - 1, point))
        waiting = enlist(ants, waiting, numbers, span[1], sums[LANES - 1] < FAINT)
        numbers += LANES
    for k in range(waiting):
        expect_unlisted(state, signed(here[ants.waiting[k]]))
    for ant in range(span[0], span[1]):
        slot = signed(ants.column[ant])
        column = shifted(ants.offer, ant * width + slot)
        point = ants.fraction[ants.batch + ant] * column[width - LANES]
        for row in range(0, width - LANES, LANES):
            slot += LANES * (column[row] <= point)
        slot += here[ant] * width
        here[ants.batch + ant] = table.head_city[slot]
        if picky:
            ants.slot[ant] = slot
    if words > 2 * LANES:
        for ant in range(span[0], span[1]):
            there = signed(here[ants.batch + ant])
            prefetch(table.probe, there * probe_words(width))
            for end in (0, width - 1):
                prefetch(table.head_city, there * width + end)
                prefetch(table.weight, there * width + end)
    for k in range(waiting):
        choose_unlisted(state, table, step, signed(ants.waiting[k]))


@routine
def walk_listed(state: State, table: Weights, count: int) -> None:
    """Build the tours of the first `count` ants of the batch."""
    for step in range(state.graph.cities - 1):
        draw_fractions(state.ants, step, count)
        if state.graph.width == USUAL_WIDTH:
            move(state, table, step, (0, count), USUAL_WIDTH, False)
        else:
            move(state, table, step, (0, count), state.graph.width, False)
