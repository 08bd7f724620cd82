"""Whatever a study can run on. Each kind has a name, a size, a fingerprint and an optimum."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.problems.instance import Instance
from mpiaco.problems.opaque import Opaque
from mpiaco.problems.qap import Qap
from mpiaco.problems.qaplib import read_assignment, write_assignment
from mpiaco.problems.tours import read_tour, write_tour

Problem = Instance | Qap | Opaque


def is_proven(problem: Problem) -> bool:
    """False if its optimum is only the best cost known."""
    return problem.proven if isinstance(problem, Qap) else True


def read_solution(path: str | Path, problem: Instance | Qap) -> NDArray[np.int32]:
    return read_assignment(path, problem) if isinstance(problem, Qap) else read_tour(path, problem)


def write_solution(path: str | Path, problem: Instance | Qap, solution: ArrayLike) -> None:
    if isinstance(problem, Qap):
        write_assignment(path, problem, solution)
    else:
        write_tour(path, problem, solution)
