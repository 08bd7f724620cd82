"""Turn what a user names into an instance."""

import os.path
from pathlib import Path

import numpy as np

from mpiaco.errors import InputError
from mpiaco.problems.instance import Instance
from mpiaco.problems.known import EMBEDDED, embedded
from mpiaco.problems.opaque import Opaque
from mpiaco.problems.problem import Problem
from mpiaco.problems.qap import Qap
from mpiaco.problems.qaplib import is_qaplib, read_qaplib
from mpiaco.problems.tsplib import read_tsplib


def load_problem(source: str | Path | Problem, opaque: bool = False) -> Problem:
    """As `load_instance`. With `opaque`, a file or a name is left for an outside solver to read."""
    if opaque and isinstance(source, str | os.PathLike):
        return Opaque.of(source)
    return source if opaque and isinstance(source, Opaque) else load_instance(source)


def load_tsp(source: str | Path | Problem) -> Instance:
    """As `load_instance`, where only the travelling salesman will do."""
    if isinstance(problem := load_instance(source), Qap):
        raise InputError(f"{problem.name} is a QAP instance, and this needs a TSP instance")
    return problem


def load_instance(source: str | Path | Problem) -> Instance | Qap:
    """The TSP or QAP instance in a file, or else the embedded one of that name."""
    if isinstance(source, Opaque):
        raise InputError(f"{source.name} is an instance of an outside solver: give --solver")
    if isinstance(source, Instance | Qap):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"an instance is a file, a name or an Instance, not {type(source).__name__}"
        )
    name = str(source).lower()
    if name in EMBEDDED and not Path(source).is_file():
        data = embedded(name)
        points = np.column_stack([data["x"], data["y"]])
        return Instance.from_coordinates(points, name, data["metric"])
    if not os.path.lexists(source):
        raise InputError(
            f"no such file: {source} (the embedded instances are {' and '.join(EMBEDDED)})"
        )
    return read_qaplib(source) if is_qaplib(source) else read_tsplib(source)
