"""One ant's choice where the tables of weights do not give it: from the trails' logarithms."""

import numpy as np

from mpiaco.colony.kernels.ants import SEED_DRAWS
from mpiaco.colony.kernels.elementary import exp2, log2
from mpiaco.colony.kernels.random import draw, uniform
from mpiaco.colony.kernels.sets import CitySet, holds, holds_each, list_common, lowest_bit, toggle
from mpiaco.colony.kernels.state import ACS, CITY_BITS, State, Weights, signed
from mpiaco.colony.kernels.vector import (
    LANES,
    convert,
    gather,
    lane,
    larger,
    load,
    mask_bits,
    prefetch,
    shifted,
    splat,
    store,
    view,
)
from mpiaco.colony.kernels.weights import edge_number, log_weights
from mpiaco.jit import inline, routine


@routine
def exact_logs(state: State, table: Weights, city: int, count: int) -> None:
    """Put in `scratch.values` the log2 weights from a city to the first of `scratch.cities`."""
    graph, scratch = state.graph, state.scratch
    for place in range(count):
        scratch.numbers[place] = edge_number(graph, city, signed(scratch.cities[place]))
    store(scratch.numbers, count, splat(scratch.numbers[0]))
    for first in range(0, count, LANES):
        level = gather(state.trails.level, scratch.numbers, first)
        if state.rules.deposit_rule == ACS:
            level = log2(level)
        # As rounded for `Graph.order`, so that on equal trails the nearer city is never lighter.
        bits = view(gather(graph.distance, scratch.numbers, first), np.int64) & (-1 << CITY_BITS)
        level = larger(level, state.progress.floor)
        store(scratch.values, first, log_weights(graph, table, level, view(bits, np.float64)))


@inline
def _rank(state: State, city: int, other: int) -> int:
    """What `Graph.order` is sorted by."""
    distance = abs(state.graph.distance[city * state.graph.cities + other])
    return lane(view(splat(distance), np.int64), 0) >> CITY_BITS << CITY_BITS | other


@inline
def outweighs(state: State, city: int, first: int, second: int) -> bool:
    """Compare two places of `exact_logs`. A tie goes to the nearer city."""
    values, cities = state.scratch.values, state.scratch.cities
    if values[first] != values[second]:
        return values[first] > values[second]
    return _rank(state, city, signed(cities[first])) < _rank(state, city, signed(cities[second]))


@routine
def _heaviest_place(state: State, table: Weights, city: int, count: int) -> int:
    exact_logs(state, table, city, count)
    best = 0
    for place in range(1, count):
        if outweighs(state, city, place, best):
            best = place
    return best


@routine
def choose_carefully(state: State, table: Weights, step: int, ant: int) -> None:
    """The usual rule, for weights that float32 cannot hold."""
    graph, ants, cities, values = (
        state.graph,
        state.ants,
        state.scratch.cities,
        state.scratch.values,
    )
    city, count = signed(ants.tour[step * ants.batch + ant]), 0
    for slot in range(graph.heads if graph.listed else graph.cities):
        cities[count] = table.head_city[city * graph.width + slot] if graph.listed else slot
        count += holds(shifted(ants.open, ant * graph.words), signed(cities[count]))
    chosen = _heaviest_place(state, table, city, count)
    if state.rules.deposit_rule != ACS or not ants.greed[ant]:
        peak, total = values[chosen], 0.0
        for first in range(0, count, LANES):
            store(values, first, exp2(load(values, first) - peak))
        for k in range(count):
            total += values[k]
            values[k] = total
        bits = draw(ants.key[ant], SEED_DRAWS + 2 * graph.cities + step)
        point, chosen = uniform(bits) * total, 0
        while values[chosen] <= point:
            chosen += 1
    ants.tour[(step + 1) * ants.batch + ant] = cities[chosen]


@inline
def _nearest(state: State, city: int, among: CitySet) -> int:
    """The place in a city's order of the first in a set, which holds the city past the last."""
    graph, first = state.graph, 0
    order = shifted(graph.order, city * graph.order_stride)
    while True:
        cities = convert(load(order, first), np.uint32)
        found = mask_bits(holds_each(among, graph.words, cities) < 0)
        if found:
            return first + lowest_bit(found)
        first += LANES


@inline
def expect_unlisted(state: State, city: int) -> None:
    """Ask for the memory that `choose_unlisted` reads first."""
    graph = state.graph
    for line in range(4):
        prefetch(graph.order, city * graph.order_stride + 32 * line)
    prefetch(state.trails.marked, city * graph.words)
    prefetch(state.trails.marked, (city + 1) * graph.words - 1)


@routine
def choose_unlisted(state: State, table: Weights, step: int, ant: int) -> None:
    """With no candidate open, an ant takes the open city of greatest weight.

    That is either the nearest of those with the common trail, or one of the few marked others.
    """
    graph, ants, cities = state.graph, state.ants, state.scratch.cities
    city = signed(ants.tour[step * ants.batch + ant])
    unvisited, order = shifted(ants.open, ant * graph.words), city * graph.order_stride
    marked = shifted(state.trails.marked, city * graph.words)
    count = list_common(unvisited, marked, graph.words, cities)
    for k in range(count):
        edge = edge_number(graph, city, signed(cities[k]))
        prefetch(state.trails.level, edge)
        prefetch(graph.distance, edge)
    place = _nearest(state, city, unvisited)
    if place < graph.heads:
        choose_carefully(state, table, step, ant)
        return
    chosen = signed(graph.order[order + place])
    if count:
        if holds(marked, chosen) and state.rules.deposit_rule == ACS:  # its trails can sink
            for word in range(0, graph.words, LANES):
                store(
                    state.scratch.members, word, load(unvisited, word) & (load(marked, word) ^ -1)
                )
            chosen = signed(graph.order[order + _nearest(state, city, state.scratch.members)])
        cities[count] = chosen
        others = count + (chosen < graph.cities and not holds(marked, chosen))
        if others > 1:
            chosen = signed(cities[_heaviest_place(state, table, city, others)])
            for k in range(count):  # MMAS: an edge that has sunk to the floor is common again
                if state.trails.level[state.scratch.numbers[k]] <= state.progress.floor:
                    toggle(marked, signed(cities[k]))
        else:
            chosen = signed(cities[0])
    ants.tour[(step + 1) * ants.batch + ant] = chosen
