"""What a study does where the user does not say.

Times here are predicted by the solver's formula, so the same command makes the same runs anywhere.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

DEFAULT_INSTANCE = "berlin52"
DEFAULT_SEED = 1
DEFAULT_PRECISION = 0.2
RANKINGS = ("success", "mean", "median", "min")


def chosen_seed(seed: int | None) -> int:
    return DEFAULT_SEED if seed is None else int(seed)


class Effort(NamedTuple):
    """A number of runs a tuple: those that fit in `seconds` of one core, within limits."""

    least: int
    most: int
    seconds: float = 0.0

    def runs(self, seconds_a_round: float) -> int:
        """`seconds_a_round` is the predicted time for one run of every tuple."""
        if seconds_a_round * self.most <= self.seconds:
            return self.most
        return max(self.least, int(self.seconds / seconds_a_round))


@dataclass(frozen=True)
class Protocol:
    """The defaults of the three stages."""

    explore: Effort
    exploit: Effort
    confirm: Effort
    """The cap on the confirmation."""
    saltelli_samples: tuple[int, ...]
    """The largest is taken whose least runs fit in the exploration's time, or else the last."""
    other_samples: tuple[int, ...] = (256, 128, 64, 32)
    sampler: str = "saltelli"
    rank_by: str = "success"
    top: int = 10
    iterations: Mapping[str, int] = field(default_factory=lambda: {"as": 30})
    """The exploitation's budget, for the algorithms that do not use their own default."""
    explore_shorter: int = 1
    """How many times shorter the exploration's runs are."""
    colony: Mapping[str, str] = field(default_factory=dict)

    def samples(self, sampler: str) -> tuple[int, ...]:
        return self.saltelli_samples if sampler == "saltelli" else self.other_samples


DEFAULT = Protocol(
    explore=Effort(3, 12, seconds=9),
    exploit=Effort(10, 400, seconds=9),
    confirm=Effort(30, 20_000, seconds=30),
    saltelli_samples=(64, 32, 16, 8),
)

LEAST_CONFIRMATION = Effort(10, 1000, seconds=3)
"""Runs that cost little, and guard against a tail that the exploitation did not see."""

ASKED_PRECISION = Effort(30, 1_000_000, seconds=3600)
"""The cap on a confirmation whose precision the user has named."""

PRESETS = {
    "paper": Protocol(
        explore=Effort(3, 3),
        exploit=Effort(10, 10),
        confirm=Effort(10, 200, seconds=1),
        saltelli_samples=(8,),
        other_samples=(48,),
        rank_by="mean",
        top=5,
        explore_shorter=3,
        colony={"trails": "directed"},
    )
}
