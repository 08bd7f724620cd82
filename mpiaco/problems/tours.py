"""Read and write routes: TSPLIB tours, lists of cities, and tables with a row for each stop."""

import csv
import itertools
import logging
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.files import read_text, replace_atomically
from mpiaco.problems.instance import MAX_CITIES, Instance
from mpiaco.problems.sections import naming, read_document
from mpiaco.problems.spreadsheets.headings import role
from mpiaco.tables import Column, Sheet, fold, is_number, write_table

Tour = NDArray[np.int32]

_ORDERS = ("order", "step", "sequence", "seq", "visit")
_SEPARATORS = " \t,;|"


def read_tour(path: str | Path, instance: Instance) -> Tour:
    """The 0-based route in a TSPLIB tour file, a list of cities, or a table with a column of them.

    Numbers may count from 0 or from 1, and the first city may be repeated at the end.
    """
    text = read_text(path)
    with naming(path):
        if re.search(r"(?i)\b(tour|coord|\w+_(coord|weight|data))_section\b", text):
            sections = read_document(path, text).sections
            if "TOUR_SECTION" not in sections:
                raise InputError("TOUR_SECTION missing")
            return _by_number(sections["TOUR_SECTION"].numbers(), instance)
        column = _in_table(path, text, instance) or _in_list(path, text, instance)
        cells = column.texts()
        named = instance.names and all(map(instance.has, cells))
        if not named and (not instance.names or all(map(is_number, cells))):
            return _by_number(column.numbers(), instance)
        return _by_name(cells, column, instance)


def _in_table(path: str | Path, text: str, instance: Instance) -> Column | None:
    """The column of cities, in the order of a column that numbers the visits if there is one."""

    def merit(heading: str) -> int:
        kind = "id" if fold(heading) == "id" else role(heading)
        return {"name": 3, "place": 2, "id": 1}.get(kind or "", 0)

    if not re.search(r"[^\W\d]", text[:10_000]):
        return None
    sheet = Sheet(path, text, lambda cell: merit(cell) or fold(cell) in _ORDERS)
    header = sheet.header
    if len(header.cells) < 2 or not any(map(merit, header.cells)) or header == sheet.sample[-1]:
        return None
    if any(map(is_number, header.cells)) or instance.has(", ".join(header.cells)):
        return None
    columns = sheet.columns(header, MAX_CITIES + 1, ragged=True)
    cities = max(
        columns, key=lambda c: (bool(instance.names) and instance.has(c.cells[0]), merit(c.name))
    )
    for column in columns:
        if fold(column.name) in _ORDERS:
            return cities.select(np.argsort(column.numbers(), kind="stable").tolist())
    return cities


def _in_list(path: str | Path, text: str, instance: Instance) -> Column:
    """Cities a line each, or several to a line, below any title."""
    cells: list[str] = []
    lines: list[int] = []
    for line, written in enumerate(text.split("\n"), 1):
        row = [written.strip()] if instance.has(written) else _split(written, instance)
        is_city = [is_number(cell) or instance.has(cell) for cell in row[:3] * (not cells)]
        if (all(is_city) and row != ["EOF"]) or any(map(instance.has, row[:1])):
            cells += row
            lines += [line] * len(row)
    return Column(path, "the city", cells, lines)


def _split(line: str, instance: Instance) -> list[str]:
    line = re.sub(r"\s+(?:->|\u2192)\s+", "\t", line).strip(_SEPARATORS + "[]")
    if not re.search(r"[^\W\de]", line):
        return re.findall(r'[^\s,;|"]+', line)
    delimiter = next((mark for mark in "\t;|," if mark in line), ",")
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:  # Too long a cell: only spaces separate the names.
        cells = [line]
    spaced = len(cells) == 1 and not instance.has(cells[0]) and instance.has(line.split()[0])
    return line.split() if spaced else [cell.strip() for cell in cells if cell.strip()]


def _by_number(cities: Floats, instance: Instance) -> Tour:
    if len(ends := np.flatnonzero(cities == -1)):
        if (cities[ends[0] :] != -1).any():
            raise InputError("there is more than one tour; keep the one that you mean")
        cities = cities[: ends[0]]
    if len(cities) == instance.size + 1 and cities[0] == cities[-1]:
        cities = cities[:-1]
    return instance.checked_tour(cities, first=0 if (cities == 0).any() else 1)


def _by_name(names: list[str], column: Column, instance: Instance) -> Tour:
    visits: dict[int, int] = {}
    for position, name in enumerate(names):
        try:
            city = instance.find(name)
        except InputError as error:
            raise InputError(f"{column.path}, line {column.lines[position]}: {error}") from None
        if visits.setdefault(city, position) != position and (
            visits[city] or names[position + 1 :]
        ):
            raise column.error(position, f"was visited on line {column.lines[visits[city]]}")
    if len(visits) < instance.size:
        missed = next(city for city in range(instance.size) if city not in visits)
        raise InputError(f"the route leaves out {instance.city(missed)}")
    return np.array(list(visits), np.int32)


def write_tour(path: str | Path, instance: Instance, tour: ArrayLike) -> None:
    """Write a 0-based route: as a .csv table, as .txt names, or else as a TSPLIB tour."""
    cities = instance.checked_tour(tour)
    length, suffix = instance.cost(cities), Path(path).suffix.lower()
    stops = cities if instance.open else np.append(cities, cities[0])
    if suffix == ".csv":
        _write_stops(path, instance, stops)
        return
    if suffix == ".txt":
        lines = list(map(instance.city, stops.tolist()))
    else:
        lines = [
            f"NAME : {' '.join(instance.name.split())}.tour",
            f"COMMENT : Length = {length:.15g}" + ", as an open path" * instance.open,
            "TYPE : TOUR",
            f"DIMENSION : {instance.size}",
            "TOUR_SECTION",
            *map(str, (cities + 1).tolist()),
            "-1",
            "EOF",
        ]
    with replace_atomically(path) as temporary:
        temporary.write_text("\n".join([*lines, ""]), encoding="utf-8", errors="replace")


def _write_stops(path: str | Path, instance: Instance, stops: Tour) -> None:
    legs, order = [0.0, *instance.between(stops[:-1], stops[1:]).tolist()], stops.tolist()
    columns: dict[str, Iterable[object]] = {
        "order": range(1, len(order) + 1),
        "name": map(instance.city, order),
        "leg": legs,
        "total": itertools.accumulate(legs),
    }
    for heading, cells in (instance.details or {}).items():
        taken = fold(heading) in (*columns, *_ORDERS) or role(heading) == "name"
        columns[f"your {heading}" if taken else heading] = map(cells.__getitem__, order)
        if "\ufffd" in "".join(cell for cell in cells if isinstance(cell, str)):
            logging.getLogger("mpiaco").warning(
                "%s lacks some letters of %s: save the stops as CSV UTF-8.", path, heading
            )
    write_table(path, columns, zip(*columns.values(), strict=True), for_spreadsheets=True)
