"""The tables of weights that ants choose from, kept in step with the trails.

Weights are float32, with each row scaled so that its greatest lies a little under 2**TOP. Those too
small to store are zero; where only such edges are left, `exact_logs` gives their true sizes.
"""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.elementary import exp2_parts, log2, scalar_exp2
from mpiaco.colony.kernels.sets import CitySet, fill, toggle, word_of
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
    n, width = graph.cities, graph.width
    for city in range(n):
        distance = scratch.values
        closest = graph.distance[city * n + graph.nearest[city * width]]
        store(distance, graph.stride - LANES, splat(closest))
        for other in range(n):
            distance[other] = graph.distance[city * n + other]
        distance[city] = closest
        peak = log_weights(graph, table, splat(0.0), splat(closest))
        table.scale[city] = lane(exp2_parts(peak)[1], 0) - TOP
        row = shifted(table.weight, city * graph.stride)
        for first in range(0, graph.stride, LANES):
            mantissa, exponent = exp2_parts(
                log_weights(graph, table, splat(0.0), load(distance, first))
            )
            store(row, first, scaled(mantissa, exponent - table.scale[city]))
        row[city] = 0.0
        for other in range(n, graph.stride):
            row[other] = 0.0

        rest = shifted(table.rest, city * graph.words)
        fill(rest, graph.words)
        for other in range(n, (n + GROUP - 1) // GROUP * GROUP):
            toggle(rest, other)
        for slot in range(city * width, (city + 1) * width):
            head = signed(graph.nearest[slot])
            table.head_city[slot], table.head_word[slot] = head, word_of(head)
            table.head_weight[slot] = row[head] if head < n else 0.0
            if head < n:
                toggle(rest, head)
        table.head_weight[(city + 1) * width - 1] = _SLACK


@routine
def rescale(graph: Graph, table: Weights, city: int, exponent: int) -> None:
    """Make room in a row for a weight of 2**exponent.

    The scale moves in fixed steps, so it ends the same in whatever order the weights arrive.
    """
    drop = (exponent - TOP - table.scale[city] + 31) // 32 * 32
    table.scale[city] += drop
    for data, size in ((table.weight, graph.stride), (table.head_weight, graph.width)):
        for first in range(city * size, (city + 1) * size, LANES):
            store(data, first, scaled(convert(load(data, first), np.float64), splat(-drop)))
    table.head_weight[(city + 1) * graph.width - 1] = _SLACK


@inline
def set_weight(graph: Graph, table: Weights, here: int, there: int, weight: np.float32) -> None:
    table.weight[here * graph.stride + there] = weight
    if graph.listed:
        for slot in range(here * graph.width, (here + 1) * graph.width, LANES):
            match = load(table.head_city, slot) == there
            store(table.head_weight, slot, where(match, weight, load(table.head_weight, slot)))


@inline
def heaviest(graph: Graph, row: NDArray[np.float32], among: CitySet) -> tuple[int, float, float]:
    """The first city of greatest weight in a set, that weight, and the set's total weight."""
    total = best = splat(np.float32(0))
    best_first = splat(np.int32(0))
    for block in range(0, graph.stride, BLOCK):
        members = load(among, block >> 5)
        for first in range(block, min(block + BLOCK, graph.stride), LANES):
            weight = where(members < 0, load(row, first), 0.0)
            members += members
            total += weight
            best_first = where(weight > best, first, best_first)
            best = larger(weight, best)
    most = lane_max(best)
    city = lane_min(where(best == most, best_first + lane_numbers(), graph.stride))
    return signed(city), most, lane_sum(total)


@routine
def promote_heaviest(graph: Graph, table: Weights) -> None:
    """Make each city's heaviest edges its heads, and bound the weight of the rest.

    Any heads give the same law of choice. The heaviest ones give it fastest.
    """
    for city in range(graph.cities):
        row = shifted(table.weight, city * graph.stride)
        rest = shifted(table.rest, city * graph.words)
        first = city * graph.width
        for slot in range(first, first + graph.heads):
            table.head_weight[slot] = row[table.head_city[slot]]
        while True:
            lightest = first
            for slot in range(first + 1, first + graph.heads):
                if table.head_weight[slot] < table.head_weight[lightest]:
                    lightest = slot
            other, weight, total = heaviest(graph, row, rest)
            if weight <= table.head_weight[lightest]:
                break
            toggle(rest, signed(table.head_city[lightest]))
            toggle(rest, other)
            table.head_city[lightest], table.head_word[lightest] = other, word_of(other)
            table.head_weight[lightest] = weight
        table.head_weight[first + graph.width - 1] = total * _MARGIN + _SLACK


@routine
def keep_first(graph: Graph, table: Weights) -> None:
    """Remember the weights at level 0, from which those at the floor follow."""
    for place in range(graph.cities * graph.stride):
        table.first_weight[place] = table.weight[place]
    for slot in range(graph.cities * graph.width):
        table.first_head_weight[slot] = table.head_weight[slot]
    for city in range(graph.cities):
        table.first_scale[city] = table.scale[city]


@inline
def _lift(
    weights: NDArray[np.float32],
    firsts: NDArray[np.float32],
    root: np.float32,
    lifted: NDArray[np.float32],
    size: int,
) -> None:
    for first in range(0, size, LANES):
        store(lifted, first, larger(load(weights, first), load(firsts, first) * root * root))


@inline
def _floor_root(table: Weights, city: int, floor: float) -> np.float32:
    """The square root of the factor from a row's first weights to those at the floor."""
    power = table.alpha * floor + (table.first_scale[city] - table.scale[city])
    return np.float32(scalar_exp2(0.5 * power))


@routine
def raise_to_floor(graph: Graph, table: Weights, floor: float) -> None:
    """Apply the lower limit of MMAS to the weights that ants choose from at every step."""
    data, firsts, size = table.weight, table.first_weight, graph.stride
    if graph.listed:
        data, firsts, size = table.head_weight, table.first_head_weight, graph.width
    rise = signed(min(table.alpha * floor, 2.0**50)) + 1
    rescaled, root = -1, np.float32(0)
    for city in range(graph.cities):
        if table.first_scale[city] + rise > table.scale[city]:
            rescale(graph, table, city, table.first_scale[city] + rise + TOP)
        if table.scale[city] - table.first_scale[city] != rescaled:
            rescaled = table.scale[city] - table.first_scale[city]
            root = _floor_root(table, city, floor)
        row = shifted(data, city * size)
        _lift(row, shifted(firsts, city * size), root, row, size)


@routine
def full_row(
    graph: Graph, table: Weights, floor: float, city: int, spare: NDArray[np.float32]
) -> NDArray[np.float32]:
    """A city's weights to all cities. Beyond a candidate list, the floor is applied only here."""
    row = shifted(table.weight, city * graph.stride)
    if floor == NO_FLOOR or not graph.listed:
        return row
    firsts = shifted(table.first_weight, city * graph.stride)
    _lift(row, firsts, _floor_root(table, city, floor), spare, graph.stride)
    return spare


@routine
def exact_logs(
    graph: Graph,
    table: Weights,
    levels: NDArray[np.float64],
    floor: float,
    city: int,
    count: int,
    scratch: Scratch,
) -> None:
    """Put in `scratch.values` the log2 weights from a city to the first of `scratch.cities`."""
    for place in range(count + LANES):
        other = signed(scratch.cities[min(place, count - 1)])
        scratch.numbers[place] = edge_number(graph, city, other)
    for first in range(0, count, LANES):
        level = larger(gather(levels, scratch.numbers, first), floor)
        distance = gather(graph.distance, scratch.numbers, first)
        store(scratch.values, first, log_weights(graph, table, level, distance))
