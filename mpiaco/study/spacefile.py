"""A parameter space from whatever its user gives."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mpiaco.errors import InputError
from mpiaco.study.irace import is_irace, read_parameters
from mpiaco.study.space import Space, read_space
from mpiaco.study.tuples import Types

SpaceSource = str | Path | Mapping[str, Any] | Space


def load_space(source: SpaceSource, types: Types | None = None) -> Space:
    """The space in a CSV file, in irace's parameters.txt, or in a mapping of bounds."""
    if isinstance(source, str | Path):
        return read_parameters(source) if is_irace(source) else read_space(source, types)
    if not isinstance(source, Mapping | Space):
        raise InputError(f"a space is a file or a mapping of names to bounds, not {source!r}")
    return source if isinstance(source, Space) else Space.from_bounds(source, types)
