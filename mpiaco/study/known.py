"""What was known of the target before a stage made its runs."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

from mpiaco import words
from mpiaco.problems import Problem, is_proven


class Target(NamedTuple):
    value: float
    source: str
    """One of "given", "known optimum", "best known", "given tour", "proven optimum",
    "best of a search" (made beforehand) and "best found" (by the study's own runs)."""


def fixed_target(given: float | None, problem: Problem | None) -> Target | None:
    """The target that needs no search: the one given, or else the problem's optimum."""
    if given is not None:
        return Target(float(given), "given")
    if problem is None or problem.optimum is None:
        return None
    return Target(float(problem.optimum), "known optimum" if is_proven(problem) else "best known")


@dataclass(frozen=True)
class Known:
    """The tours whose hazard the runs sum. A stage's settings hold it as `known`."""

    target: Target
    tours: list[list[int]] = field(repr=False)
    """Those found that meet the target, the shortest first. A tour stands for its reversal too."""
    source: str
    """Where the first of them came from: "embedded", "file" or "search"."""
    complete: bool
    """Whether it is proven that no other tour meets the target."""

    @classmethod
    def stored_in(cls, settings: Mapping[str, Any]) -> Self | None:
        record = settings.get("known")
        return cls(**{**record, "target": Target(*record["target"])}) if record else None

    def is_for(self, target: float) -> bool:
        from mpiaco.stats.counting import meets  # SciPy, on rank 0 alone

        return bool(meets(self.target.value, target) and meets(target, self.target.value))

    def as_record(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def signature(self) -> str:
        """Equal for equal targets and tours, and short enough to name in a message."""
        digest = hashlib.sha256(json.dumps(self.tours).encode()).hexdigest()[:8]
        return f"{len(self.tours)} within {self.target.value:.15g} ({digest})"

    def describe(self) -> str:
        origin = {
            "embedded": "the embedded optimal tour",
            "file": "--optimal-tour",
            "search": "a search made beforehand",
        }[self.source]
        if not self.tours:
            return "none exists" if self.complete else f"none was found by {origin}"
        proof = "proven to be all" if self.complete else "there may be others"
        return f"{words.counted(len(self.tours), 'tour')}, starting from {origin}; {proof}"

    def as_json(self) -> dict[str, Any]:
        return {"count": len(self.tours), "source": self.source, "complete": self.complete}
