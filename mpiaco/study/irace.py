"""irace's files: parameters.txt, forbidden.txt, and a default configuration."""

import contextlib
import decimal
import itertools
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mpiaco.errors import InputError
from mpiaco.files import read_text
from mpiaco.runs import Value
from mpiaco.study.dimensions import Choice, Dimension, Range
from mpiaco.study.expressions import as_number, parse
from mpiaco.study.space import MAX_DIMENSIONS, Space
from mpiaco.tables import quoted

_QUOTED = r""""[^"]*"|'[^']*'"""
_CODE = re.compile(rf"(?:{_QUOTED}|[^#])*+")
_ROW = re.compile(
    rf"""(?P<name>[\w.-]+)\s*(?P<switch>{_QUOTED})\s*(?P<type>[a-zA-Z]+(?:\s*,\s*[a-zA-Z]+)?)\s*"""
    rf"""\((?P<domain>(?:{_QUOTED}|[^)])*+)\)\s*(?:\|(?P<condition>.*))?"""
)
_ITEM = re.compile(rf"\s*(?:({_QUOTED})\s*(?=,|$)|([^,]*))(?:,|$)")
_TYPES = ("r", "i", "c", "o", "r,log", "i,log")
_DIGITS = 4
_PROBES = 4096
"""The points at which a dependent bound is computed, to find how far it can reach."""


def is_irace(path: str | Path) -> bool:
    """Whether any line starts as those of parameters.txt do: a name, a space, a quote."""
    return bool(re.search(r"""(?m)^[ \t]*[\w.-]+[ \t]+["'\u201c].*\(""", read_text(path)))


def read_parameters(path: str | Path) -> Space:
    """A space from lines `name "switch" type (domain) | condition`."""
    rows: list[tuple[int, re.Match[str]]] = []
    section, forbidden, digits = "", [], None
    for line, text in _lines(path):
        with _at(path, line):
            if text in ("[forbidden]", "[global]"):
                section = text
            elif section == "[forbidden]":
                parse(text)
                forbidden.append(text)
            elif section:
                if not (match := re.fullmatch(r"digits\s*=\s*(1[0-5]|\d)", text)):
                    raise InputError(f"expected digits = 0 to 15, not {quoted(text)}")
                digits = int(match[1])
            elif not (match := _ROW.fullmatch(text)):
                raise InputError(
                    f'expected name "switch" type (domain) | condition, not {quoted(text)}'
                )
            elif len(rows) == MAX_DIMENSIONS:
                raise InputError(f"a space has at most {MAX_DIMENSIONS:,} parameters")
            else:
                rows.append((line, match))
    dimensions = []
    for line, row in rows:
        with _at(path, line):
            dimensions.append(_dimension(row, digits))
    with _at(path):
        return _narrowed(Space(tuple(dimensions), tuple(forbidden)))


def with_forbidden(space: Space, path: str | Path) -> Space:
    """The space without the combinations in a file, which has one condition a line."""
    for line, text in _lines(path):
        with _at(path, line):
            space = replace(space, forbidden=(*space.forbidden, text))
    return space


def read_configuration(path: str | Path) -> dict[str, Value]:
    """The one row below a row of names. NA sets nothing."""
    rows = [[_unquoted(w) for w in re.findall(rf"{_QUOTED}|\S+", text)] for _, text in _lines(path)]
    if len(rows) != 2 or len(rows[1]) - len(rows[0]) not in (0, 1):  # R may number the row
        raise InputError(f"{path}: expected a line of names, then one line with a value for each")
    pairs = zip(rows[0], rows[1][-len(rows[0]) :], strict=True)
    return {name: text for name, text in pairs if text not in ("NA", "<NA>")}


def _lines(path: str | Path) -> Iterator[tuple[int, str]]:
    for line, whole in enumerate(read_text(path).split("\n"), 1):
        if text := _CODE.findall(whole)[0].strip():
            if "\ufffd" in text:
                raise InputError(f"{path}, line {line}: this is not UTF-8; save the file as UTF-8")
            yield line, text


@contextlib.contextmanager
def _at(path: str | Path, line: int | None = None) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}{f', line {line}' if line else ''}: {error}") from None


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text.strip()


def _dimension(row: re.Match[str], digits: int | None) -> Dimension:
    name, kind = row["name"], "".join(row["type"].split())
    if kind not in _TYPES:
        raise InputError(f"the type of {name} is {quoted(kind)}, not one of {' '.join(_TYPES)}")
    common: dict[str, Any] = {"switch": row["switch"][1:-1]}
    if row["condition"] is not None:
        parse(row["condition"])
        common["condition"] = row["condition"].strip()
    items = [_unquoted(a or b) for a, b in _ITEM.findall(row["domain"]) if a or b.strip()]
    if kind in ("c", "o"):
        return Choice(name, tuple(items), kind == "o", **common)
    if len(items) != 2:
        raise InputError(f"{name} needs the two bounds (low, high), not {quoted(row['domain'])}")
    log, integer = kind.endswith("log"), kind.startswith("i")
    widest = (1 if integer else 1e-15) if log else -(2**52), 2**52
    ends = []
    for item, side, wide in zip(items, ("at_least", "at_most"), widest, strict=True):
        if any(parse(item).names()):
            common[side] = item
            ends.append(wide)
        elif (end := as_number(parse(item).value({}))) is None:
            raise InputError(f"the bound {quoted(item)} of {name} is not a number")
        else:
            ends.append(end)
    if not integer:
        common["digits"] = _enough_digits(items, log) if digits is None else digits
    return Range(name, ends[0], ends[1], integer, log, **common)


def _enough_digits(bounds: list[str], log: bool) -> int:
    """irace's four places, or more where the bounds themselves need them."""
    numbers = [decimal.Decimal(text) for text in bounds if as_number(text) is not None]
    places = [-int(number.normalize().as_tuple().exponent) for number in numbers]
    return max([_DIGITS, *(p + 2 for p in places if log or p > _DIGITS)])


def _narrowed(space: Space) -> Space:
    """The space with each dependent range cut down to what its bounds can reach."""
    known = dict(zip(space.names, space.dimensions, strict=True))
    for axis in space.order:
        if isinstance(each := space.dimensions[axis], Range):
            low = min(_reach(each.at_least, known)) if each.at_least else each.low
            high = max(_reach(each.at_most, known)) if each.at_most else each.high
            low, high = max(low, each.low), min(high, each.high)
            if each.integer:
                low, high = -(-low // 1), high // 1
            known[each.name] = replace(each, low=low, high=high)
    return replace(space, dimensions=tuple(known.values()))


def _reach(bound: str, dimensions: dict[str, Dimension]) -> list[float]:
    names = sorted(set(parse(bound).names()))
    if 2 ** len(names) > _PROBES:
        raise InputError(f"the bound {quoted(bound)} depends on too many parameters")
    count = min(max(int(_PROBES ** (1 / len(names))), 2), 65)
    axes = [
        each.choices if isinstance(each, Choice) else each.levels(int(min(count, each.count)))
        for each in map(dimensions.__getitem__, names)
    ]
    points = (dict(zip(names, point, strict=True)) for point in itertools.product(*axes))
    values = [as_number(parse(bound).value(point)) for point in points]
    if not (numbers := [value for value in values if value is not None]):
        raise InputError(f"the bound {quoted(bound)} is never a number")
    return numbers
