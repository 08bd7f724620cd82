"""The tables of weights that ants choose from, kept in step with the trails.

Weights are float32, with each row scaled so that its greatest lies a little under 2**TOP. Those too
small to store are zero; where only such edges are left, `careful` finds their true sizes.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.elementary import exp2_parts, log2, scalar_exp2
from mpiaco.colony.kernels.sets import CitySet, fill, lowest_bit, probe_words, set_probe, toggle
from mpiaco.colony.kernels.state import BLOCK, GROUP, Graph, Scratch, Weights, signed
from mpiaco.colony.kernels.vector import (
    LANES,
    Vector,
    convert,
    gather,
    lane,
    lane_max,
    lane_min,
    lane_numbers,
    lane_sum,
    larger,
    load,
    mask_bits,
    shifted,
    splat,
    store,
    view,
    where,
)
from mpiaco.jit import inline, routine

TOP = 100
FAINT = np.float32(2.0**-80)
"""Open weights that sum to less than this may have lost a part that matters."""
_LEAST = 2.0**-120
_SLACK = np.float32(2.0**-40)
"""Added to each bound on the rest. An ant whose open heads are faint then always looks further."""
_MARGIN = np.float32(1 + 2.0**-10)
"""Covers the rounding of a sum of a row in another order."""
NO_FLOOR = -1e300


@inline
def edge_number(graph: Graph, here: int, there: int) -> int:
    if graph.symmetric_trails and there < here:
        return there * graph.cities + here
    return here * graph.cities + there


@inline
def log_weights(graph: Graph, table: Weights, level: Vector, distance: Vector) -> Vector:
    return table.alpha * level - table.beta * log2(larger(distance, graph.least_distance))


@inline
def scaled(mantissa: Vector, exponent: Vector) -> Vector:
    """mantissa * 2**exponent in float32, or zero if that is too small.

    The test follows the rounding, so a weight is the same whether its row was rescaled before it
    was written or after.
    """
    power = view((where(exponent < -300, -300, exponent) + 1023) << 52, np.float64)
    exact = convert(convert(mantissa, np.float32), np.float64) * power
    return convert(where(exact < _LEAST, 0.0, exact), np.float32)


@routine
def reset(graph: Graph, table: Weights, scratch: Scratch) -> None:
    """Weigh every edge at level 0, and make the nearest cities the heads."""
    n, distance = graph.cities, scratch.values
    columns = graph.heads if graph.listed else n
    for city in range(n):
        heads, rest = (
            shifted(table.head_city, city * graph.width),
            shifted(table.rest, city * graph.words),
        )
        fill(rest, graph.words, -1)
        for other in range(n, (n + GROUP - 1) // GROUP * GROUP):
            toggle(rest, other)
        for slot in range(graph.width):
            heads[slot] = n
            if slot < graph.heads:
                heads[slot] = graph.order[city * graph.order_stride + slot]
                toggle(rest, signed(heads[slot]))
            if graph.listed:
                probes = shifted(table.probe, city * probe_words(graph.width))
                set_probe(probes, slot, signed(heads[slot]))

        closest = graph.distance[city * n + heads[0]]
        store(distance, graph.stride - LANES, splat(closest))
        for column in range(columns):
            distance[column] = graph.distance[
                city * n + (signed(heads[column]) if graph.listed else column)
            ]
        if not graph.listed:
            distance[city] = closest
        peak = log_weights(graph, table, splat(0.0), splat(closest))
        table.scale[city] = lane(exp2_parts(peak)[1], 0) - TOP
        row = shifted(table.weight, city * graph.stride)
        for first in range(0, graph.stride, LANES):
            logs = log_weights(graph, table, splat(0.0), load(distance, first))
            mantissa, exponent = exp2_parts(logs)
            store(row, first, scaled(mantissa, exponent - table.scale[city]))
        for column in range(columns, graph.stride):
            row[column] = 0.0
        if not graph.listed:
            row[city] = 0.0


@routine
def rescale(graph: Graph, table: Weights, city: int, exponent: int) -> None:
    """Make room in a row for a weight of 2**exponent.

    The scale moves in fixed steps, so it ends the same in whatever order the weights arrive.
    """
    drop = (exponent - TOP - table.scale[city] + 31) // 32 * 32
    table.scale[city] += drop
    for first in range(city * graph.stride, (city + 1) * graph.stride, LANES):
        weight = convert(load(table.weight, first), np.float64)
        store(table.weight, first, scaled(weight, splat(-drop)))


@inline
def slot_of(graph: Graph, table: Weights, here: int, there: int) -> int:
    """An edge's place among the weights, or a spare place if it leads to no candidate."""
    if not graph.listed:
        return here * graph.stride + there
    slot = graph.cities * graph.width
    for first in range(here * graph.width, (here + 1) * graph.width, 4 * LANES):
        match = 0
        for row in range(0, 4 * LANES, LANES):
            match |= mask_bits(load(table.head_city, first + row) == there) << row
        found = first + lowest_bit(match | 1 << 32)
        slot = found if (match != 0) & (found < (here + 1) * graph.width) else slot
    return slot


