"""File formats, and numbers as people read them. Importing this costs nothing."""

import math
from collections.abc import Sequence
from pathlib import Path

from mpiaco import words
from mpiaco.errors import InputError

FIGURE_FORMATS = ("png", "pdf", "svg")
EXPORT_FORMATS = ("csv", "ioh", "improvements")


def figure_format(path: str | Path) -> str:
    """The format that a figure's file name asks for."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FIGURE_FORMATS:
        raise InputError(f"cannot draw to {path}: its name must end in .png, .pdf or .svg")
    return suffix


def number(value: object, digits: int = 4) -> str:
    """A cell as the page shows it. A tuple is an estimate and the two ends of its interval."""
    if isinstance(value, tuple):
        return "{} [{}, {}]".format(*_interval(*value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "—"
    if isinstance(value, float) and math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if isinstance(value, int | float) and 10_000 <= abs(value) < 1e12:
        return f"{float(words.number(value, digits)):,.15g}"
    if isinstance(value, float) and abs(value) >= 1e12:
        return f"{value:.{digits}g}"
    return words.number(value, digits)


def roughly(value: float, digits: int = 3) -> str:
    """To so many figures, however large it is."""
    return number(float(f"{value:.{digits}g}"), digits)


def column(cells: Sequence[object], digits: int = 4) -> list[str]:
    """Numbers of like size get the same decimals, so that they line up and can be compared."""
    numbers = {
        place: cell
        for place, cell in enumerate(cells)
        if isinstance(cell, int | float) and not isinstance(cell, bool) and math.isfinite(cell)
    }
    sizes = [abs(each) for each in numbers.values() if each] or [1]
    least, most = min(sizes), max(sizes)
    if least < 1e-4 or most >= 1e12 or (least < 1 and most > 1000 * least):
        return [number(cell, digits - 1) for cell in cells]
    limit = max(digits - 1 - _magnitude(most), 1 - _magnitude(least), 0)
    if spread := most - least:  # Means that differ in the fifth figure must not look tied.
        limit = max(limit, min(2 - _magnitude(spread), 6 - _magnitude(most)))
    enough = (d for d in range(limit) if all(round(x, d) == round(x, limit) for x in sizes))
    form = f"z{',' * (most >= 10_000)}.{next(enough, limit)}f"
    return [format(c, form) if i in numbers else number(c) for i, c in enumerate(cells)]


def _interval(*figures: float | None) -> list[str]:
    """Three figures, or as many as it takes to tell the ends apart."""
    ends = [each for each in figures if each is not None and math.isfinite(each)]
    digits = 3
    if len(ends) == 3 and (width := max(ends) - min(ends)):
        digits = min(max(_magnitude(max(map(abs, ends))) - _magnitude(width) + 2, 3), 8)
    return [number(None) if each is None else roughly(each, digits) for each in figures]


def _magnitude(value: float) -> int:
    return math.floor(math.log10(value))
