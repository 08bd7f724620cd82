"""Measure a given tour or assignment."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems import Problem, Qap, is_proven, load_instance, read_solution
from mpiaco.study.protocol import DEFAULT_INSTANCE


@dataclass(frozen=True)
class Score:
    instance: str
    cost: float
    optimum: float | None
    proven: bool = True
    """False if `optimum` is only the best cost known."""
    kind: str = "tour"

    @classmethod
    def of(cls, problem: Problem, cost: float) -> "Score":
        kind = "assignment" if isinstance(problem, Qap) else "tour"
        return cls(problem.name, float(cost), problem.optimum, is_proven(problem), kind)

    @property
    def gap(self) -> float | None:
        """The excess over the optimum, as a fraction of it, if that is known and not 0."""
        return (self.cost - self.optimum) / abs(self.optimum) if self.optimum else None

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "gap": self.gap}


@collective
def score(
    instance: str | Path | Problem | None = None, solution: str | Path | ArrayLike | None = None
) -> Score:
    """The cost of a solution file, of a permutation counted from 0, or else of 0, 1, 2, ..."""
    problem = load_instance(DEFAULT_INSTANCE if instance is None else instance)
    cities = np.arange(problem.size, dtype=np.int32)
    if solution is None:
        tour = cities
    elif isinstance(solution, str | Path):
        tour = read_solution(Path(solution), problem)
    elif isinstance(problem, Qap):
        tour = problem.checked_assignment(solution)
    elif np.ndim(solution) == 1 and np.array_equal(np.sort(solution), cities):
        tour = np.asarray(solution, dtype=np.int32)
    else:
        raise InputError(f"a tour must hold each city from 0 to {problem.size - 1} once")
    return Score.of(problem, problem.cost(tour))
