"""Conditions and bounds, in the part of R's syntax that irace's files use.

They are parsed into a tree and interpreted: no text is ever run as code. An inactive parameter is
R's NA, here None, which makes the result unknown unless the rest decides it.
"""

import functools
import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from mpiaco.errors import InputError
from mpiaco.runs import Parameters
from mpiaco.tables import quoted

_MOST_TOKENS = 10_000
_DEEPEST = 100
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>{_NUMBER})L?|(?P<text>"[^"]*"|'[^']*')|(?P<name>[\w.]+|`[^`]+`)"""
    r"|(?P<symbol>%in%|%%|%/%|[=!<>]=|&&|\|\||\S))"
)
_CONSTANTS = {"TRUE": True, "FALSE": False, "NA": None}


def as_number(value: object) -> float | None:
    """The number that a value is or spells."""
    if isinstance(value, str):
        return float(value) if re.fullmatch(rf"[+-]?{_NUMBER}", value) else None
    return float(value) if isinstance(value, int | float) else None


def _compare(test: Callable[[Any, Any], bool], left: Any, right: Any) -> bool | None:
    if left is None or right is None:
        return None
    if None not in (numbers := (as_number(left), as_number(right))):
        return test(*numbers)
    return test(*(str(x).upper() if isinstance(x, bool) else str(x) for x in (left, right)))


def _numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        numbers = [as_number(value) for value in values]
        try:
            return None if None in numbers else function(*numbers)
        except (ArithmeticError, ValueError):
            return None

    return apply


def _truth(value: Any) -> bool | None:
    return None if (number := as_number(value)) is None else bool(number)


def _logic(decisive: bool, *values: Any) -> bool | None:
    truths = list(map(_truth, values))
    return decisive if decisive in truths else None if None in truths else not decisive


def _among(value: Any, members: Any) -> bool:
    if isinstance(members, slice):
        number = as_number(value)
        inside = number is not None and members.start <= number <= members.stop
        return inside and (number - members.start) % 1 == 0
    if isinstance(members, tuple):
        return any(_among(value, member) for member in members)
    return members is None if value is None else bool(_compare(operator.eq, value, members))


_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_INFIX: dict[str, tuple[int, Callable[..., Any]]] = {  # R's precedence, loosest first
    **dict.fromkeys(("|", "||"), (1, functools.partial(_logic, True))),
    **dict.fromkeys(("&", "&&"), (2, functools.partial(_logic, False))),
    **{s: (4, functools.partial(_compare, getattr(operator, n))) for s, n in _COMPARISONS.items()},
    "+": (5, _numeric(operator.add)),
    "-": (5, _numeric(operator.sub)),
    "*": (6, _numeric(operator.mul)),
    "/": (6, _numeric(operator.truediv)),
    "%in%": (7, _among),
    "%%": (7, _numeric(operator.mod)),
    "%/%": (7, _numeric(operator.floordiv)),
    ":": (8, _numeric(lambda *ends: slice(min(ends), max(ends)))),
    "^": (10, _numeric(math.pow)),
}
_PREFIX = {"!": (3, _numeric(operator.not_)), "-": (9, _numeric(operator.neg))}
_FUNCTIONS: dict[str, tuple[Any, int]] = {  # with the most arguments
    "c": (lambda *members: members, _MOST_TOKENS),
    "min": (_numeric(lambda *numbers: min(numbers)), _MOST_TOKENS),
    "max": (_numeric(lambda *numbers: max(numbers)), _MOST_TOKENS),
    "round": (_numeric(lambda number, digits=0: round(number, int(digits))), 2),
    "floor": (_numeric(math.floor), 1),
    "ceiling": (_numeric(math.ceil), 1),
    "trunc": (_numeric(math.trunc), 1),
    "abs": (_numeric(abs), 1),
    "sqrt": (_numeric(math.sqrt), 1),
    "as.integer": (_numeric(math.trunc), 1),
    "as.numeric": (as_number, 1),
    "is.na": (lambda value: value is None, 1),
}


class Expression(NamedTuple):
    """A node of the tree: a function of its operands, a parameter, or a constant."""

    function: Callable[..., Any] | None = None
    operands: tuple["Expression", ...] = ()
    name: str | None = None
    constant: Any = None

    def value(self, parameters: Parameters) -> Any:
        if self.function:
            return self.function(*[operand.value(parameters) for operand in self.operands])
        return parameters.get(self.name) if self.name else self.constant

    def holds(self, parameters: Parameters) -> bool:
        """Whether it is known to be true."""
        return bool(_truth(self.value(parameters)))

    def names(self) -> Iterator[str]:
        if self.name:
            yield self.name
        for operand in self.operands:
            yield from operand.names()


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    parser = _Parser(text)
    tree = parser.expression(0, 0)
    parser.expect("")
    return tree


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        found = [(str(m.lastgroup), m[str(m.lastgroup)]) for m in _TOKEN.finditer(text.rstrip())]
        self._tokens = [("end", ""), *reversed(found)]
        if len(found) > _MOST_TOKENS:
            raise self._error(f"it has more than {_MOST_TOKENS:,} parts")

    def expression(self, tighter_than: int, depth: int) -> Expression:
        tree = self._operand(depth)
        while (symbol := self._tokens[-1][1]) in _INFIX and _INFIX[symbol][0] > tighter_than:
            self._tokens.pop()
            (level, function), depth = _INFIX[symbol], depth + 1
            tree = Expression(function, (tree, self.expression(level - (symbol == "^"), depth)))
        return tree

    def expect(self, symbol: str) -> None:
        if (found := self._tokens.pop()[1]) != symbol:
            raise self._unexpected(found)

    def _operand(self, depth: int) -> Expression:
        if depth > _DEEPEST:
            raise self._error(f"it is nested more than {_DEEPEST} deep")
        kind, token = self._tokens.pop()
        if kind in ("number", "text"):
            return Expression(constant=float(token) if kind == "number" else token[1:-1])
        if token in _PREFIX:
            level, function = _PREFIX[token]
            return Expression(function, (self.expression(level, depth + 1),))
        if token == "(":
            tree = self.expression(0, depth + 1)
            self.expect(")")
            return tree
        if kind != "name":
            raise self._unexpected(token)
        if self._tokens[-1][1] == "(":
            return self._call(token, depth)
        if token in _CONSTANTS:
            return Expression(constant=_CONSTANTS[token])
        return Expression(name=token.strip("`"))

    def _call(self, name: str, depth: int) -> Expression:
        if name not in _FUNCTIONS:
            raise self._error(f"{quoted(name)} is not one of the functions {', '.join(_FUNCTIONS)}")
        function, most = _FUNCTIONS[name]
        operands: list[Expression] = []
        while not operands or (self._tokens[-1][1] == "," and len(operands) < most):
            self._tokens.pop()
            operands.append(self.expression(0, depth + 1))
        self.expect(")")
        return Expression(function, tuple(operands))

    def _unexpected(self, token: str) -> InputError:
        return self._error(f"{quoted(token)} is out of place" if token else "it ends too soon")

    def _error(self, reason: str) -> InputError:
        return InputError(f"cannot read the expression {quoted(self._text)}: {reason}")