@inline
def _weigh(graph: Graph, row: NDArray[np.float32], among: CitySet) -> tuple[float, float]:
    """The greatest weight in a set, and its total weight."""
    total = best = splat(np.float32(0))
    for block in range(0, graph.stride, BLOCK):
        members = load(among, block >> 5)
        for first in range(block, min(block + BLOCK, graph.stride), LANES):
            weight = where(members < 0, load(row, first), 0.0)
            members += members
            total += weight
            best = larger(weight, best)
    return lane_max(best), lane_sum(total)


@inline
def _first_of(row: NDArray[np.float32], among: CitySet, weight: float) -> int:
    """The first city in a set that has this weight. There must be one."""
    group = found = 0
    while True:
        members = load(among, group >> 8 << 3) << ((group >> 3) & 31)
        for first in range(0, GROUP, LANES):
            found |= mask_bits((members < 0) & (load(row, group + first) == weight)) << first
            members += members
        if found:
            return group + lowest_bit(found)
        group += GROUP


@routine
def promote_heaviest(graph: Graph, table: Weights) -> None:
    """Make each city's heaviest edges its heads, and bound the weight of the rest.

    Any heads give the same law of choice. The heaviest ones give it fastest.
    """
    for city in range(graph.cities):
        row = shifted(table.weight, city * graph.stride)
        rest = shifted(table.rest, city * graph.words)
        first = city * LANES
        heads = where(lane_numbers() < graph.heads, gather(row, table.head_city, first), np.inf)
        while True:
            least = lane_min(heads)
            weight, total = _weigh(graph, row, rest)
            if weight <= least:
                break
            lightest, other = lowest_bit(mask_bits(heads == least)), _first_of(row, rest, weight)
            toggle(rest, signed(table.head_city[first + lightest]))
            toggle(rest, other)
            table.head_city[first + lightest] = other
            heads = where(lane_numbers() == lightest, weight, heads)
        store(table.head_weight, first, where(lane_numbers() < graph.heads, heads, 0.0))
        table.head_weight[first + LANES - 1] = total * _MARGIN + _SLACK


@routine
def keep_first(graph: Graph, table: Weights) -> None:
    """Remember the weights at level 0, from which those at any other level follow."""
    for place in range(0, graph.cities * graph.stride, LANES):
        store(table.first_weight, place, load(table.weight, place))
    for city in range(graph.cities):
        table.first_scale[city] = table.scale[city]


@routine
def raise_to_floor(graph: Graph, table: Weights, floor: float) -> None:
    """Apply the lower limit of MMAS to the weights."""
    rise = signed(min(table.alpha * floor, 2.0**50)) + 1
    rescaled, root = -1, np.float32(0)
    for city in range(graph.cities):
        if table.first_scale[city] + rise > table.scale[city]:
            rescale(graph, table, city, table.first_scale[city] + rise + TOP)
        if table.scale[city] - table.first_scale[city] != rescaled:
            rescaled = table.scale[city] - table.first_scale[city]
            root = np.float32(scalar_exp2(0.5 * (table.alpha * floor - rescaled)))
        for first in range(city * graph.stride, (city + 1) * graph.stride, LANES):
            lowest = load(table.first_weight, first) * root * root
            store(table.weight, first, larger(load(table.weight, first), lowest))
