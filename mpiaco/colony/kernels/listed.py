"""The exact proportional rule among a city's unvisited candidates, for a batch of ants.

The candidates lie in rows of eight. An ant draws a column in proportion to its sum, which eight
ants do at once, and then a candidate in that column. An ant of ACS that is to take the heaviest
candidate sees no others, so the same draw serves it.
"""

import numpy as np

from mpiaco.colony.kernels.ants import enlist, passed, running_sums, two_fractions
from mpiaco.colony.kernels.careful import choose_unlisted, expect_unlisted
from mpiaco.colony.kernels.sets import holds_each, remove
from mpiaco.colony.kernels.state import Ants, State, Weights, signed
from mpiaco.colony.kernels.vector import (
    LANES,
    lane_max,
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
        for slot in range(0, width, LANES):
            is_open = holds_each(unvisited, words, load(heads, row + slot))
            weight = where(is_open, load(weights, row + slot), 0.0)
            total = larger(weight, total) if picky else total + weight
            store(own, slot, weight if picky else total)
        if picky:
            least, total = lane_max(total) * ants.greed[ant], splat(np.float32(-0.0))
            for slot in range(0, width, LANES):
                total += where(load(own, slot) < least, 0.0, load(own, slot))
                store(own, slot, total)
        store(ants.column_sums, ant * LANES, total)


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

    here = shifted(ants.tour, step * ants.batch)
    for first in range(span[0], span[1], LANES):
        sums = running_sums(ants.column_sums, first * LANES)
        point = load(ants.fraction, first) * sums[LANES - 1]
        store(ants.column, first, passed(sums, LANES - 1, point))
        waiting = enlist(ants, waiting, first, span[1], sums[LANES - 1] < FAINT)
    for k in range(waiting):
        expect_unlisted(state, signed(here[ants.waiting[k]]))
    for ant in range(span[0], span[1]):
        slot = signed(ants.column[ant])
        column = shifted(ants.offer, ant * width + slot)
        point = ants.fraction[ants.batch + ant] * column[width - LANES]
        for row in range(0, width - LANES, LANES):
            slot += LANES * (column[row] <= point)
        slot += here[ant] * width
        there = here[ants.batch + ant] = table.head_city[slot]
        if picky:
            ants.slot[ant] = slot
        if words > LANES:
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
