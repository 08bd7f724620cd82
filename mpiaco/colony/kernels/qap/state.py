"""The arrays that the QAP's numba kernels work on. Rows are padded to whole vectors."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.vector import LANES
from mpiaco.problems import Qap

NEVER = 2**31 - 1
RECORDS = 1024
"""The improvements that a kernel can note before it must return."""

Numbers = NDArray[Any]
"""int32 where every change of cost fits in it, and otherwise float64."""


class Matrices(NamedTuple):
    """An instance. What item i pays at place k is a sum over the layers and over all items j of
    `flow[layer, j, i] * distance[layer, place of j, k]`.

    One layer serves if either matrix is symmetric. Otherwise a second holds the transposes.
    """

    items: int
    width: int
    layers: int
    noise: float
    """A change of cost that rounding could explain: 0 if all arithmetic is exact."""
    infinity: float
    rows: NDArray[np.int32]
    """Where each item's row starts. The padding points to the first."""
    flow: Numbers
    distance: Numbers
    """With a last row of zeros in each layer, for an item that has no place yet."""
    flow_between: Numbers
    """A[i, i] + A[j, j] - A[i, j] - A[j, i]"""
    distance_between: Numbers
    plain_flow: NDArray[np.float64]
    plain_distance: NDArray[np.float64]


class Search(NamedTuple):
    """One ant's assignment, and the tables of its search."""

    place: NDArray[np.int32]
    counted: NDArray[np.int32]
    """The place of each item as `rent` has it."""
    rent: Numbers
    """What each item would pay at each place, if all items stayed where they are."""
    paid: Numbers
    """Each item's rent at its own place."""
    change: Numbers
    """For i < j, the change of cost if they exchange places."""
    barred: NDArray[np.int32]
    """The move until which each item may not return to each place."""
    tabu: NDArray[np.int32]
    """For i < j, the move until which their exchange is tabu. Elsewhere NEVER."""
    row_tabu: NDArray[np.int32]
    """The same for one item and every other, on its way to that item's column."""
    by_flow: Numbers
    by_place: Numbers
    by_item: Numbers
    """The factors of the last move's effect on `rent`, in each layer."""


class Colony(NamedTuple):
    trail: NDArray[np.float64]
    order: NDArray[np.int32]
    free: NDArray[np.int32]
    sums: NDArray[np.float64]
    best_of_ant: NDArray[np.int32]
    best_of_iteration: NDArray[np.int32]
    best_since_reset: NDArray[np.int32]
    best: NDArray[np.int32]
    improved_at: NDArray[np.int64]
    improved_to: NDArray[np.float64]


class Rules(NamedTuple):
    seed: np.uint64
    ants: int
    rho: float
    q0: float
    floor: float
    patience: int
    searches: bool
    tabu_moves: int
    """0 for a descent."""
    tenure: int
    iterations: int
    evaluations: int
    stop_at: float


_COUNTS = ("phase", "iteration", "ant", "move", "pair", "stale", "evaluations", "improvements")
_COSTS = ("cost", "best_of_ant", "best_of_iteration", "best_since_reset", "best")
PROGRESS = np.dtype([(n, np.int64) for n in _COUNTS] + [(n, np.float64) for n in _COSTS])


def matrices_of(instance: Qap) -> Matrices:
    a, b, n = instance.flows, instance.distances, instance.size
    width = -(-n // LANES) * LANES
    largest = min(_largest_change(a, b), _largest_change(b, a))
    whole = not (np.mod(a, 1).any() or np.mod(b, 1).any())
    exact = whole and 16 * (np.abs(a).sum() + 1) * (np.abs(b).max() + 1) < 2**53
    narrow = exact and largest < NEVER

    def padded(layers: list[NDArray[np.float64]], rows: int = n) -> Numbers:
        result = aligned((len(layers), rows, width), np.int32 if narrow else np.float64)
        for target, layer in zip(result, layers, strict=True):
            # Sums that overflow 32 bits wrap round, and a change that fits still comes out right.
            target[:n, :n] = layer.astype(np.int64) if narrow else layer
        return result

    if np.array_equal(b, b.T):
        flows, distances = [a + a.T], [b]
    elif np.array_equal(a, a.T):
        flows, distances = [a], [b + b.T]
    else:
        flows, distances = [a.T, a], [b.T, b]
    flow_between, distance_between = (
        np.add.outer(m.diagonal(), m.diagonal()) - m - m.T for m in (a, b)
    )
    return Matrices(
        n,
        width,
        len(flows),
        0.0 if exact else largest * 2.0**-48,
        float(NEVER) if narrow else np.inf,
        np.pad(np.arange(n, dtype=np.int32) * width, (0, width - n)),
        padded(flows),
        padded(distances, n + 1),
        padded([flow_between]),
        padded([distance_between]),
        a.copy(),
        b.copy(),
    )


def _largest_change(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    """A bound on what one exchange does to the cost: it touches two rows and two columns."""
    weights = np.abs(a).cumsum(axis=0)[-1] + np.abs(a).cumsum(axis=1)[:, -1]
    return float(np.sort(weights)[-2:].sum() * np.ptp(b))


def search_for(matrices: Matrices) -> Search:
    n, width, numbers = matrices.items, matrices.width, matrices.flow.dtype
    return Search(
        place=np.zeros(n, np.int32),
        counted=np.zeros(width, np.int32),
        rent=aligned((n, width), numbers),
        paid=aligned((width,), numbers),
        change=aligned((n, width), numbers),
        barred=aligned((n, width), np.int32),
        tabu=aligned((n, width), np.int32, NEVER),
        row_tabu=aligned((width,), np.int32),
        by_flow=aligned((2, width), numbers),
        by_place=aligned((2, width), numbers),
        by_item=aligned((2, width), numbers),
    )


def colony_for(items: int) -> Colony:
    return Colony(
        trail=np.zeros((items, items)),
        order=np.zeros(items, np.int32),
        free=np.zeros(items, np.int32),
        sums=np.zeros(items),
        best_of_ant=np.zeros(items, np.int32),
        best_of_iteration=np.zeros(items, np.int32),
        best_since_reset=np.zeros(items, np.int32),
        best=np.zeros(items, np.int32),
        improved_at=np.zeros(RECORDS, np.int64),
        improved_to=np.zeros(RECORDS),
    )


def aligned(shape: tuple[int, ...], dtype: Any, fill: int = 0) -> Numbers:
    """An array that starts on a cache line."""
    count = int(np.prod(shape))
    spare = np.full(count + 16, fill, dtype)
    return spare[-spare.ctypes.data % 64 // spare.itemsize :][:count].reshape(shape)
