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
from mpiaco.problems.sources import WithEnds, from_array, read_instance

Source = str | Path | Problem | WithEnds | np.ndarray
"""An instance, its file, the name of an embedded one, or its coordinates or distances."""


def load_problem(source: Source, opaque: bool = False) -> Problem:
    """As `load_instance`. With `opaque`, a file or a name is left for an outside solver to read."""
    if opaque and isinstance(source, WithEnds):
        raise InputError(
            "an outside solver reads its own instance: leave out --start, --end and --open"
        )
    if opaque and isinstance(source, str | os.PathLike):
        return Opaque.of(source)
    return source if opaque and isinstance(source, Opaque) else load_instance(source)


def load_tsp(source: Source) -> Instance:
    """As `load_instance`, where only the travelling salesman will do."""
    if isinstance(problem := load_instance(source), Qap):
        raise InputError(f"{problem.name} is a QAP instance, and this needs a TSP instance")
    return problem


def load_instance(source: Source) -> Instance | Qap:
    """The TSP or QAP instance in a file or an array, or else the embedded one of that name."""
    if isinstance(source, Opaque):
        raise InputError(f"{source.name} is an instance of an outside solver: give --solver")
    if isinstance(source, Instance | Qap):
        return source
    if isinstance(source, WithEnds):
        return load_tsp(source.source).with_ends(source.start, source.end, source.open)
    if not isinstance(source, str | os.PathLike):
        return from_array(source)
    name = str(source).lower()
    if name in EMBEDDED and not Path(source).is_file():
        data = embedded(name)
        points = np.column_stack([data["x"], data["y"]])
        return Instance.from_coordinates(points, name, data["metric"])
    if not os.path.lexists(source):
        raise InputError(
            f"no such file: {source} (the embedded instances are {' and '.join(EMBEDDED)})"
        )
    return read_qaplib(source) if is_qaplib(source) else read_instance(source)
