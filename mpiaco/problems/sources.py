"""A travelling salesman instance from a file of any format, or from an array."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mpiaco.errors import InputError
from mpiaco.files import read_text
from mpiaco.problems.instance import Instance, as_numbers
from mpiaco.problems.opaque import name_of
from mpiaco.problems.sections import naming
from mpiaco.problems.spreadsheets import read_spreadsheet
from mpiaco.problems.tsplib import read_tsplib

_TSPLIB = re.compile(r"(?im)^[ \t\"]*(?:\w+_SECTION\W*$|EDGE_WEIGHT_\w+|DIMENSION *[:=])")


City = int | str | None
"""A name, or an index counted from 0."""


@dataclass(frozen=True)
class WithEnds:
    """A source that is yet to be read, with the arguments for its `Instance.with_ends`."""

    source: Any
    start: City = None
    end: City = None
    open: bool = False


def with_ends(source: Any, start: City, end: City, open: bool) -> Any:
    """The source, with these ends if there are any."""
    if start is None and end is None and not open:
        return source
    if source is None:
        raise InputError("--start, --end and --open need an INSTANCE")
    return WithEnds(source, start, end, open)


def read_instance(path: str | Path) -> Instance:
    """The instance in a TSPLIB or CSV file."""
    text = read_text(path)
    if _TSPLIB.search(text, 0, 100_000) or re.search(r"(?i)\.a?tsp(\.gz)?$", str(path)):
        return read_tsplib(path, text)
    with naming(path):
        return read_spreadsheet(path, text, name_of(path))


def from_array(values: Any) -> Instance:
    """From n x 2 coordinates or an n x n matrix. A data frame is read as its CSV file would be."""
    if hasattr(values, "to_csv"):
        return read_spreadsheet("the data frame", values.to_csv(lineterminator="\n"), "frame")
    array = as_numbers(values, "an instance that is not a file or a name")
    if array.ndim != 2:
        raise InputError(
            "an instance is a file, a name, n x 2 coordinates or an n x n matrix, "
            f"not {type(values).__name__} of shape {array.shape}"
        )
    if array.shape[1] == 2 and not (
        len(array) == 2 and np.isin(array.diagonal(), (0, np.inf)).all()
    ):
        return Instance.from_coordinates(array)
    return Instance.from_matrix(array)
