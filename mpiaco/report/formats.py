"""File formats, and numbers as people read them. Importing this costs nothing."""

import math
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
        return "{} [{}, {}]".format(*(number(each, 3) for each in value))
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "—"
    if isinstance(value, float) and math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if isinstance(value, int | float) and 10_000 <= abs(value) < 1e12:
        return f"{float(words.number(value, digits)):,.15g}"
    if isinstance(value, float) and abs(value) >= 1e12:
        return f"{value:.{digits}g}"
    return words.number(value, digits)
