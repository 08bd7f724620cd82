"""The exact proportional rule among a city's unvisited candidates, for a batch of ants.

The candidates lie in rows of eight. An ant draws a column in proportion to its sum, which eight
ants do at once, and then a candidate in that column.
"""

import numpy as np

from mpiaco.colony.kernels.ants import enlist, passed, running_sums, two_fractions
from mpiaco.colony.kernels.careful import choose_unlisted
from mpiaco.colony.kernels.sets import holds_each, remove
from mpiaco.colony.kernels.state import Ants, State, Weights, signed
from mpiaco.colony.kernels.vector import LANES, load, shifted, splat, store, where
from mpiaco.colony.kernels.weights import FAINT
from mpiaco.jit import inline, routine

USUAL_WIDTH = 3 * LANES
"""That of the default list, of 20 candidates."""


@inline
def _offer(table: Weights, ants: Ants, step: int, count: int, words: int, width: int) -> None:
    """Close each ant's city, and sum the weights of its open candidates down each column."""
    here, sets, offer = shifted(ants.tour, step * ants.batch), ants.open, ants.offer
    heads, weights, batch = table.head_city, table.weight, ants.batch
    for ant in range(count):
        city, unvisited = signed(here[ant]), shifted(sets, ant * words)
        remove(unvisited, words, city)
        row, total = city * width, splat(np.float32(-0.0))
        for slot in range(0, width, LANES):
            is_open = holds_each(unvisited, words, load(heads, row + slot))
            total += where(is_open, load(weights, row + slot), 0.0)
            store(offer, slot * batch + ant * LANES, total)


@inline
def _step(state: State, table: Weights, step: int, count: int, width: int) -> int:
    """Move every ant to a candidate. List those that found none, and return how many they are."""
    ants, words, waiting = state.ants, state.graph.words, 0
    if words == LANES:  # each constant takes tests out of the loop
        _offer(table, ants, step, count, LANES, width)
    elif words == 2 * LANES:
        _offer(table, ants, step, count, 2 * LANES, width)
    elif words == 4 * LANES:
        _offer(table, ants, step, count, 4 * LANES, width)
    else:
        _offer(table, ants, step, count, max(words, 5 * LANES), width)

    here, offer, batch = shifted(ants.tour, step * ants.batch), ants.offer, ants.batch
    totals = (width - LANES) * batch
    for first in range(0, count, LANES):
        sums = running_sums(offer, totals + first * LANES)
        for_column, for_row = two_fractions(ants, first, step)
        store(ants.slot, first, passed(sums, LANES - 1, for_column * sums[LANES - 1]))
        store(ants.fraction, first, for_row)
        waiting = enlist(ants, waiting, first, count, sums[LANES - 1] < FAINT)
    for ant in range(count):
        slot = signed(ants.slot[ant])
        column = shifted(offer, ant * LANES + slot)
        point = ants.fraction[ant] * column[totals]
        for row in range(0, width - LANES, LANES):
            slot += LANES * (column[row * batch] <= point)
        here[batch + ant] = table.head_city[here[ant] * width + slot]
    return waiting


@routine
def walk_listed(state: State, table: Weights, count: int) -> None:
    """Build the tours of the first `count` ants of the batch."""
    for step in range(state.graph.cities - 1):
        if state.graph.width == USUAL_WIDTH:
            waiting = _step(state, table, step, count, USUAL_WIDTH)
        else:
            waiting = _step(state, table, step, count, state.graph.width)
        for k in range(waiting):
            choose_unlisted(state, table, step, signed(state.ants.waiting[k]))
