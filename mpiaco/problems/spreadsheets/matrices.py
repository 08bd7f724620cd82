"""A distance matrix, or a triangle of one, with labels above it, beside it, both or neither."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.problems.instance import MAX_MAGNITUDE, MAX_MATRIX_CITIES, Instance, check_size
from mpiaco.tables import Column, Row, Sheet, is_number, quoted, telling, tidy

_BLANKS = ("", "-", "--", "\u2013", "\u2014", "x", "X", "NA", "N/A", "n/a", "#N/A", "NULL", "null")
_AS_NAN = dict.fromkeys(_BLANKS, "nan")
_CORNER = re.compile(r"[^\d#]+|Unnamed: 0")


def is_word(cell: str) -> bool:
    return cell not in _AS_NAN and not is_number(cell)


def is_nothing(cell: str) -> bool:
    """Whether it is blank, or zero."""
    return cell in _AS_NAN or bool(re.fullmatch(r"(?i)-?[0.,]+(e[-+]?\d+)?", cell))


def counts_up(cells: list[str]) -> bool:
    return any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def is_labelled(rows: list[Row]) -> bool:
    """Whether the first row names the columns, and the first column repeats those names."""
    top, side = rows[0].cells, [row.cells[0] for row in rows[1:]]
    above = set(map(_key, top[1:] if len(top) > len(side) else top))
    known = sum(_key(cell) in above for cell in side)
    return not is_number(top[0]) and all(side) and 0 < 0.6 * len(side) <= known


def labels_first(rows: list[Row]) -> Callable[[Row], Row]:
    """What puts a labelled matrix's column of labels first, and drops its columns of notes."""
    texts = set()
    for i in range(max(len(row.cells) for row in rows)):
        cells = (cell for row in rows[1:] for cell in row.cells[i : i + 1] if cell not in _AS_NAN)
        if (first := next(cells, None)) and is_word(first) and all(map(is_word, cells)):
            texts.add(i)
    for labels in sorted(texts)[:5] if texts != {0} else ():

        def arrange(row: Row, labels: int = labels) -> Row:
            rest = [cell for i, cell in enumerate(row.cells) if i not in texts]
            return row._replace(cells=["".join(row.cells[labels : labels + 1]), *rest])

        if is_labelled(list(map(arrange, rows))):
            return arrange
    return lambda row: row


def read_matrix(sheet: Sheet, rows: list[Row], name: str) -> Instance:
    """`rows` are the first ones below any title."""
    arrange = labels_first(rows)
    rows = list(map(arrange, rows))
    has_top, has_side = _find_labels(sheet, rows)
    body = rows[has_top:]
    if not body:
        raise InputError(f"{sheet.path} has no rows below its header")
    kin = telling(itertools.chain.from_iterable(row.cells[has_side:100] for row in body))
    kind = Column(sheet.path, "the distance", (), (), sheet.decimal_marks(kin), kin)
    values: list[Floats] = []
    lines: list[int] = []
    labels: list[str] = []
    for row in map(arrange, sheet.rows(body[0].line)):
        check_size(max(len(row.cells) - has_side, len(lines) + 1), MAX_MATRIX_CITIES)
        cells = row.cells[has_side:]
        distances = replace(kind, cells=cells, lines=[row.line] * len(cells))
        values.append(distances.numbers(finite=False, spellings=_AS_NAN))
        lines.append(row.line)
        labels.append(row.cells[0])
    side = Column(sheet.path, "the label", labels, lines).texts() if has_side else None
    top = None
    if has_top:
        cells = rows[0].cells
        has_corner = has_side and (
            not cells[0] or len(cells) > len(lines) or cells[0] not in labels
        )
        top = Column(sheet.path, "the label", cells, [rows[0].line] * len(cells)).texts()
        top = top[has_corner:]
    if top and side and top != side and len(top) > 1:
        # As in a road atlas, a triangle may leave out its empty row and its empty column.
        if top[1:] == side[:-1] and all(len(row) <= i + 1 for i, row in enumerate(values)):
            top = side = [top[0], *side]
            values, lines = [np.empty(0), *values], [lines[0], *lines]
        elif top[:-1] == side[1:] and all(np.isnan(row[:i]).all() for i, row in enumerate(values)):
            top = side = [*side, top[-1]]
            values, lines = [*(np.append(np.nan, row) for row in values), np.empty(0)], [*lines, 0]
    matrix = _square(sheet, values, lines, None if top is None else len(top))
    if side and len(side) < len(matrix):
        raise InputError(f"the matrix has {len(side)} labels beside it, but {len(matrix)} cities")
    if top and side:
        matrix = _in_order(sheet, matrix, top, side, lines)
    if len(lines) < len(matrix):  # A triangle's empty row has no line.
        lines = [lines[0], *lines] if np.isnan(matrix[0]).all() else [*lines, lines[-1]]
    _fill_blanks(sheet, matrix, lines, side or top)
    instance = Instance.from_matrix(matrix, name)
    names = side if side and not (top and counts_up(side)) else top or side
    return instance.with_names(names) if names else instance


