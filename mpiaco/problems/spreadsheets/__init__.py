"""Instances in CSV: tables of stops, distance matrices and edge tables."""

import itertools
import re
from pathlib import Path

from mpiaco.problems.instance import Instance
from mpiaco.problems.spreadsheets.edges import read_edges, write_edges
from mpiaco.problems.spreadsheets.headings import role
from mpiaco.problems.spreadsheets.matrices import (
    counts_up,
    is_labelled,
    is_nothing,
    is_word,
    labels_first,
    read_matrix,
)
from mpiaco.problems.spreadsheets.stops import read_stops
from mpiaco.tables import Row, Sheet, is_number, quoted

__all__ = ["read_spreadsheet", "write_edges"]

_FILLER = re.compile(r"(?i)inf(inity)?|\u221e|nan|9{4,}([.,]0+)?")
_HEADERS = "x,y or lat,lon or source,destination,distance"


def read_spreadsheet(path: str | Path, text: str, name: str) -> Instance:
    """The header says which kind of table this is. Without one, its shape does."""
    sheet = Sheet(path, text, role)
    rows, header = _below_titles(sheet.sample), sheet.header
    lettered = len(rows[0].cells) > 2 and all(len(cell) == 1 for cell in rows[0].cells)
    labelled = len(rows) > 1 and is_labelled(list(map(labels_first(rows), rows)))
    if labelled or (lettered and _has_diagonal(rows, 1, 0)):
        return read_matrix(sheet, rows, name)
    roles = set(map(role, header.cells))
    if roles >= {"source", "destination"} and roles & {"distance", "cost"}:
        return read_edges(sheet, header, name)
    if roles >= {"lat", "lon"} or roles >= {"x", "y"}:
        return read_stops(sheet, header, name)
    if _is_matrix(rows):
        return read_matrix(sheet, rows, name)
    guess = _guess_header(rows)
    if guess is None:
        shown = quoted(",".join(rows[0].cells))
        raise sheet.error(
            rows[0], f"expected a distance matrix or a header with {_HEADERS}, not {shown}"
        )
    header = Row(rows[0].line - 1, guess, len(guess))
    if "source" in guess:
        return read_edges(sheet, header, name)
    return read_stops(sheet, header, name, guessed=True)


def _below_titles(rows: list[Row]) -> list[Row]:
    width = max(len(row.cells) for row in rows)

    def is_title(row: Row) -> bool:
        filled = [cell for cell in row.cells if cell]
        tip_of_triangle = len(row.cells) == 2 and is_nothing(row.cells[1])
        short = len(filled) < max(width - 1, 2) and not tip_of_triangle
        return short and any(map(is_word, filled))

    return list(itertools.dropwhile(is_title, rows)) or rows


def _is_matrix(rows: list[Row]) -> bool:
    """Whether rows under no known header are meant as a matrix, even if they are not square."""
    widths = [len(row.cells) for row in rows]
    if len(rows) > 1 and all(any(map(is_word, row.cells[1:10])) for row in rows[1:]):
        return False
    if max(widths) > 4 and len(rows) <= 2 * max(widths):
        return True
    if len(rows) > max(widths) + 1:
        return False
    if len(set(widths)) > 1 and any(map(is_number, rows[-1].cells + rows[0].cells)):
        return True
    if any(_has_diagonal(rows, down, right) for down in (0, 1) for right in (0, 1)):
        return True
    return max(widths) == 4 and is_number(rows[0].cells[-1]) and _guess_header(rows) is None


def _has_diagonal(rows: list[Row], down: int, right: int) -> bool:
    """Whether the cells past any labels are a square, with 0, inf or 9999 all down its diagonal."""
    diagonal = ["".join(row.cells[i : i + 1]) for i, row in enumerate(rows[down:], right)]
    labels = rows[0].cells[right:] * down + [row.cells[0] for row in rows[down:]] * right
    if labels and len(diagonal) < 3 and not any(map(is_word, labels)):
        return False
    square = len(diagonal) + right == max(len(row.cells) for row in rows)
    return (
        square
        and bool(diagonal)
        and all(is_nothing(cell) or _FILLER.fullmatch(cell) for cell in diagonal)
    )


def _guess_header(rows: list[Row]) -> list[str] | None:
    """The header that was left out, where only one is likely."""
    first = rows[0].cells
    if len(first) < 2 or not is_number(first[-1]):
        return None
    left, middle = ([row.cells[:2][i] for row in rows] for i in (0, -1))
    if len(first) == 2:
        return ["x", "y"] if is_number(first[0]) else None
    if len(first) in (3, 4) and is_word(first[1]) and is_number(first[2]):
        edges = ["source", "destination", "distance", "pheromones"][: len(first)]
        return edges if len(first) == 3 or set(left) & set(middle) else None
    numbered = counts_up(left) and not set(middle) <= set(left)
    return ["name", "x", "y"] if len(first) == 3 and (numbered or any(map(is_word, left))) else None
