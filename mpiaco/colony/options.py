"""Every colony option, with the values that it may take."""

import math
from dataclasses import dataclass

from mpiaco.colony.algorithms import ALGORITHMS
from mpiaco.errors import InputError
from mpiaco.runs import Value


@dataclass(frozen=True)
class Option:
    name: str
    type: type
    help: str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] | None = None

    def accept(self, value: object) -> Value:
        """The value in this option's type, or InputError."""
        if self.choices:
            if str(value).lower() not in self.choices:
                choices = ", ".join(self.choices)
                raise InputError(f"{self.name} must be one of {choices}, not {value!r}")
            return str(value).lower()
        try:
            number = float(value)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if not self.low <= number <= self.high or (self.type is int and number % 1):
            kind = "a whole number" if self.type is int else "a number"
            limits = f"from {self.low:g} to {self.high:g}"
            raise InputError(f"{self.name} must be {kind} {limits}, not {value!r}")
        return int(number) if self.type is int else number


_POWER = 1e6
_MOST = 1e15

OPTIONS = {
    option.name: option
    for option in (
        Option("algorithm", str, "The ant colony algorithm.", choices=tuple(ALGORITHMS)),
        Option("ants", int, "Ants in each iteration.", 1, 1e7),
        Option("alpha", float, "The power of the trail in an ant's choice.", 0, _POWER),
        Option("beta", float, "The power of the visibility, 1/distance.", 0, _POWER),
        Option("rho", float, "The share of a trail that evaporates in an iteration.", 0, 1),
        Option("q", float, "A tour of length L deposits Q/L.", 1e-300, 1e300),
        Option("tau0", float, "The trail on every edge at the start.", 1e-300, 1e300),
        Option("iterations", int, "A run's budget, in iterations.", 1, 1e9),
        Option("evaluations", int, "A run's budget, in tours built.", 1, _MOST),
        Option("time", float, "A run's budget, in seconds. Such runs do not repeat.", 1e-6, 1e9),
        Option("candidates", int, "Nearest cities that an ant chooses among; 0 for all.", 0, 1e9),
        Option(
            "local_search",
            str,
            "The search that improves each tour.",
            choices=("none", "2-opt", "or-opt", "3-opt"),
        ),
        Option(
            "trails",
            str,
            "Whether a deposit serves an edge both ways.",
            choices=("symmetric", "directed"),
        ),
        Option("elitists", int, "eas: the best tour so far deposits as this many ants.", 0, 1e7),
        Option("ranked", int, "ras: the best so far and this many less one deposit.", 1, 1000),
        Option("q0", float, "acs: the chance of taking the heaviest edge outright.", 0, 1),
        Option("xi", float, "acs: how far a passing ant moves a trail towards tau0.", 0, 1),
        Option("explorer_share", float, "double: the share of ants that explore.", 0, 1),
        Option("explorer_alpha", float, "double: the explorers' alpha.", 0, _POWER),
        Option("explorer_beta", float, "double: the explorers' beta.", 0, _POWER),
        Option("forager_alpha", float, "double: the foragers' alpha.", 0, _POWER),
        Option("forager_beta", float, "double: the foragers' beta.", 0, _POWER),
        Option("new_edges", int, "focused: the edges in which an ant leaves its source.", 1, 50),
        Option("heat", float, "focused: how readily a longer tour becomes the source.", 0, 100),
    )
}

BUDGETS = ("iterations", "evaluations", "time")
"""A run ends at the first of these that it reaches."""
