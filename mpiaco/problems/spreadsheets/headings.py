"""What a column is for, by the many names that people give it."""

import functools
import re
from collections.abc import Iterable

from mpiaco.tables import Column, Row, Sheet, fold, quoted

_SPELLINGS = {
    "x": "x easting",
    "y": "y northing",
    "z": "z",
    "lat": "lat latitude",
    "lon": "lon lng long longitude",
    "source": "source src from origin",
    "destination": "destination dest dst to target",
    "distance": "distance dist",
    "cost": "cost weight length km miles time duration minutes",
    "pheromones": "pheromones pheromone trail trails tau",
    "name": "name names label",
    "place": "city stop place location customer client site town node",
}
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_FILLERS = re.compile(
    r"\(.*\)|\[.*\]|[#*:\u00b0]|(?<=_)(?:k?m|mi|miles|min|deg|degrees|dd|wgs84|id)$"
    r"|coord(?:inate)?s?|\bpos(?:ition)?(?=_?[xy]$)|_pos(?:ition)?$|\b(?:gps|geo|point)(?=_)"
)
_ENDS = re.compile(r"(source|from|origin|destination|to|target)_?(?:city|node|stop|name)")
_ANGLES = re.compile(r".*_(lat|latitude|lon|lng|longitude)")


@functools.lru_cache(maxsize=4096)
def role(heading: str) -> str | None:
    """The role of a heading such as "Latitude (deg)", "X_coord" or "distance km"."""
    word = _FILLERS.sub("", fold(heading[:100])).strip("_.")
    if match := _ENDS.fullmatch(word) or _ANGLES.fullmatch(word):
        word = match[1]
    return _ROLES.get(word)


def column_for(wanted: str, columns: Iterable[Column], sheet: Sheet, header: Row) -> Column | None:
    """The one column in this role, if there is any."""
    found = [column for column in columns if role(column.name) == wanted]
    if len(found) > 1:
        first, second = (quoted(column.name) for column in found[:2])
        raise sheet.error(header, f"both {first} and {second} may be the {wanted}; rename one")
    return found[0] if found else None
