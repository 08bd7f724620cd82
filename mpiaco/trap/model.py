"""The rules of the trap: one ant an iteration leaves city A by the optimal or the trap path."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.problems import Instance
from mpiaco.problems.instance import MAX_MAGNITUDE
from mpiaco.runs import Parameters
from mpiaco.trap.options import DEFAULTS, OPTIONS

SUCCESS, STAGNATION, UNDECIDED = range(3)
"""Positions in `FATES`."""

_ROUNDING = 1 - 1e-12
"""A share that is on a threshold counts as reaching it, however its sum was rounded."""

Trails = NDArray[np.float64]
"""2 x states: the trail on the optimal path, and that on the trap path."""


@dataclass(frozen=True)
class Trap:
    """Made by `Trap.of`, which checks the values and fills in the defaults."""

    alpha: float
    beta: float
    rho: float
    q: float
    tau0: float
    horizon: int
    optimal_length: float
    trap_length: float
    optimal_edge: float
    trap_edge: float
    success_threshold: float
    stagnation_threshold: float
    first_crossing: bool
    """Whether the first iteration that reaches a threshold settles the fate, and not the last."""

    @classmethod
    def of(cls, first_crossing: object = False, **given: object) -> Self:
        if unknown := given.keys() - OPTIONS:
            raise InputError(
                f"{min(unknown)!r} is not an option of the trap: they are {', '.join(OPTIONS)}"
            )
        values: dict[str, Any] = {
            name: OPTIONS[name].accept(value) for name, value in (DEFAULTS | given).items()
        }
        for less, more in [
            ("optimal_edge", "optimal_length"),
            ("trap_edge", "trap_length"),
            ("stagnation_threshold", "success_threshold"),
        ]:
            if values[less] >= values[more]:
                raise InputError(
                    f"{less} must be less than {more}, which is {values[more]:g}, "
                    f"not {values[less]:g}"
                )
        return cls(**values, first_crossing=bool(first_crossing))

    def as_parameters(self) -> Parameters:
        return dict(vars(self))

    def instance(self) -> Instance:
        """Cities A to D. The paths are one cycle in its two directions, so costs are directed."""
        costs = np.full((4, 4), MAX_MAGNITUDE)
        for path, first, length in [
            ([0, 1, 2, 3], self.optimal_edge, self.optimal_length),
            ([0, 3, 2, 1], self.trap_edge, self.trap_length),
        ]:
            costs[path, np.roll(path, -1)] = [first, *[(length - first) / 3] * 3]
        return Instance.from_matrix(costs, "trap")

    def start(self, states: int) -> Trails:
        return np.full((2, states), self.tau0)

    def optimal_chance(self, trails: Trails) -> Floats:
        """The chance that the ant takes the optimal path. In logarithms, so no power overflows."""
        with np.errstate(divide="ignore", over="ignore"):
            # Without alpha even a trail of zero has weight one.
            odds = np.log(trails[1] / trails[0]) if self.alpha else np.zeros(trails.shape[1])
            odds *= self.alpha
            odds += self.beta * math.log(self.optimal_edge / self.trap_edge)
            np.exp(odds, out=odds)
        odds += 1
        return np.reciprocal(odds, out=odds)

    def update(self, trails: Trails, took_optimal: NDArray[np.bool_]) -> None:
        """Evaporate, and let the ant deposit on its path."""
        trails *= 1 - self.rho
        trails[0] += took_optimal * (self.q / self.optimal_length)
        trails[1] += ~took_optimal * (self.q / self.trap_length)

    def fates(self, trails: Trails) -> NDArray[np.int8]:
        """SUCCESS, STAGNATION or UNDECIDED, by the optimal path's share of the trail."""
        optimal, trap = trails
        high, low = self.success_threshold, self.stagnation_threshold
        succeeded = optimal * (1 - high) >= trap * (high * _ROUNDING)
        stagnated = optimal * ((1 - low) * _ROUNDING) <= trap * low
        return (~succeeded).view(np.int8) * (UNDECIDED - stagnated.view(np.int8))
