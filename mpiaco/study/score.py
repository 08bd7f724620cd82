"""Measure a given tour."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems import Instance, load_instance, read_tour
from mpiaco.study.protocol import DEFAULT_INSTANCE


@dataclass(frozen=True)
class Score:
    instance: str
    cost: float
    optimum: float | None

    @property
    def gap(self) -> float | None:
        """The excess over the optimum, as a fraction of it, if that is known and not 0."""
        return (self.cost - self.optimum) / abs(self.optimum) if self.optimum else None

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "gap": self.gap}


@collective
def score(
    instance: str | Path | Instance | None = None, solution: str | Path | ArrayLike | None = None
) -> Score:
    """The cost of a tour file, of cities counted from 0, or else of the cities in their order."""
    problem = load_instance(DEFAULT_INSTANCE if instance is None else instance)
    cities = np.arange(problem.size, dtype=np.int32)
    if solution is None:
        tour = cities
    elif isinstance(solution, str | Path):
        tour = read_tour(Path(solution), problem)
    elif np.ndim(solution) == 1 and np.array_equal(np.sort(solution), cities):
        tour = np.asarray(solution, dtype=np.int32)
    else:
        raise InputError(f"a tour must hold each city from 0 to {problem.size - 1} once")
    return Score(problem.name, float(problem.cost(tour)), problem.optimum)
