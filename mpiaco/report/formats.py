"""File formats, and numbers as people read them. Importing this costs nothing."""

import math
from pathlib import Path

from mpiaco.errors import InputError

FIGURE_FORMATS = ("png", "pdf", "svg")


def figure_format(path: str | Path) -> str:
    """The format that a figure's file name asks for."""
    suffix = Path(path).suffix.lower().lstrip(".")
    if suffix not in FIGURE_FORMATS:
        raise InputError(f"cannot draw to {path}: its name must end in .png, .pdf or .svg")
    return suffix


def number(value: object, digits: int = 4) -> str:
    """A float to `digits` figures, or to its last whole digit if that is more. Others as text."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "—"
    if not isinstance(value, float):
        return str(value)
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e16 else f"{value:.{digits}g}"
