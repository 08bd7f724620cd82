"""Local search on the tours of a dense colony's batch of ants."""

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.search.moves import Search, improve
from mpiaco.jit import kernel


@kernel
def improve_batch(
    search: Search, tours: NDArray[np.uint32], count: int, cities: NDArray[np.int32]
) -> None:
    """Improve the first `count` columns of `tours`, each by way of `cities`."""
    for ant in range(count):
        for step in range(len(cities)):
            cities[step] = tours[step, ant]
        improve(search, cities)
        for step in range(len(cities)):
            tours[step, ant] = cities[step]
