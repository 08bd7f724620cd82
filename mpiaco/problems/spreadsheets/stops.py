"""A table with a row for each stop, and its coordinates among any other columns."""

import logging
import math
import re
from dataclasses import replace

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.problems.instance import MAX_CITIES, Instance
from mpiaco.problems.spreadsheets.headings import column_for, role
from mpiaco.tables import Column, Row, Sheet, fold, is_number

_PART = r"(\d+(?:[.,]\d+)?)\s*"
_ANGLE = re.compile(
    rf"([-+NSEW]?)\s*{_PART}(?:[\u00b0\u00ba]\s*(?:{_PART}['\u2032\u2019]\s*"
    rf"(?:{_PART}(?:[\"\u2033\u201d]|'')\s*)?)?)?([NSEW]?)"
)
_NO_NAMES = re.compile(r"note|comment|remark|descr")


def read_stops(sheet: Sheet, header: Row, name: str, guessed: bool = False) -> Instance:
    """The header has lat and lon, or x and y. It is `guessed` if the file does not say so."""
    columns = sheet.columns(header, MAX_CITIES, ragged=True)
    found = {axis: column_for(axis, columns, sheet, header) for axis in ("lat", "lon", "x", "y")}
    labels = _name_column(columns)
    if (lat := found["lat"]) and (lon := found["lon"]):
        axes = {lat.name: _degrees(lat, "NS", 90), lon.name: _degrees(lon, "EW", 360)}
        points = np.column_stack(list(axes.values()))
        instance = Instance.from_degrees(points, name)
        if len(nowhere := np.flatnonzero(~points.any(axis=1))) and not _near_equator(points):
            raise lat.error(nowhere[0], "with a longitude of 0 is at sea; was this stop not found?")
    else:
        x, y = found["x"], found["y"]
        assert x and y
        axes = {x.name: x.numbers(), y.name: y.numbers()}
        points = np.column_stack(list(axes.values()))
        instance = Instance.from_coordinates(points, name)
        if (z := column_for("z", columns, sheet, header)) and len(set(z.cells)) > 1:
            raise sheet.error(header, "distances are in the plane: remove z, or give a matrix")
        if _look_like_degrees(points):
            advice = "the coordinates look like degrees; if they are, name the columns lat and lon"
            if guessed:
                raise sheet.error(sheet.sample[0], f"{advice}, and if not, x and y")
            logging.getLogger("mpiaco").warning("%s: %s.", sheet.path, advice)
    _refuse_totals(columns, points)
    details = {
        heading: axes[column.name].tolist() if column.name in axes else column.texts(strict=False)
        for heading, column in zip(_distinct_headings(columns), columns, strict=True)
        if column is not labels and any(column.cells)
    }
    instance = replace(instance, details=details)
    return instance.with_names(labels.texts()) if labels else instance


def _name_column(columns: list[Column]) -> Column | None:
    def merit(column: Column) -> int:
        heading, cells = fold(column.name), column.cells[:100]
        if role(heading) in ("x", "y", "z", "lat", "lon") or not any(column.cells):
            return 0
        worded = not all(map(is_number, filter(None, cells)))
        distinct = 2 * len(set(cells)) > len(cells)
        if role(heading) == "name":
            return 6
        if worded and distinct and not _NO_NAMES.search(heading):
            return 5 if "name" in heading else 4 if role(heading) == "place" else 3
        numbering = role(heading) == "place" or re.fullmatch(r"(.*_)?(id|no|nr|number)\.?", heading)
        return 2 if numbering and distinct else 0

    best = max(columns, key=merit)
    return best if merit(best) else None


def _distinct_headings(columns: list[Column]) -> list[str]:
    names = [column.name for column in columns]
    return [
        name if name and name not in names[:i] else f"{name or 'column'} {i + 1}"
        for i, name in enumerate(names)
    ]


def _degrees(column: Column, sides: str, limit: int) -> Floats:
    """From decimal degrees, or from a form such as 13.4 E or 52°31'12"N."""
    if re.search(rf"[\u00b0\u00ba{sides}](?![-+\d]\d*$)", "\n".join(column.cells), re.MULTILINE):
        values = np.array([_angle(column, row, sides) for row in range(len(column.cells))])
    else:
        # No angle has thousands, so either mark is decimal.
        values = replace(column, decimal_marks=".,").numbers()
    if len(beyond := np.flatnonzero(np.abs(values) > limit)):
        hint = "; are latitude and longitude swapped?" * bool(np.abs(values).max() <= 180)
        raise column.error(beyond[0], f"is not between -{limit} and {limit} degrees{hint}")
    return values


def _angle(column: Column, row: int, sides: str) -> float:
    match = _ANGLE.fullmatch(column.cells[row].upper().replace("\u2212", "-"))
    if not match or (side := match[1] + match[5]) not in ("", "+", "-", *sides):
        raise column.error(row, f"is not an angle such as 52.52 or 52.52 {sides[0]}")
    degrees, minutes, seconds = (float(part.replace(",", ".")) for part in match.groups("0")[1:4])
    if max(minutes, seconds) > 60:
        raise column.error(row, "has more than 60 minutes or seconds")
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if side in ("-", sides[1]) else 1)


def _near_equator(points: Floats) -> bool:
    """Whether 0, 0 lies among the other stops, and is not where a geocoder puts its failures."""
    others = points[points.any(axis=1)]
    if len(others) < 3 or not (others % 1).any():
        return True
    return bool(np.abs(others).max(axis=1).min() <= 2 * np.ptp(others, axis=0).max())


def _look_like_degrees(points: Floats) -> bool:
    """Finely given, in one region of the globe, and well away from the origin."""
    near, far = np.abs(points).min(axis=0), np.abs(points).max(axis=0)
    spread = np.ptp(points, axis=0)
    region = far.min() <= 90 and far.max() <= 180 and 0 < spread.max() <= 25
    return bool(region and near.max() > 2 * spread.max() and (points.round(2) != points).any())


def _refuse_totals(columns: list[Column], points: Floats) -> None:
    last = next((c for c in columns if re.match(r"(?i)(grand )?total|sum\b", c.cells[-1])), None)
    sums = points[:-1].sum(axis=0)
    if last and any(
        math.isclose(*pair, rel_tol=1e-3) for pair in zip(sums, points[-1], strict=True)
    ):
        raise last.error(len(points) - 1, "is a row of totals, not a stop; remove it")
