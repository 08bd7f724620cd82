"""Measure a given tour or assignment."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.parallel import collective
from mpiaco.problems import Problem, Qap, is_proven, load_instance, read_solution
from mpiaco.problems.load import Source
from mpiaco.problems.sources import City, with_ends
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

    def describe(self, unit: str | None = None) -> str:
        line = f"{self.instance}: {'length' if self.kind == 'tour' else 'cost'} {self.cost:.12g}"
        line += f" {unit}" if unit else ""
        if self.cost == self.optimum:
            line += ", the known optimum" if self.proven else ", the best known"
        elif self.gap is not None:
            side = "above" if self.gap > 0 else "below"
            best = "optimum" if self.proven else "best known cost"
            line += f", {100 * abs(self.gap):.3g}% {side} the {best} of {self.optimum:.12g}"
        return line

    def __repr__(self) -> str:
        return self.describe()

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "gap": self.gap}


@collective
def score(
    instance: Source | None = None,
    solution: str | Path | ArrayLike | None = None,
    *,
    start: City = None,
    end: City = None,
    open: bool = False,
) -> Score:
    """The cost of a solution file, of a permutation counted from 0, or else of 0, 1, 2, ..."""
    instance = DEFAULT_INSTANCE if instance is None else instance
    problem = load_instance(with_ends(instance, start, end, open))
    if solution is None:
        solution = np.arange(problem.size)
    elif isinstance(solution, str | Path):
        solution = read_solution(Path(solution), problem)
    elif not isinstance(problem, Qap) and (names := np.asarray(solution, object)).ndim == 1:
        solution = [problem.find(city) if isinstance(city, str) else city for city in names]
    return Score.of(problem, problem.cost(solution))
