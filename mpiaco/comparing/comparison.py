"""The answer of a comparison, as figures and in words."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.runs import Parameters

if TYPE_CHECKING:
    from mpiaco.stats.comparison import Contrast, Difference
    from mpiaco.stats.counting import Estimate


_MOST_CLAUSES = 6
_UNITS = {"iterations": "iterations", "evaluations": "evaluations", "time": "s"}


@dataclass(frozen=True, eq=False)
class Entry:
    """One configuration's runs on one instance."""

    name: str
    index: int
    parameters: Parameters
    costs: NDArray[np.float64]
    """One a run. A failed run's is infinite."""
    seconds: float
    """The mean of a run."""
    evaluations: float
    hits: int
    success: Estimate

    @property
    def failures(self) -> int:
        return int(np.isinf(self.costs).sum())

    def summary(self) -> dict[str, float | None]:
        """A figure that a failed run leaves without a value is None."""
        with np.errstate(invalid="ignore"):
            figures = {
                "mean": self.costs.mean(),
                "sd": self.costs.std(ddof=1),
                "median": np.median(self.costs),
                "min": self.costs.min(),
            }
        return {name: _finite(float(value)) for name, value in figures.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "index": self.index,
            "parameters": dict(self.parameters),
            "costs": [_finite(cost) for cost in self.costs.tolist()],
            **self.summary(),
            "failures": self.failures,
            "seconds": self.seconds,
            "evaluations": self.evaluations,
            "hits": self.hits,
            "success": self.success._asdict(),
        }


class Contest(NamedTuple):
    """All configurations on one instance."""

    instance: str
    budget: Parameters
    """It is empty for an outside solver, which sets its own."""
    target: float | None
    target_source: str | None
    entries: list[Entry]

    def conditions(self) -> str:
        limits = [f"{value:,.12g} {_UNITS[name]}" for name, value in self.budget.items()]
        budget = f" of {' or '.join(limits)}" if limits else ""
        target = (
            "" if self.target is None else f", target {self.target:.12g} ({self.target_source})"
        )
        return f"{self.instance}: {len(self.entries[0].costs):,} runs each{budget}{target}"

    def as_json(self) -> dict[str, Any]:
        about = self._asdict()
        return about | {"entries": [entry.as_json() for entry in self.entries]}


@dataclass(frozen=True)
class Comparison:
    study: Path
    names: list[str]
    contests: list[Contest]
    contrasts: list[Contrast]
    notes: list[str]
    search_seconds: float

    @property
    def overall(self) -> list[Contrast]:
        """Each pair over all the instances."""
        return self.contrasts[: math.comb(len(self.names), 2)]

    @property
    def difference_shown(self) -> bool:
        return any(each.better is not None for each in self.contrasts)

    @property
    def winner(self) -> str | None:
        """The configuration that is shown to beat each of the others, over all the instances."""
        wins = _wins(self.overall).items()
        return next(
            (self.names[a] for a, beaten in wins if len(beaten) + 1 == len(self.names)), None
        )

    @property
    def verdict(self) -> str:
        overall, wins = self.overall, _wins(self.overall)
        if not wins:
            few = len(self.names) == 2
            among = f"between {_listed(self.names)}" if few else "among the configurations"
            sentence = f"No difference shown {among}"
        elif self.winner is not None:
            sentence = f"{self.winner} is better than "
            sentence += _listed([name for name in self.names if name != self.winner])
        else:
            sentence = f"No single best is shown: {'; '.join(_some(self._clauses(wins)))}"
        if len(self.contests) > 1:
            sentence += f", over the {len(self.contests):,} instances together"
        if len(overall) == 1 and overall[0].relative and any(overall[0].relative):
            sentence += f". {self._margin(overall[0], overall[0].relative)}"
        if exceptions := list(self._exceptions(wins)):
            sentence += f". But {'; '.join(_some(exceptions))}"
        return f"{sentence}."

    def scope(self, contrast: Contrast) -> str | None:
        return None if contrast.instance is None else self.contests[contrast.instance].instance

    def better(self, contrast: Contrast) -> str | None:
        return None if contrast.better is None else self.names[contrast.better]

    def __repr__(self) -> str:
        return "\n".join((*self.notes, self.verdict))

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "winner": self.winner,
            "difference_shown": self.difference_shown,
            "configurations": self.names,
            "instances": [contest.as_json() for contest in self.contests],
            "contrasts": [self._contrast_json(contrast) for contrast in self.contrasts],
            "notes": self.notes,
            "study": str(self.study),
            "search_seconds": self.search_seconds,
        }

    def _contrast_json(self, contrast: Contrast) -> dict[str, Any]:
        effect, low, high = contrast.effect
        return {
            "instance": self.scope(contrast),
            "first": self.names[contrast.first],
            "second": self.names[contrast.second],
            "difference": contrast.difference and contrast.difference._asdict(),
            "relative": contrast.relative and contrast.relative._asdict(),
            "effect": {"value": effect, "low": low, "high": high, "size": contrast.magnitude},
            "p": contrast.p,
            "p_adjusted": contrast.p_adjusted,
            "better": self.better(contrast),
        }

    def _clauses(self, wins: dict[int, list[int]]) -> list[str]:
        return [
            f"{self.names[better]} is better than {_listed([self.names[each] for each in beaten])}"
            for better, beaten in sorted(wins.items(), key=lambda item: -len(item[1]))
        ]

    def _margin(self, contrast: Contrast, relative: Difference) -> str:
        value, low, high = relative
        if contrast.better == contrast.first:
            value, low, high = -value, -high, -low
        whose = f"The mean cost of {self.names[contrast.second]}"
        return (
            f"{whose if contrast.better is None else 'Its mean cost'} is {_change(value)} "
            f"(95% interval: {_change(low)} to {_change(high)})"
        )

    def _exceptions(self, overall: dict[int, list[int]]) -> Iterator[str]:
        """What single instances show and the instances together do not."""
        others = defaultdict(list)
        for each in self.contrasts:
            if (a := each.better) is not None and _loser(each) not in overall.get(a, ()):
                others[self.scope(each)].append(each)
        for instance, found in others.items():
            yield from (f"on {instance}, {clause}" for clause in self._clauses(_wins(found)))


def percent(share: float) -> str:
    digits = np.format_float_positional(100 * share, 2, fractional=False, trim="-", sign=True)
    return f"{digits}%"


def _change(share: float) -> str:
    return f"{percent(share)[1:]} {'lower' if share < 0 else 'higher'}" if share else "the same"


def _loser(contrast: Contrast) -> int:
    return contrast.second if contrast.better == contrast.first else contrast.first


def _wins(contrasts: Sequence[Contrast]) -> dict[int, list[int]]:
    """Each configuration that beats any, with those that it beats."""
    wins: dict[int, list[int]] = {}
    for each in contrasts:
        if each.better is not None:
            wins.setdefault(each.better, []).append(_loser(each))
    return wins


def _some(clauses: list[str]) -> list[str]:
    more = len(clauses) - _MOST_CLAUSES
    return clauses if more < 2 else [*clauses[:_MOST_CLAUSES], f"{more:,} more"]


def _listed(names: list[str]) -> str:
    *most, last = _some(names)
    return f"{', '.join(most)} and {last}" if most else last


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
