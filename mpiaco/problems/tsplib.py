"""Read TSP and ATSP instances in the TSPLIB format."""

import logging
import re
from pathlib import Path

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.problems.instance import (
    MAX_CITIES,
    MAX_MATRIX_CITIES,
    Instance,
    check_size,
    permutation,
)
from mpiaco.problems.metrics import EXPLICIT, METRICS
from mpiaco.problems.opaque import name_of
from mpiaco.problems.sections import Document, Section, naming, read_document
from mpiaco.tables import quoted

_TYPES = [EXPLICIT, *(name for name in METRICS if name != "GREAT_CIRCLE")]
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "TOUR_SECTION")

# Whether each row is listed right of the diagonal, and whether with it. The matrix is symmetric,
# so one triangle by columns is the other by rows.
_TRIANGLES = {
    "UPPER_ROW": (True, False),
    "LOWER_ROW": (False, False),
    "UPPER_DIAG_ROW": (True, True),
    "LOWER_DIAG_ROW": (False, True),
    "UPPER_COL": (False, False),
    "LOWER_COL": (True, False),
    "UPPER_DIAG_COL": (False, True),
    "LOWER_DIAG_COL": (True, True),
}


def read_tsplib(path: str | Path, text: str | None = None) -> Instance:
    document, name = read_document(path, text), name_of(path)
    with naming(path):
        _check_problem(document)
        metric = document.keywords["EDGE_WEIGHT_TYPE"]
        size = _dimension(document, MAX_MATRIX_CITIES if metric == EXPLICIT else MAX_CITIES)
        drawing = document.sections.get("DISPLAY_DATA_SECTION")
        display = None if drawing is None else _points(drawing, size, 2)
        if metric == EXPLICIT:
            if display is None and (nodes := document.sections.get("NODE_COORD_SECTION")):
                axes = 3 if len(nodes.numbers()) == 4 * size else 2
                display = _points(nodes, size, axes)[:, :2]
            instance = Instance.from_matrix(_matrix(document, size), name, display, False)
        else:
            points = _points(_section(document, "NODE_COORD_SECTION"), size, METRICS[metric].axes)
            instance = Instance.from_coordinates(points, name, metric, display)
    _warn_of_surprises(path, document, instance)
    return instance


def _check_problem(document: Document) -> None:
    kind = document.keywords.get("TYPE", "TSP")
    if kind not in ("TSP", "ATSP"):
        raise InputError(f"TYPE is {quoted(kind)}, but an instance must be TSP or ATSP")
    for name in document.sections:
        if name not in _SECTIONS:
            raise InputError(f"{name} is not supported, and ignoring it would change the problem")
    if missing := [k for k in ("DIMENSION", "EDGE_WEIGHT_TYPE") if not document.keywords.get(k)]:
        hint = "" if document.keywords or document.sections else "; this is not a TSPLIB file"
        raise InputError(f"{' and '.join(missing)} missing{hint}")
    metric = document.keywords["EDGE_WEIGHT_TYPE"]
    if metric not in _TYPES:
        raise InputError(f"EDGE_WEIGHT_TYPE {quoted(metric)} is not one of {', '.join(_TYPES)}")
    if metric != EXPLICIT and "EDGE_WEIGHT_SECTION" in document.sections:
        raise InputError(f"an EDGE_WEIGHT_SECTION needs EDGE_WEIGHT_TYPE EXPLICIT, not {metric}")


def _dimension(document: Document, limit: int) -> int:
    text = document.keywords["DIMENSION"]
    if not (match := re.fullmatch(r"(\d{1,100})(\.0)?", text)):
        raise InputError(f"DIMENSION {quoted(text)} is not a number of cities")
    try:
        check_size(int(match[1]), limit)
    except InputError as error:
        raise InputError(f"DIMENSION: {error}") from None
    return int(match[1])


def _section(document: Document, name: str) -> Section:
    if name not in document.sections:
        raise InputError(f"{name} missing")
    return document.sections[name]


def _points(section: Section, size: int, axes: int) -> Floats:
    """The coordinates in the order of the cities' numbers."""
    numbers = section.numbers()
    if len(numbers) != size * (axes + 1):
        for line, row in section.rows():
            if len(row) != axes + 1:
                raise InputError(
                    f"{section.path}, line {line}: expected a city's number and {axes} "
                    f"coordinates, not {quoted(' '.join(row))}"
                )
        cities = len(numbers) // (axes + 1)
        raise InputError(f"DIMENSION {size} but {cities} cities in {section.name}")
    rows = numbers.reshape(size, axes + 1)
    points = np.empty((size, axes))
    try:
        points[permutation(rows[:, 0], first=0 if rows[:, 0].min() == 0 else 1)] = rows[:, 1:]
    except InputError as error:
        raise InputError(f"in {section.name}, {error}") from None
    return points


def _matrix(document: Document, size: int) -> Floats:
    layout = document.keywords.get("EDGE_WEIGHT_FORMAT")
    if not layout:
        raise InputError("EDGE_WEIGHT_FORMAT missing")
    if layout != "FULL_MATRIX" and layout not in _TRIANGLES:
        raise InputError(
            f"EDGE_WEIGHT_FORMAT {quoted(layout)} is not one of "
            f"FULL_MATRIX, {', '.join(_TRIANGLES)}"
        )
    weights = _section(document, "EDGE_WEIGHT_SECTION").numbers()
    upper, diagonal = _TRIANGLES.get(layout, (True, True))
    needed = size * size if layout == "FULL_MATRIX" else size * (size - 1) // 2 + diagonal * size
    if len(weights) != needed:
        raise InputError(
            f"DIMENSION {size} in {layout} needs {needed} weights, "
            f"but EDGE_WEIGHT_SECTION has {len(weights)}"
        )
    if layout == "FULL_MATRIX":
        return weights.reshape(size, size)
    matrix = np.zeros((size, size))
    used = 0
    for i in range(size):
        start, stop = (i + 1 - diagonal, size) if upper else (0, i + diagonal)
        matrix[i, start:stop] = matrix[start:stop, i] = weights[used : used + stop - start]
        used += stop - start
    return matrix


def _warn_of_surprises(path: str | Path, document: Document, instance: Instance) -> None:
    log = logging.getLogger("mpiaco")
    if not instance.symmetric and document.keywords.get("TYPE") == "TSP":
        log.warning("%s says TYPE TSP, but its matrix is asymmetric: solving it as such.", path)
    if instance.coordinates is not None and instance.metric not in ("GEO", "EUCLIDEAN"):
        low, high = instance.coordinates.min(axis=0), instance.coordinates.max(axis=0)
        across = METRICS[instance.metric].distance(*low, *high)
        if across < 5 and (low < high).any():
            log.warning(
                "%s: %s rounds distances to whole numbers, and here none exceeds %d. "
                "Scale the coordinates up, or use EDGE_WEIGHT_TYPE EUCLIDEAN.",
                *(path, instance.metric, across),
            )
