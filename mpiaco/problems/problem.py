"""Whatever a study can run on. Each kind has a name, a size, a fingerprint and an optimum."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.problems import instance as tsp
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


def to_record(problem: Problem) -> dict[str, Any]:
    """The problem as strings, numbers and arrays, for a study file."""
    if isinstance(problem, Instance):
        return tsp.to_record(problem)
    return {"kind": "qap" if isinstance(problem, Qap) else "opaque", **asdict(problem)}


def from_record(record: Mapping[str, Any]) -> Problem:
    """The problem that `to_record` described. Its optimum is the one that was recorded."""
    match record.get("kind"):
        case "qap":
            problem = Qap.from_matrices(record["flows"], record["distances"], record["name"])
            return replace(problem, optimum=record["optimum"], proven=record["proven"])
        case "opaque":
            return Opaque(**{name: value for name, value in record.items() if name != "kind"})
    return tsp.from_record(record)