def _key(label: str) -> str:
    return tidy(label).casefold()


def _find_labels(sheet: Sheet, rows: list[Row]) -> tuple[bool, bool]:
    """Whether there are labels above the columns, and beside the rows."""
    top, side = rows[0].cells, [row.cells[0] for row in rows]
    width = max(len(row.cells) for row in rows)

    def mostly_words(cells: list[str]) -> bool:
        return 2 * sum(map(is_word, cells[:100])) >= max(len(cells[:100]), 1)

    def blank_diagonal(down: int, right: int) -> bool:
        diagonal = ("".join(row.cells[i : i + 1]) for i, row in enumerate(rows[down:], right))
        return all(map(is_nothing, diagonal))

    if is_labelled(rows):
        inside = ["".join(row.cells[i : i + 1]) for i, row in enumerate(rows[1:], 1)]
        if any(map(is_word, top[1:])) or (is_word(top[0]) and _CORNER.fullmatch(top[0])):
            return True, True
        ids = [int(cell) if cell.isdecimal() else -1 for cell in top[1:]]
        rising = min(ids) >= 0 and ids == sorted(set(ids))
        if all(cell == top[0] for cell in inside):
            if not (counts_up(top[1:]) and len(top) > 3):
                return False, False
            if top[:2] == ["", "0"]:  # A data frame's own labels.
                return True, True
        elif rising and ids[-1] < 10**6 and not top[0]:
            return True, True
        raise sheet.error(
            rows[0], "these may be labels or distances; begin the row with the word id, or with 0"
        )
    has_top, has_side = mostly_words(top[1:]), mostly_words(side[1:])
    if not blank_diagonal(has_top, has_side):
        for down, right in (True, has_side), (has_top, True), (True, True):
            numbered_top = has_top or not down or counts_up(top[len(top) == width and right :])
            numbered_side = has_side or not right or counts_up(side[down:])
            if numbered_top and numbered_side and len(rows) > 2 and blank_diagonal(down, right):
                return down, right
    return has_top, has_side or (len(rows) == 1 and is_word(top[0]))


