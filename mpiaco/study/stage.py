"""Run one stage of a study: find the runs that are missing, make them, and record them."""

import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from mpiaco import parallel
from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.problems import Problem
from mpiaco.runs import Batch, Outcome, Parameters, Solver, run_seeds
from mpiaco.study.checks import MOST_RUNS, check_counts
from mpiaco.study.failures import Gate, probes_first
from mpiaco.study.revision import revise
from mpiaco.study.store import Stage, Study, Writer

Progress = Callable[[str, float], None]
"""Called on rank 0 with a stage's name and the fraction of its work that is done."""


@dataclass(frozen=True)
class Plan:
    """The runs that a command wants: `runs` of each tuple."""

    name: str
    instances: Sequence[Problem]
    solvers: Sequence[Solver]
    tuples: Mapping[int, Parameters]
    """With every default filled in, so that a later change of a default shows as a change."""
    runs: int
    seed: int
    binding: Mapping[str, Any] = field(default_factory=dict)
    """Settings that may not change once there are runs."""
    notes: Mapping[str, Any] = field(default_factory=dict)
    """Settings that may change, as long as no stored tuple changes with them."""
    follows: str | None = None
    """The stage that chose these tuples. Whenever it changes, this stage is set aside."""
    solver_of: Mapping[int, int] = field(default_factory=dict)
    """Each tuple's position in `solvers`, where that is not 0."""

    def __post_init__(self) -> None:
        if self.runs * len(self.tuples) > MOST_RUNS:
            raise InputError(
                f"{self.runs:,} runs of {len(self.tuples):,} tuples are more than the "
                f"{MOST_RUNS:,} runs that one stage may hold"
            )

    def as_stage(self) -> Stage:
        own = {"seed": self.seed, "runs": self.runs, "follows": self.follows}
        # Through JSON, so that it compares equal to its stored self.
        settings = json.loads(json.dumps({**self.notes, **self.binding, **own}))
        return Stage(self.name, settings, dict(sorted(self.tuples.items())))


@dataclass(frozen=True)
class Job:
    """How to make the runs. Nothing here changes a result."""

    overwrite: bool = False
    ranks_per_colony: int | None = None
    progress: Progress | None = None
    interrupted: Callable[[Outcome], None] | None = None

    def __post_init__(self) -> None:
        check_counts(ranks_per_colony=self.ranks_per_colony)


class Finished(NamedTuple):
    outcomes: Outcomes
    """The planned runs, by tuple and run."""
    search_seconds: float
    """Of the runs made now: 0 if all were stored already."""


def run_stage(study: Writer, plan: Plan, job: Job) -> Finished:
    """Bring the stage up to the plan. Stored runs that contradict it are refused by name."""
    # The study is not touched until all the input has proved good.
    for index, parameters in plan.tuples.items():
        plan.solvers[plan.solver_of.get(index, 0)].check(parameters)
    revise(study, plan.as_stage(), plan.instances, ["seed", *plan.binding], job.overwrite)

    if len(kept := study.outcomes(plan.name)):
        logging.getLogger("mpiaco").info(
            f"{plan.name}: {len(kept):,} of {plan.runs * len(plan.tuples):,} runs "
            f"are in {study.path} already."
        )
    seconds = 0.0
    if batches := _missing(plan, kept):
        with study.recording(plan.name, plan.runs) as receive:
            seconds = _make(
                batches, plan, job, receive, study.note_progress, kept.least_cost < math.inf
            )
    return Finished(study.outcomes(plan.name), seconds)


def run_unstored(plan: Plan, job: Job, received: list[Outcomes] | None = None) -> Finished:
    """Make all of the plan's runs with no study. `received` keeps those made before a signal."""
    received = [] if received is None else received
    seconds = _make(_missing(plan, Outcomes.empty()), plan, job, received.append)
    return Finished(Outcomes.concatenate(received).sorted(), seconds)


def missing_runs(study: Study, name: str) -> int:
    """How many runs a stored stage has yet to make."""
    stage = study.stages[name]
    return stage.settings["runs"] * len(stage.tuples) - len(study.outcomes(name))


def _missing(plan: Plan, kept: Outcomes) -> list[Batch]:
    indices = sorted(plan.tuples)
    made = np.zeros((len(indices), plan.runs), dtype=bool)
    made[np.searchsorted(indices, kept.index), kept.run] = True
    batches = []
    for index, row in zip(indices, made, strict=True):
        if len(runs := np.flatnonzero(~row)):
            seeds = run_seeds(plan.seed, f"{plan.name}/{index}", runs)
            solver = plan.solver_of.get(index, 0)
            batches.append(Batch(index, plan.tuples[index], runs, seeds, solver))
    if any("time" in parameters for parameters in plan.tuples.values()):
        # Tuples take turns, so that a change in the machine's load falls on all alike.
        single = (
            replace(batch, runs=batch.runs[row : row + 1], seeds=batch.seeds[row : row + 1])
            for batch in batches
            for row in range(len(batch.runs))
        )
        return sorted(single, key=lambda batch: batch.runs[0])
    return batches


def _make(
    batches: list[Batch],
    plan: Plan,
    job: Job,
    receive: Callable[[Outcomes], None],
    announce: Progress | None = None,
    proven: bool = False,
) -> float:
    """`proven` says that the solver has succeeded before, so its failures are real outcomes."""

    def report(fraction: float) -> None:
        for listener in filter(None, (job.progress, announce)):
            listener(plan.name, fraction)

    outside = any(getattr(solver, "unpredictable", False) for solver in plan.solvers)
    if outside and not proven:
        batches = probes_first(batches)
    gate = Gate(receive, batches, proven or not outside)
    report(0.0)
    try:
        seconds = parallel.execute(
            plan.solvers,
            batches,
            gate,
            ranks_per_colony=job.ranks_per_colony,
            progress=report,
            interrupted=job.interrupted,
        )
    finally:
        report(1.0)
    gate.close()
    return seconds
