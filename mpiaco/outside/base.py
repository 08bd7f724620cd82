"""What the two kinds of outside solver share."""

import math
from collections.abc import Sequence

import numpy as np

from mpiaco.outside.child import Child
from mpiaco.runs import Outcome, Parameters

_ASSUMED_SECONDS = 1.0
_NO_TOUR, _NO_COUNTS, _NO_COSTS = np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0)


class OutsideSolver:
    """A solver of which nothing is known beforehand."""

    unpredictable = True

    def check(self, parameters: Parameters, copies: int = 1) -> None:
        pass

    def compile(self, parameters: Parameters) -> None:
        pass

    def predicted_seconds(self, parameters: Parameters) -> float:
        return _ASSUMED_SECONDS

    def useful_ranks(self, parameters: Parameters) -> int:
        return 1


def small(number: int) -> int:
    """A number from 1 to 2^31 - 1, which any program can take as a seed or an id."""
    return 1 + int(number) % (2**31 - 1)


def outcome_of(
    child: Child,
    cost: float,
    seconds: float,
    improvements: Sequence[tuple[int, float]] = (),
    evaluations: int = 0,
) -> Outcome:
    if cost == math.inf:
        raise child.failure("it rejected the configuration, with the cost Inf")
    if not abs(cost) <= 1e100:
        raise child.failure(f"its cost was {cost:g}, not a number within 1e100 of zero")
    if not 0 <= seconds < math.inf:
        raise child.failure(f"its time was {seconds:g}")
    if not improvements:
        return Outcome(cost, _NO_TOUR, _NO_COUNTS, _NO_COSTS, evaluations, seconds)
    at, to = np.array(improvements, np.float64).reshape(-1, 2).T
    return Outcome(cost, _NO_TOUR, at.astype(np.int64), to, evaluations, seconds)