def _square(sheet: Sheet, rows: list[Floats], lines: list[int], labels: int | None) -> Floats:
    """The rows in their places. Those of a triangle may be packed to the left."""
    n, widths = len(rows), [len(row) for row in rows]
    first_row, starts = 0, [0] * n
    rising, falling = list(range(1, n + 1)), list(range(n, 0, -1))
    if n > 1 and labels is None and widths == rising and _are_distances(row[-1] for row in rows):
        n, first_row = n + 1, 1
    elif n > 1 and widths == falling and _are_distances(row[-1] for row in rows[:-1]):
        bare = labels != n and _are_distances(row[0] for row in rows)
        n, starts = n + bare, list(range(bare, n + bare))
    elif widths == [n + 1] * n and all(np.isnan(row[: i + 1]).all() for i, row in enumerate(rows)):
        n += 1
    elif n > 2 and widths == [width - 1 for width in falling]:
        starts = rising
    elif (usual := labels or Counter(widths).most_common(1)[0][0]) > n or max(widths) > n:
        if usual == n:
            line, width = next(pair for pair in zip(lines, widths, strict=True) if pair[1] > n)
            raise InputError(
                f"{sheet.path}, line {line}: {width} distances in a matrix of {n} rows"
            )
        raise InputError(f"the matrix is {n}x{labels or max(widths)}, not square")
    elif (
        labels not in (None, n) or max(widths) < n - 1 or (min(widths) == n - 1 == max(widths) > 0)
    ):
        raise InputError(f"the matrix is {n}x{labels or max(widths)}, not square")
    if labels not in (None, n):
        raise InputError(f"the matrix has {labels} labels above it, but {n} cities")
    matrix = np.full((n, n), np.nan)
    for i, (row, start) in enumerate(zip(rows, starts, strict=True), first_row):
        matrix[i, start : start + len(row)] = row
    return matrix


def _are_distances(values: Iterable[float]) -> bool:
    """Whether these cannot be a diagonal, which holds nothing, or the same filler throughout."""
    found = np.fromiter(values, float)
    found = found[~np.isnan(found)]
    return bool(len(found) and ((found > 0) & (found < np.inf)).any())


def _in_order(
    sheet: Sheet, matrix: Floats, top: list[str], side: list[str], lines: list[int]
) -> Floats:
    """The matrix with its columns in the order of its rows."""
    above, beside = (
        (top, side) if set(top) == set(side) else ([*map(_key, top)], [*map(_key, side)])
    )
    column_of = {label: column for column, label in enumerate(above)}
    if above == beside or (not column_of.keys() & beside and not _are_distances(matrix.diagonal())):
        return matrix
    order = []
    for label, written, line in zip(beside, side, lines, strict=True):
        if label not in column_of:
            raise InputError(
                f"{sheet.path}, line {line}: the row {quoted(written)} has no column of its own"
            )
        order.append(column_of.pop(label))
    return matrix[:, order]


def _fill_blanks(sheet: Sheet, matrix: Floats, lines: list[int], names: list[str] | None) -> None:
    """Mirror a triangle, and take a pair that is blank both ways to have no edge."""

    def refuse(faulty: np.ndarray, problem: str) -> None:
        if faulty.any():
            i, j = divmod(int(faulty.argmax()), len(matrix))
            where = f"from {names[i]} to {names[j]}" if names else f"in column {j + 1}"
            value = "blank" if np.isnan(matrix[i, j]) else f"{matrix[i, j]:g}"
            raise InputError(
                f"{sheet.path}, line {lines[i]}: the distance {where} is {value}; {problem}"
            )

    log, below = logging.getLogger("mpiaco"), np.tri(len(matrix), k=-1, dtype=bool)
    np.fill_diagonal(matrix, 0.0)
    wrong = (matrix < 0) | ((matrix > MAX_MAGNITUDE) & (matrix < np.inf))
    refuse(wrong, f"it must be from 0 to {MAX_MAGNITUDE:g}, or inf for no edge")
    blank = np.isnan(matrix)
    for half in below, below.T:
        zeros = len(matrix) > 2 and not matrix.any(where=half) and matrix.any()
        if zeros:
            log.warning("%s: half of the matrix is zeros, so it is read as a triangle.", sheet.path)
        if zeros or blank.all(where=half):
            matrix[half] = matrix.T[half]
            blank = np.isnan(matrix)
            break
    if blank.any():
        refuse(blank & ~blank.T, "give it, or write inf if there is no edge")
        log.warning("%s: pairs with no distance (%d) have no edge.", sheet.path, blank.sum() // 2)
        matrix[blank] = np.inf
