"""The dimensions of a parameter space: ranges and choices."""

import decimal
import functools
import math
import numbers
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.runs import Parameters, Value
from mpiaco.study.expressions import as_number, parse

_MAX_INTEGER = 2**52


@dataclass(frozen=True)
class _Named:
    name: str
    _: KW_ONLY
    condition: str | None = None
    """When the parameter is active, such as `algorithm %in% c("acs", "mmas")`."""
    switch: str | None = None
    """What precedes its value on an outside program's command line."""

    def needs(self) -> Iterator[str]:
        """The parameters that must be chosen first."""
        return parse(self.condition or "TRUE").names()


@dataclass(frozen=True)
class Range(_Named):
    """A real or integer dimension. Equal ends fix the parameter."""

    low: float
    high: float
    integer: bool = False
    log: bool = False
    _: KW_ONLY
    at_least: str | None = None
    at_most: str | None = None
    """Bounds that depend on other parameters. They narrow the range from low to high."""
    digits: int | None = None
    """The decimal places that a real value is rounded to."""

    def __post_init__(self) -> None:
        for end in ("low", "high"):
            value = getattr(self, end)
            if not isinstance(value, numbers.Real) or not abs(float(value)) < 1e300:
                raise InputError(f"{self.name}: {end} must be a finite number, not {value!r}")
            if self.integer and (float(value) % 1 or abs(float(value)) > _MAX_INTEGER):
                raise InputError(
                    f"{self.name}: {end} must be a whole number up to 2^52, not {value!r}"
                )
            object.__setattr__(self, end, int(float(value)) if self.integer else float(value))
        if self.low > self.high:
            raise InputError(f"{self.name}: low {self.low} is above high {self.high}")
        if self.log and self.low <= 0:
            raise InputError(f"{self.name}: a log scale needs low above 0, not {self.low}")

    @property
    def count(self) -> float:
        """How many values it has."""
        return self.high - self.low + 1 if self.integer or self.low == self.high else math.inf

    def at(self, units: NDArray[np.float64], truncate: bool = False) -> list[Value]:
        """The values at positions in [0, 1).

        Each integer has its own share of the positions. With `truncate`, an integer is a real
        between low and high, cut short as in the EEE paper, so that high itself has no share.
        """
        if not self.integer:
            return self._rounded(self._scale(units, self.high))
        reals = self._scale(units, self.high if truncate else self.high + 1)
        return np.minimum(np.floor(reals), self.high).astype(np.int64).tolist()

    def levels(self, count: int) -> list[Value]:
        """`count` different values, evenly spread from end to end. A single one is the middle."""
        units = np.arange(count) / (count - 1) if count > 1 else np.array([0.5])
        reals = np.where(units == 1.0, self.high, self._scale(units, self.high))
        if not self.integer:
            return self._rounded(reals)
        # A log scale crowds its low levels onto one integer; push them apart.
        steps = np.arange(count)
        spread = np.maximum.accumulate(np.floor(reals + 0.5) - steps) + steps
        return spread.astype(np.int64).tolist()

    def position(self, value: Value) -> float:
        """The inverse of `at`. An integer stands in the middle of its share."""
        if self.low == self.high:
            return 0.5
        points = [self.low, float(value), float(value) + self.integer, self.high + self.integer]
        if self.log:
            points = [_logarithm(max(point, self.low)) for point in points]
        low, start, end, high = points
        return min(max(((start + end) / 2 - low) / (high - low), 0.0), 1.0)

    def needs(self) -> Iterator[str]:
        yield from super().needs()
        for bound in filter(None, (self.at_least, self.at_most)):
            yield from parse(bound).names()

    def given(self, others: Parameters) -> "Range | None":
        """The range that the other parameters leave, if they leave any."""
        if not (self.at_least or self.at_most):
            return self
        low, high = (
            as_number(parse(bound).value(others)) if bound else end
            for bound, end in ((self.at_least, self.low), (self.at_most, self.high))
        )
        if low is None or high is None:
            return None
        low, high = max(low, self.low), min(high, self.high)
        if self.integer and low <= high:
            low, high = math.ceil(low), math.floor(high)
        return replace(self, low=low, high=high) if low <= high else None

    def _rounded(self, reals: NDArray[np.float64]) -> list[Value]:
        if self.digits is None:
            return reals.tolist()
        return [min(max(round(x, self.digits), self.low), self.high) for x in reals.tolist()]

    def _scale(self, units: NDArray[np.float64], top: float) -> NDArray[np.float64]:
        if not self.log:
            return np.minimum(units * (top - self.low) + self.low, top)
        # Unlike NumPy's, decimal's exp and ln give the same digits on every CPU.
        with decimal.localcontext(decimal.Context(prec=19)):
            low = decimal.Decimal(self.low)
            width = _ln(decimal.Decimal(top) / low)
            reals = [float(low * (width * decimal.Decimal(u)).exp()) for u in units.tolist()]
        return np.clip(reals, self.low, top)


@functools.lru_cache(maxsize=4096)
def _ln(number: decimal.Decimal) -> decimal.Decimal:
    return number.ln(decimal.Context(prec=19))


def _logarithm(number: float) -> float:
    return float(_ln(decimal.Decimal(number)))


@dataclass(frozen=True)
class Choice(_Named):
    """A categorical dimension or, if its order means something, an ordinal one."""

    choices: tuple[Value, ...]
    ordered: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "choices", tuple(self.choices))
        if not self.choices or len(set(self.choices)) < len(self.choices):
            raise InputError(
                f"{self.name}: needs one or more different choices, not {list(self.choices)}"
            )

    @property
    def count(self) -> float:
        return len(self.choices)

    def at(self, units: NDArray[np.float64], truncate: bool = False) -> list[Value]:
        positions = np.minimum(units * self.count, self.count - 1).astype(np.int64)
        return [self.choices[position] for position in positions.tolist()]

    def levels(self, count: int) -> list[Value]:
        return list(self.choices[:count])

    def position(self, value: Value) -> float:
        """The middle of the value's share of [0, 1), or NaN if it is not a choice."""
        return (self.choices.index(value) + 0.5) / self.count if value in self.choices else math.nan

    def given(self, others: Parameters) -> "Choice":
        return self


Dimension = Range | Choice
