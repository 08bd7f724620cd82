"""A parameter space from whatever its user gives."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mpiaco.errors import InputError
from mpiaco.runs import Value
from mpiaco.study.dimensions import Choice, Dimension, Range
from mpiaco.study.expressions import parse
from mpiaco.study.irace import is_irace, read_parameters
from mpiaco.study.space import MAX_DIMENSIONS, Space
from mpiaco.study.tuples import REMARKS, Type, Types, parse_values
from mpiaco.tables import Column, Table, fold, quoted, read_table

SpaceSource = str | Path | Mapping[str, Any] | Space

_COLUMNS = ("name", "low", "high", "type", "scale", "choices", "condition")
_NUMBERS: dict[str, type] = {"real": float, "float": float, "integer": int, "int": int}
_TYPES = _NUMBERS | {"categorical": str, "ordinal": str}
_SCALES = {"": False, "linear": False, "log": True}


def load_space(source: SpaceSource, types: Types | None = None) -> Space:
    """The space in a CSV file, in irace's parameters.txt, or in a mapping of bounds."""
    if isinstance(source, str | Path):
        return read_parameters(source) if is_irace(source) else read_space(source, types)
    if not isinstance(source, Mapping | Space):
        raise InputError(f"a space is a file or a mapping of names to bounds, not {source!r}")
    return source if isinstance(source, Space) else Space.from_bounds(source, types)


def read_space(path: str | Path, types: Types | None = None) -> Space:
    """Read a CSV file with the columns name, low, high, and any of the other `_COLUMNS`.

    A range is real unless its type column or `types` makes it integer.
    """
    types = types or {}
    table = read_table(path, ("name",), _COLUMNS, max_rows=MAX_DIMENSIONS, ragged=True)
    for column in table.columns:
        if column not in (*_COLUMNS, *REMARKS):
            raise InputError(
                f"{path}: unknown column {quoted(column)}; a space has {', '.join(_COLUMNS)}"
            )
    spellings = {fold(name): name for name in types}
    dimensions: dict[str, Dimension] = {}
    for position, text in enumerate(table["name"].texts()):
        name = spellings.get(fold(text), fold(text)) if types else text
        if not name or name in dimensions:
            raise table["name"].error(position, "is listed twice")
        row = _row(table, position)
        dimensions[name] = _from_row(name, row, types.get(name))
    return Space(tuple(dimensions.values()))


def _row(table: Table, position: int) -> dict[str, Column]:
    """One row's cells, with an empty one for each column that the file lacks."""
    blank = replace(table["name"].select([position]), cells=[""])
    return {
        name: table[name].select([position]) if name in table else replace(blank, name=name)
        for name in _COLUMNS
    }


def _from_row(name: str, row: dict[str, Column], kind: Type | None) -> Dimension:
    stated, scale, choices = fold(row["type"].cells[0]), fold(row["scale"].cells[0]), row["choices"]
    if stated and stated not in _TYPES:
        raise row["type"].error(0, "is not real, integer, categorical or ordinal")
    if scale not in _SCALES:
        raise row["scale"].error(0, "is not linear or log")
    arguments: tuple[Any, ...]
    if choices.cells[0] or _TYPES.get(stated) is str:
        if row["low"].cells[0] or row["high"].cells[0]:
            raise row["name"].error(0, "is categorical, so it takes choices and no low or high")
        make: Any = Choice
        arguments = (_choices(choices, kind or _NUMBERS.get(stated)), stated == "ordinal")
    else:
        if kind is str or isinstance(kind, tuple):
            raise row["name"].error(0, "is a word, so it takes choices and no low or high")
        if kind is int and _TYPES.get(stated) is float:
            raise row["name"].error(0, "is a whole number, so its type cannot be real")
        low, high = (row[end].numbers().item() for end in ("low", "high"))
        make, arguments = Range, (low, high, _TYPES.get(stated, kind) is int, _SCALES[scale])
    try:
        if condition := row["condition"].texts()[0]:
            parse(condition)
        return make(name, *arguments, condition=condition or None)
    except InputError as error:
        raise InputError(f"{choices.path}, line {choices.lines[0]}: {error}") from None


def _choices(cell: Column, kind: Type | None) -> tuple[Value, ...]:
    """Split at spaces, bars, semicolons and commas, but not at a comma between two digits."""
    words = [w for w in re.split(r"[\s|;]|(?<!\d),|,(?!\d)", cell.texts()[0]) if w]
    if len(words) == 1 and re.fullmatch(r"[\d.,]+,[\d.]+", words[0]):
        raise cell.error(0, "may be one number or several; separate choices with spaces")
    return tuple(parse_values(replace(cell, cells=words, lines=[*cell.lines] * len(words)), kind))
