"""Distances on demand: from a matrix, or from coordinates by a metric's formula."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.jit import inline, routine
from mpiaco.problems.metrics import EXPLICIT, METRICS

signed: Any = np.int64
"""Cities and ports are stored unsigned, and widened by this for arithmetic. LLVM still knows that
they are not negative, and so drops numba's test for an index from the end."""

FORMULAS = (
    *(EXPLICIT, "EUC_2D", "CEIL_2D", "EUCLIDEAN", "ATT", "GEO", "MAN_2D", "MAX_2D"),
    *("EUC_3D", "MAN_3D", "MAX_3D", "XRAY1", "XRAY2", "GREAT_CIRCLE"),
)
_euc_2d, _ceil_2d, _euclidean, _att, _geo, _man_2d, _max_2d = (
    routine(METRICS[name].distance) for name in FORMULAS[1:8]
)
_euc_3d, _man_3d, _max_3d, _xray1, _xray2, _great_circle = (
    routine(METRICS[name].distance) for name in FORMULAS[8:]
)


class Costs(NamedTuple):
    formula: int
    """A position in FORMULAS."""
    table: NDArray[np.float64]
    """The matrix, or a row of coordinates for each city."""
    directed: bool


@inline
def distance(costs: Costs, origin: int, destination: int) -> float:
    """Between two different cities."""
    a, b, table = np.uint64(origin), np.uint64(destination), costs.table
    if costs.formula == 0:
        return table[a, b]
    if costs.formula == 1:
        return _euc_2d(table[a, 0], table[a, 1], table[b, 0], table[b, 1])
    z = np.uint64(table.shape[1] - 1)
    return _other(
        costs.formula, table[a, 0], table[a, 1], table[a, z], table[b, 0], table[b, 1], table[b, z]
    )


@routine
def _other(formula: int, x1: float, y1: float, z1: float, x2: float, y2: float, z2: float) -> float:
    if formula == 2:
        return _ceil_2d(x1, y1, x2, y2)
    if formula == 3:
        return _euclidean(x1, y1, x2, y2)
    if formula == 4:
        return _att(x1, y1, x2, y2)
    if formula == 5:
        return _geo(x1, y1, x2, y2)
    if formula == 6:
        return _man_2d(x1, y1, x2, y2)
    if formula == 7:
        return _max_2d(x1, y1, x2, y2)
    if formula == 8:
        return _euc_3d(x1, y1, z1, x2, y2, z2)
    if formula == 9:
        return _man_3d(x1, y1, z1, x2, y2, z2)
    if formula == 10:
        return _max_3d(x1, y1, z1, x2, y2, z2)
    if formula == 11:
        return _xray1(x1, y1, z1, x2, y2, z2)
    if formula == 12:
        return _xray2(x1, y1, z1, x2, y2, z2)
    return _great_circle(x1, y1, z1, x2, y2, z2)
