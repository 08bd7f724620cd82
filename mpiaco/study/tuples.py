"""Parameter tuples and their costs as CSV, in the form that the EEE paper uses."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.runs import Parameters, Value
from mpiaco.tables import Column, fold, is_number, read_table, write_table

MAX_TUPLES = 1_000_000
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "description")
"""Columns for people to read. Any other extra column could be a misspelling, so it counts."""

Type = type | tuple[str, ...]
"""int, float, str, or the words that a parameter may be."""
Types = Mapping[str, Type]
"""The caller's parameters. They give a file's names their spelling and its values their type.
With none, as for an outside solver, names stay as they are written."""


def read_tuples(path: str | Path, types: Types | None = None) -> dict[int, Parameters]:
    """Tuples by their `index`, or numbered from 0 without one. An empty cell sets nothing."""
    types = types or {}
    table = read_table(path, known=("index", *types), max_rows=MAX_TUPLES)
    spellings = {fold(name): name for name in types or table.headings}
    skipped = {"index", *REMARKS} - {*map(fold, types)}
    columns = {spellings.get(n, n): c for n, c in table.columns.items() if n not in skipped}
    if not columns:
        raise InputError(f"{path} has no parameter columns, as in index,alpha,beta,rho,ants")
    rows: list[dict[str, Value]] = [{} for _ in range(len(table))]
    for name, column in columns.items():
        filled = [position for position, cell in enumerate(column.cells) if cell]
        values = parse_values(column.select(filled), types.get(name))
        for position, value in zip(filled, values, strict=True):
            rows[position][name] = value
    if "index" not in table:
        return dict(enumerate(rows))
    tuples: dict[int, Parameters] = {}
    for position, index in enumerate(_indices(table["index"])):
        if index in tuples:
            raise table["index"].error(position, "is used twice")
        tuples[index] = rows[position]
    return tuples


def write_tuples(path: str | Path, tuples: Mapping[int, Parameters]) -> None:
    """Write tuples so that `read_tuples` gives the same bits back."""
    names = list(dict.fromkeys(name for parameters in tuples.values() for name in parameters))
    rows = ([index, *map(parameters.get, names)] for index, parameters in tuples.items())
    write_table(path, ["index", *names], rows)


def distinct(tuples: Mapping[int, Parameters]) -> dict[int, Parameters]:
    """The tuples without any that repeats an earlier one."""
    first: dict[frozenset[tuple[str, Value]], int] = {}
    for index, parameters in tuples.items():
        first.setdefault(frozenset(parameters.items()), index)
    return {index: tuples[index] for index in first.values()}


def read_costs(path: str | Path) -> dict[int, NDArray[np.float64]]:
    """Each index's costs in the order of their rows, from the columns `index` and `cost`."""
    table = read_table(path, required=("index", "cost"))
    indices, costs = np.array(_indices(table["index"])), table["cost"].numbers()
    order = np.argsort(indices, kind="stable")
    distinct, starts = np.unique(indices[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(costs[order], starts[1:]), strict=True))


def parse_values(column: Column, kind: Type | None) -> list[Value]:
    """A parameter's values. With no type given, each is what it looks like."""
    if kind is int:
        return list(column.integers())
    if kind is float:
        return column.numbers().tolist()
    values: list[Value] = list(column.texts())
    if isinstance(kind, tuple):
        spellings = {fold(word): word for word in kind} | {word: word for word in kind}
        for position, text in enumerate(map(str, values)):
            if (word := spellings.get(text, spellings.get(fold(text)))) is None:
                raise column.error(position, f"is not one of {', '.join(kind)}")
            values[position] = word
    elif kind is None:
        numeric = [position for position, cell in enumerate(column.cells) if is_number(cell)]
        numbers = column.select(numeric).numbers().tolist()
        for position, number in zip(numeric, numbers, strict=True):
            cell = column.cells[position]
            values[position] = int(cell) if re.fullmatch(r"[+-]?\d{1,20}", cell) else number
    return values


def _indices(column: Column) -> list[int]:
    indices = column.integers()
    if (least := min(indices)) < 0:
        raise column.error(indices.index(least), "is negative")
    return indices
