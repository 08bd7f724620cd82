"""The edge table `source,destination,distance[,pheromones]`."""

import itertools
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.problems.instance import MAX_MAGNITUDE, MAX_MATRIX_CITIES, Instance, check_size
from mpiaco.problems.spreadsheets.headings import column_for
from mpiaco.tables import Column, Row, Sheet, quoted, tidy, write_table

MAX_EDGES = 10_000_000

Cities = NDArray[np.int64]


def read_edges(sheet: Sheet, header: Row, name: str) -> Instance:
    """An edge serves both ways, unless the way back has a row of its own."""
    columns = sheet.columns(header, MAX_EDGES)
    source, destination, distance, pheromones = (
        column_for(wanted, columns, sheet, header)
        for wanted in ("source", "destination", "distance", "pheromones")
    )
    distance = distance or column_for("cost", columns, sheet, header)
    if not (source and destination and distance):
        raise sheet.error(
            header, "an edge table needs the columns source, destination and distance"
        )
    names, ends = _cities(source, destination)
    instance = Instance.from_matrix(_matrix(distance, ends, len(names), np.inf), name)
    if pheromones and any(pheromones.cells):
        instance = instance.with_trails(_matrix(pheromones, ends, len(names), 0.0))
    return instance.with_names(names)


def _cities(source: Column, destination: Column) -> tuple[list[str], Cities]:
    """The names, by number or else as they first appear, and each row's two cities."""
    cells = list(itertools.chain(*zip(source.texts(), destination.texts(), strict=True)))
    spelled = {cell: tidy(cell) for cell in dict.fromkeys(cells)}

    def error(cell: str, problem: str) -> Exception:
        row, side = divmod(cells.index(cell), 2)
        return (source, destination)[side].error(row, problem)

    if "" in spelled:
        raise error("", "")
    if numbered := all(re.fullmatch(r"[0-9]{1,18}([.,]0+)?", cell) for cell in spelled):
        spelled = {cell: re.split("[.,]", cell)[0] for cell in spelled}
    names = list(dict.fromkeys(spelled.values()))
    check_size(len(names), MAX_MATRIX_CITIES)
    if numbered:
        names.sort(key=int)
    index = {name: city for city, name in enumerate(names)}
    city_of = {cell: index[name] for cell, name in spelled.items()}
    ends = np.fromiter(map(city_of.__getitem__, cells), np.int64, len(cells)).reshape(-1, 2).T
    seen: dict[str, str] = {}
    for cell, name in spelled.items():
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        twin = seen.setdefault(name.lstrip("0") if numbered else plain, name)
        if twin != name and len(name) + len(twin) > 2:
            pair = [index[twin], index[name]]
            if not (np.isin(ends, pair).all(axis=0) & (ends[0] != ends[1])).any():
                raise error(cell, f"may be {quoted(twin)}; spell them alike, or more differently")
    return names, ends


def _matrix(column: Column, ends: Cities, size: int, absent: float) -> Floats:
    rows = np.flatnonzero(ends[0] != ends[1])
    column = column if len(rows) == len(column.cells) else column.select(rows.tolist())
    values, (a, b) = column.numbers(finite=False), ends[:, rows]
    valid = ((values >= 0) & (values <= MAX_MAGNITUDE)) | (values == absent)
    if not valid.all():
        raise column.error(int(valid.argmin()), f"is not a number from 0 to {MAX_MAGNITUDE:g}")
    matrix = np.full((size, size), absent)
    matrix[b, a] = values
    matrix[a, b] = values
    if len(clashes := np.flatnonzero(matrix[a, b] != values)):
        first = clashes[0]
        other = np.flatnonzero((a == a[first]) & (b == b[first]) & (values != values[first]))[0]
        raise column.error(other, f"differs from line {column.lines[first]}, for the same edge")
    return matrix


def write_edges(path: str | Path, instance: Instance, trails: Floats) -> None:
    """Write each edge with its trail: once, or in both directions if they differ anywhere."""
    distances, names = instance.distances(), [instance.city(i) for i in range(instance.size)]
    listed = (distances < np.inf) | (distances < np.inf).T
    np.fill_diagonal(listed, instance.size == 1)
    if instance.symmetric and np.array_equal(trails, trails.T):
        listed = np.triu(listed)

    def rows() -> Iterator[tuple[Any, ...]]:
        for a, name in enumerate(names):
            ends = np.flatnonzero(listed[a])
            lengths = distances[a, ends]
            levels = np.where(lengths < np.inf, trails[a, ends], 0.0)
            others = map(names.__getitem__, ends.tolist())
            yield from zip(itertools.repeat(name), others, lengths.tolist(), levels.tolist())

    write_table(path, ["source", "destination", "distance", "pheromones"], rows())
