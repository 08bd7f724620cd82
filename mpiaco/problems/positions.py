"""Where to draw cities that have distances but no coordinates."""

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.problems.instance import Instance

_LANDMARKS = 30


def positions(instance: Instance) -> Floats:
    """The cities' own positions, or else some that roughly keep their distances.

    This is classical scaling from a few landmarks, so that it is linear in the cities.
    """
    if instance.display is not None:
        return instance.display
    count = min(_LANDMARKS, instance.size)
    landmarks = np.linspace(0, instance.size - 1, count).round().astype(int)
    matrix = instance.distances()
    if instance.complete:
        lengths = np.minimum(matrix[landmarks], matrix[:, landmarks].T)
    else:
        from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

        lengths = dijkstra(csgraph_from_dense(matrix, np.inf), directed=False, indices=landmarks)
    longest = lengths.max(where=lengths < np.inf, initial=0.0) or 1.0
    squares = np.minimum(lengths / longest, 1.0) ** 2
    centred = squares - squares[:, landmarks].mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=0)
    values, vectors = np.linalg.eigh(-0.5 * centred[:, landmarks])
    axes = vectors[:, ::-1] / np.sqrt(np.maximum(values[::-1], 1e-9))
    return np.pad(-0.5 * longest * centred.T @ axes, ((0, 0), (0, 1)))[:, :2]
