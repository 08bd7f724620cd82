"""Read and write tours in the TSPLIB format."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.errors import InputError
from mpiaco.files import replace_atomically
from mpiaco.problems.instance import Instance
from mpiaco.problems.sections import naming, read_document


def read_tour(path: str | Path, instance: Instance) -> NDArray[np.int32]:
    """The 0-based tour in a TSPLIB tour file, or in a bare list of city numbers.

    The file may count from 0 or from 1, and may repeat its first city at the end.
    """
    document = read_document(path)
    with naming(path):
        if document.sections and "TOUR_SECTION" not in document.sections:
            raise InputError("TOUR_SECTION missing")
        cities = document.sections.get("TOUR_SECTION", document.preamble).numbers()
        if len(ends := np.flatnonzero(cities == -1)):
            if (cities[ends[0] :] != -1).any():
                raise InputError("there is more than one tour; keep the one that you mean")
            cities = cities[: ends[0]]
        if len(cities) == instance.size + 1 and cities[0] == cities[-1]:
            cities = cities[:-1]
        return instance.checked_tour(cities, first=0 if (cities == 0).any() else 1)


def write_tour(path: str | Path, instance: Instance, tour: ArrayLike) -> None:
    """Write a 0-based tour as a TSPLIB tour file, which counts from 1."""
    cities = instance.checked_tour(tour)
    lines = [
        f"NAME : {' '.join(instance.name.split())}.tour",
        f"COMMENT : Length = {instance.cost(cities):.15g}",
        "TYPE : TOUR",
        f"DIMENSION : {instance.size}",
        "TOUR_SECTION",
        *map(str, (cities + 1).tolist()),
        "-1",
        "EOF\n",
    ]
    with replace_atomically(path) as temporary:
        temporary.write_text("\n".join(lines), encoding="utf-8", errors="replace")
