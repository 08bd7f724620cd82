"""Find a short tour."""

import contextlib
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.settings import resolve, strongest
from mpiaco.colony.solver import Colony
from mpiaco.errors import Stopped
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import collective
from mpiaco.problems import load_instance, write_tour
from mpiaco.runs import Outcome, Parameters, Value
from mpiaco.study.checks import check_counts, check_output, check_seed_and_target
from mpiaco.study.location import Source, opening
from mpiaco.study.protocol import DEFAULT_INSTANCE, DEFAULT_SEED
from mpiaco.study.score import Score
from mpiaco.study.setup import given_options
from mpiaco.study.stage import Job, Plan, Progress, run_stage, run_unstored
from mpiaco.study.store import Writer


@dataclass(frozen=True)
class Solution:
    score: Score
    solution: NDArray[np.int32]
    """The best tour, as cities counted from 0."""
    costs: NDArray[np.float64]
    """One for each run that finished."""
    parameters: Parameters
    evaluations: int
    search_seconds: float
    stopped: bool
    """Whether a signal ended the search, so that this is the best so far."""

    @property
    def best(self) -> float:
        return self.score.cost

    def as_json(self) -> dict[str, Any]:
        return {
            "instance": self.score.instance,
            "best": self.best,
            "optimum": self.score.optimum,
            "gap": self.score.gap,
            "solution": self.solution.tolist(),
            "costs": self.costs.tolist(),
            "parameters": dict(self.parameters),
            "evaluations": self.evaluations,
            "search_seconds": self.search_seconds,
            "stopped": self.stopped,
        }


@collective
def solve(
    instance: Source | None = None,
    *,
    runs: int | None = None,
    seed: int | None = None,
    target: float | None = None,
    output: str | Path | None = None,
    study: str | Path | None = None,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **colony: Value | None,
) -> Solution:
    """The best tour of `runs` runs, each of which ends early if it reaches `target`.

    Further keywords are colony options; those not given suit the instance. `output` is a tour file
    to write. Runs are stored only in a given `study`. Ctrl-C returns the best tour so far.
    """
    check_counts(runs=runs)
    check_seed_and_target(seed, target)
    check_output(output, instance, study)
    target = None if target is None else float(target)
    cut_short: list[Outcome] = []
    job = Job(overwrite, ranks_per_colony, progress, cut_short.append)
    with contextlib.ExitStack() as stack:
        if study is None:
            writer = None
            problem = load_instance(DEFAULT_INSTANCE if instance is None else instance)
        else:
            writer, problem = stack.enter_context(opening(instance, study))
        parameters = resolve(strongest(problem, given_options(colony)), problem).as_parameters()
        plan = Plan(
            "solve",
            [problem],
            [Colony(problem, stop_at=target)],
            {0: parameters},
            int(runs or 1),
            DEFAULT_SEED if seed is None else int(seed),
            binding={"target": target},
        )
        outcomes, seconds, stop = _search(writer, plan, job)

    found = [(run.cost, run.solution) for run in cut_short]
    if len(outcomes):
        least = int(outcomes.cost.argmin())
        found.append((outcomes.cost[least], outcomes.solution(least)))
    if not found:
        raise stop or Stopped
    cost, tour = min(found, key=lambda pair: pair[0])
    if output is not None:
        write_tour(Path(output), problem, tour)
    evaluations = int(outcomes.evaluations.sum()) + sum(run.evaluations for run in cut_short)
    score = Score(problem.name, float(cost), problem.optimum)
    return Solution(score, tour, outcomes.cost, parameters, evaluations, seconds, stop is not None)


def _search(writer: Writer | None, plan: Plan, job: Job) -> tuple[Outcomes, float, Stopped | None]:
    """The runs that finished, the search seconds, and what stopped the search if anything did."""
    received: list[Outcomes] = []
    started, stop = time.perf_counter(), None
    try:
        if writer:
            return *run_stage(writer, plan, job), None
        seconds = run_unstored(plan, job, received.append)
    except Stopped as error:
        seconds, stop = time.perf_counter() - started, error
        if writer and plan.name in writer.stages:
            received.append(writer.outcomes(plan.name))
    return Outcomes.concatenate(received).sorted(), seconds, stop
