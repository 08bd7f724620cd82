"""The ranks that share one run, as a solver sees them."""

from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = TypeVar("Array", bound=NDArray[Any])


class Team(Protocol):
    """A few collectives. Every rank of the team makes the same calls in the same order."""

    @property
    def rank(self) -> int: ...

    @property
    def size(self) -> int: ...

    def add(self, values: NDArray[np.int64]) -> None:
        """Replace `values` by their sum over the ranks."""

    def least(self, value: float, index: int) -> tuple[float, int]:
        """The least value over the ranks, with its index. A tie goes to the least index."""

    def join(self, rows: Array) -> Array:
        """Every rank's rows, in rank order. A rank may have any number of them, or none."""

    def share(self, values: NDArray[Any], root: int) -> None:
        """Replace `values` by those of the rank `root`."""


class Alone:
    """The team of one process."""

    rank = 0
    size = 1

    def add(self, values: NDArray[np.int64]) -> None:
        pass

    def least(self, value: float, index: int) -> tuple[float, int]:
        return value, index

    def join(self, rows: Array) -> Array:
        return rows

    def share(self, values: NDArray[Any], root: int) -> None:
        pass
