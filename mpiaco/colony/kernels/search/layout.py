"""Set-up that is too slow in NumPy: the nearest city in each direction, and greedy matching."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.jit import inline, kernel


@kernel
def find_orthant_neighbours(
    points: NDArray[np.float64],
    boxes: NDArray[np.float64],
    leaves: NDArray[np.int64],
    stack: NDArray[np.int64],
    found: NDArray[np.int64],
) -> None:
    """Replace each -1 in `found[point, orthant]` by the nearest point in that orthant, if any.

    The points are in the order of a k-d tree. Node i has the children 2i and 2i + 1, and lies
    between the corners `boxes[i]`. Leaf j holds the points `leaves[j]` up to `leaves[j + 1]`.
    """
    first_leaf = len(leaves) - 1
    for point in range(len(points)):
        for orthant in range(found.shape[1]):
            if found[point, orthant] >= 0:
                continue
            least, stack[0], height = np.inf, 1, 1
            while height:
                height -= 1
                node = stack[height]
                if not _reach(points[point], orthant, boxes[node, 0], boxes[node, 1]) < least:
                    continue
                if node < first_leaf:
                    low = _reach(points[point], orthant, boxes[2 * node, 0], boxes[2 * node, 1])
                    near = 2 * node + (
                        _reach(
                            points[point], orthant, boxes[2 * node + 1, 0], boxes[2 * node + 1, 1]
                        )
                        < low
                    )
                    stack[height], stack[height + 1] = near ^ 1, near
                    height += 2
                    continue
                for other in range(leaves[node - first_leaf], leaves[node - first_leaf + 1]):
                    square = _reach(points[point], orthant, points[other], points[other])
                    if square < least and other != point:
                        least, found[point, orthant] = square, other


@inline
def _reach(
    point: NDArray[np.float64], orthant: int, low: NDArray[np.float64], high: NDArray[np.float64]
) -> float:
    """The squared distance to a box, or infinity if the box misses the point's orthant."""
    square = 0.0
    for axis in range(len(point)):
        below, above = low[axis] - point[axis], point[axis] - high[axis]
        if above >= 0.0 if (orthant >> axis) & 1 else below > 0.0:
            return np.inf
        gap = max(below, above, 0.0)
        square += gap * gap
    return square


@kernel
def match_greedily(
    origins: NDArray[np.int64],
    destinations: NDArray[np.int64],
    directed: bool,
    mates: NDArray[np.int64],
    far_ends: NDArray[np.int64],
) -> None:
    """Add each edge in turn that joins the ends of two different paths.

    City c has the ports 2c (in) and 2c + 1 (out), and `mates` is -1 at those that are free.
    `far_ends` names the other end of the path that ends at a city.
    """
    for edge in range(len(origins)):
        a, b = origins[edge], destinations[edge]
        leaving, entering = 2 * a + 1, 2 * b
        if not directed:
            leaving -= mates[leaving] >= 0
            entering += mates[entering] >= 0
        if mates[leaving] < 0 and mates[entering] < 0 and a != b and far_ends[a] != b:
            mates[leaving], mates[entering] = entering, leaving
            a, b = far_ends[a], far_ends[b]
            far_ends[a], far_ends[b] = b, a
