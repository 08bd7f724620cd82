"""How much a stage takes on, and a word beforehand if that is a lot."""

import logging
from dataclasses import dataclass
from typing import Any

from mpiaco import parallel, words
from mpiaco.errors import InputError
from mpiaco.runs import Solver
from mpiaco.study.checks import check_counts, check_precision
from mpiaco.study.protocol import ASKED_PRECISION, DEFAULT_PRECISION, LEAST_CONFIRMATION, Protocol
from mpiaco.study.sample import Sample
from mpiaco.study.setup import Tuples
from mpiaco.study.stage import Plan

_LONG_SECONDS = 60


def round_seconds(solver: Solver, tuples: Tuples) -> float:
    """The predicted time for one run of every tuple."""
    return sum(map(solver.predicted_seconds, tuples.values()))


@dataclass(frozen=True)
class Confirming:
    """What the user asked of the confirmation."""

    precision: float | None = None
    most: int | None = None
    runs: int | None = None

    def __post_init__(self) -> None:
        check_precision(self.precision)
        check_counts(max_confirm_runs=self.most, confirm_runs=self.runs)
        if self.runs and (self.precision or self.most):
            raise InputError("--confirm-runs takes the place of --precision and --max-confirm-runs")

    def limits(self, protocol: Protocol, seconds: float, hopeless: bool = False) -> tuple[int, int]:
        """The fewest and the most runs for a winner whose run takes `seconds`."""
        if self.runs:
            return self.runs, self.runs
        effort = ASKED_PRECISION if self.precision and not hopeless else protocol.confirm
        cap = self.most or effort.runs(seconds)
        return min(cap, LEAST_CONFIRMATION.runs(seconds)), cap

    def size(
        self, protocol: Protocol, seconds: float, earlier: Sample, target: float, complete: bool
    ) -> tuple[int, dict[str, Any]]:
        """The number of fresh runs, and the settings that say what it aims at."""
        from mpiaco.study.precision import runs_for_precision  # SciPy, on rank 0 alone

        if self.runs:
            return self.runs, {}
        precision = float(self.precision or DEFAULT_PRECISION)
        wanted = runs_for_precision(earlier, target, complete, precision)
        least, cap = self.limits(protocol, seconds, hopeless=wanted is None)
        return max(least, min(wanted or cap, cap)), {"precision": precision, "cap": int(cap)}


def announce(plan: Plan) -> Plan:
    """Say how long the plan will take, if that is over a minute and can be predicted."""
    if getattr(plan.solvers[0], "unpredictable", False):
        return plan
    seconds = plan.runs * round_seconds(plan.solvers[0], plan.tuples)
    if (wall := seconds / (cores := parallel.world().cores)) > _LONG_SECONDS:
        logging.getLogger("mpiaco").info(
            f"{plan.name}: {words.counted(len(plan.tuples), 'tuple')} x "
            f"{words.counted(plan.runs, 'run')} should take about {words.duration(wall)} in all "
            f"on {words.counted(cores, 'core')}."
        )
    return plan
