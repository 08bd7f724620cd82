"""What a study does where the user does not say."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

DEFAULT_INSTANCE = "berlin52"
DEFAULT_SEED = 1
RANKINGS = ("mean", "median", "min")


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
    saltelli_samples: int
    other_samples: int = 64
    sampler: str = "saltelli"
    rank_by: str = "mean"
    top: int = 5
    iterations: Mapping[str, int] = field(default_factory=lambda: {"as": 30})
    """The exploitation's budget, for the algorithms that do not use their own default."""
    explore_shorter: int = 3
    """How many times shorter the exploration's runs are."""
    colony: Mapping[str, str] = field(default_factory=dict)

    def samples(self, sampler: str) -> int:
        return self.saltelli_samples if sampler == "saltelli" else self.other_samples


DEFAULT = Protocol(
    explore=Effort(3, 10, seconds=2),
    exploit=Effort(10, 200, seconds=3),
    confirm=Effort(20, 2000, seconds=5),
    saltelli_samples=16,
)

PRESETS = {
    "paper": Protocol(
        explore=Effort(3, 3),
        exploit=Effort(10, 10),
        confirm=Effort(10, 200, seconds=1),
        saltelli_samples=8,
        colony={"trails": "directed"},
    )
}
