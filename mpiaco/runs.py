"""What a run is, and what a solver must offer so that the executor can run it anywhere."""

import hashlib
import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mpiaco.team import Team

Value = int | float | str
Parameters = Mapping[str, Value]

Tick = Callable[[], bool]
"""Called by a solver about every 50 ms. It serves messages, and returns True to end the run."""


class _Underway(threading.local):
    fraction: float | None = None


underway = _Underway()
"""A solver may set `fraction`, before a tick, to how much of its run is done. It feeds only the
estimate of the time left, which otherwise trusts `predicted_seconds`."""


class Outcome(NamedTuple):
    """The result of one run."""

    cost: float
    solution: NDArray[np.int32]
    improved_at: NDArray[np.int64]
    """The number of evaluations at which each new best was found."""
    improved_to: NDArray[np.float64]
    """The cost of each new best. The last one is `cost`."""
    evaluations: int
    seconds: float
    hazard: float = math.nan
    """The run's unbiased estimate of its chance to reach the target, if that was asked for."""
    unknown_hit: bool = False
    """Whether it first reached the target with none of the tours that the hazard knows."""
    finished: bool = True
    """False if a tick ended the run: it then holds the best so far, and is never stored."""
    failure: str = ""
    """What went wrong, if the run failed. It then has an infinite cost and no solution."""

    @classmethod
    def failed(cls, failure: str, seconds: float) -> "Outcome":
        nothing = np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0)
        return cls(math.inf, *nothing, 0, seconds, failure=failure or "no message")


NOT_RUN = Outcome.failed("only the first rank of a team runs it", 0.0)
"""What the other ranks return for a run that cannot be shared."""


@dataclass(frozen=True)
class Batch:
    """Runs of one parameter tuple."""

    index: int
    parameters: Parameters
    runs: NDArray[np.int64]
    """Each run's number within its tuple."""
    seeds: NDArray[np.uint64]
    solver: int = 0
    """A position in the job's list of solvers."""


class Solver(Protocol):
    """An algorithm bound to an instance. It is pickled to reach the other ranks.

    One that cannot predict its runs' times has a true attribute `unpredictable`. Its runs are then
    handed out in order, as ranks come free.
    """

    def check(self, parameters: Parameters, copies: int = 1) -> None:
        """Raise InputError unless this machine can make `copies` such runs at once."""

    def compile(self, parameters: Parameters) -> None:
        """Compile, or load from the cache, the code that such a run needs."""

    def predicted_seconds(self, parameters: Parameters) -> float:
        """Roughly how long one run takes, from a formula and not from a clock."""

    def useful_ranks(self, parameters: Parameters) -> int:
        """The most ranks that can share one run with profit."""

    def run(self, parameters: Parameters, seed: int, team: Team, tick: Tick) -> Outcome:
        """Make one run. Every rank of the team calls this; rank 0's outcome counts."""


def run_seeds(seed: int, stream: str, runs: NDArray[np.int64]) -> NDArray[np.uint64]:
    """The seeds of the numbered runs of a named stream, such as "explore/11"."""
    digests = bytearray()
    start = hashlib.blake2b(f"{seed}/{stream}/".encode(), digest_size=8).copy
    for run in runs.tolist():
        digest = start()
        digest.update(b"%d" % run)
        digests += digest.digest()
    return np.frombuffer(digests, dtype="<u8").astype(np.uint64)
