"""Turn what a user names into an instance."""

import os.path
from pathlib import Path

import numpy as np

from mpiaco.errors import InputError
from mpiaco.problems.instance import Instance
from mpiaco.problems.known import EMBEDDED, embedded
from mpiaco.problems.tsplib import read_tsplib


def load_instance(source: str | Path | Instance) -> Instance:
    """The instance in a file, or else the embedded one of that name."""
    if isinstance(source, Instance):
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
    return read_tsplib(source)
