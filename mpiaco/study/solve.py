"""Find a short tour, or a cheap assignment."""

import contextlib
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.colony.solver import Colony
from mpiaco.errors import InputError, Stopped
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import collective
from mpiaco.problems import Instance, load_instance, load_problem, load_tsp, write_solution
from mpiaco.problems.load import Source
from mpiaco.problems.positions import positions
from mpiaco.problems.sources import City, with_ends
from mpiaco.problems.spreadsheets import write_edges
from mpiaco.runs import Outcome, Parameters, Value
from mpiaco.study.checks import check_counts, check_output, check_seed_and_target
from mpiaco.study.location import default_instance, opening
from mpiaco.study.methods import Method, method_for
from mpiaco.study.outside import Prepared, SolverSource
from mpiaco.study.protocol import chosen_seed
from mpiaco.study.score import Score
from mpiaco.study.setup import given_options, overlay
from mpiaco.study.stage import Job, Plan, Progress, run_stage, run_unstored
from mpiaco.study.store import Writer
from mpiaco.words import counted, spelled

_MOST_SHOWN = 60
_NOT_ROUTES = {"xlsx", "xls", "ods", "tsv", "json", "gpx", "kml", "html", "png", "pdf", "svg"}
"""Any other suffix gets a TSPLIB tour, which under these would replace a file with nonsense."""


class Chart(NamedTuple):
    """Where to draw the cities."""

    points: Floats
    geographic: bool
    estimated: bool
    """Whether the points come from the distances, for want of coordinates."""


@dataclass(frozen=True)
class Solution:
    score: Score
    solution: NDArray[np.int32]
    """The best route from its start, as cities counted from 0, or the place of each item."""
    costs: Floats
    """One for each run that finished: inf if it found no way round the missing edges."""
    parameters: Parameters
    evaluations: int
    search_seconds: float
    stopped: bool
    """Whether a signal ended the search, so that this is the best so far."""
    open: bool = False
    """Whether the route is a path, which does not return to its start."""
    unit: str | None = None
    names: Sequence[str] | None = None
    chart: Chart | None = None
    iteration_bests: Floats | None = None
    """Iterations x ants: the shortest tours of each iteration of the best run."""

    @property
    def best(self) -> float:
        return self.score.cost

    @property
    def route(self) -> list[str]:
        """The solution in the cities' names, or else in their numbers counted from 1."""
        return [self.names[i] if self.names else str(i + 1) for i in self.solution.tolist()]

    def __repr__(self) -> str:
        lines = [self.score.describe(self.unit)]
        if self.score.kind == "cost":
            lines.append(f"With {spelled(self.parameters) or 'no parameters'}")
        else:
            route = self.route
            closed = self.score.kind == "tour" and not self.open
            if len(route) > _MOST_SHOWN:
                route[_MOST_SHOWN - 1 : -1] = ["..."]
            joint = " -> " if self.score.kind == "tour" else " "
            lines.append(joint.join(route + route[:closed]))
        return "\n".join(lines + ["Stopped: this is the best so far."] * self.stopped)

    def as_json(self) -> dict[str, Any]:
        return {
            "instance": self.score.instance,
            "best": self.best,
            "unit": self.unit,
            "optimum": self.score.optimum,
            "gap": self.score.gap,
            "solution": self.solution.tolist(),
            "route": self.route if self.names else None,
            "open": self.open,
            "costs": [cost if cost < math.inf else None for cost in self.costs.tolist()],
            "parameters": dict(self.parameters),
            "evaluations": self.evaluations,
            "search_seconds": self.search_seconds,
            "stopped": self.stopped,
        }


@collective
def solve(
    instance: Source | None = None,
    *,
    start: City = None,
    end: City = None,
    open: bool = False,
    runs: int | None = None,
    seed: int | None = None,
    target: float | None = None,
    output: str | Path | Sequence[str | Path] | None = None,
    save_trails: str | Path | None = None,
    iteration_bests: int | None = None,
    chart: bool = False,
    solver: SolverSource | None = None,
    study: str | Path | None = None,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **colony: Value | None,
) -> Solution:
    """The best route of `runs` runs, each of which ends early if it reaches `target`.

    `start` and `end` are names, or cities counted from 0. Further keywords are colony options;
    those not given suit the instance. Each `output` gets the route: a .csv table, .txt names, or
    else a TSPLIB tour. `save_trails`, an edge table to write, and `iteration_bests`, a number of
    tours, each repeat the best run. Runs are stored only in a given `study`. Ctrl-C returns the
    best route so far. An outside `solver` runs its default configuration, and gives only costs.
    """
    check_counts(runs=runs)
    check_counts(1, 1000, iteration_bests=iteration_bests)
    check_seed_and_target(seed, target)
    outputs = [output] if isinstance(output, str | Path) else list(output or ())
    for name in outputs:
        if (suffix := Path(name).suffix)[1:].lower() in _NOT_ROUTES:
            raise InputError(
                f"cannot write {name}: a route is written as .csv, .txt or .tour, not as {suffix}. "
                "Spreadsheets open the first, and --plot draws a picture"
            )
    written = [*outputs, save_trails]
    for position, path in enumerate(written):
        check_output(path, instance, study, *written[:position])
    target = None if target is None else float(target)
    instance = with_ends(instance, start, end, open)
    replays = save_trails is not None or iteration_bests is not None
    outside = None if solver is None else Prepared(solver)
    if outside and (outputs or replays or chart):
        raise InputError("an outside solver gives only a cost: there is no route to write or draw")
    cut_short: list[Outcome] = []
    job = Job(overwrite, ranks_per_colony, progress, cut_short.append)
    with contextlib.ExitStack() as stack:
        if study is None:
            writer, given = None, default_instance(outside) if instance is None else instance
        else:
            writer, given = stack.enter_context(opening(instance, study, outside))
        problem = load_tsp(given) if replays or chart else load_problem(given, bool(outside))
        method = method_for(problem, outside)
        parameters = _parameters(method, given_options(colony), replays)
        plan = Plan(
            "solve",
            [problem],
            [method.solver(stop_at=_with_slack(target))],
            {0: parameters},
            int(runs or 1),
            chosen_seed(seed),
            binding={"target": target, "solver": method.identity},
        )
        outcomes, seconds, stop = _search(writer, plan, job)

    evaluations = int(outcomes.evaluations.sum()) + sum(run.evaluations for run in cut_short)
    cost, tour = _best(outcomes, cut_short)
    if cost == math.inf:
        raise stop or InputError(
            f"no route through {problem.name} was found: each of {counted(evaluations, 'tour')} "
            "needed a missing edge. There may be none; --time or --runs searches for longer"
        )
    score = Score.of(problem, cost)
    if outside:
        score = replace(score, kind="cost")
    result = Solution(score, tour, outcomes.cost, parameters, evaluations, seconds, bool(stop))
    if isinstance(problem, Instance) and not outside:
        result = _as_route(result, problem, chart)
    for path in outputs:
        write_solution(path, load_instance(problem), result.solution)
    if replays and stop:
        logging.getLogger("mpiaco").warning("A stopped search leaves no trails or iterations.")
    elif replays:
        bests = _replay(load_tsp(problem), parameters, outcomes, save_trails, iteration_bests)
        result = replace(result, iteration_bests=bests)
    return result


def _parameters(method: Method, given: Parameters, dense: bool) -> Parameters:
    """The strongest configuration; if `dense`, of those with a trail on every edge."""
    parameters = method.strongest(given)
    if not dense or parameters["algorithm"] != "focused":
        return parameters
    if "algorithm" not in given:
        # Asking for trails on every edge, of the usual kind, rules out the focused colony.
        parameters = method.strongest({"trails": method.complete({})["trails"], **given})
    if parameters["algorithm"] == "focused":
        raise InputError(
            "focused keeps neither a trail on every edge nor each ant's tour: "
            "choose another --algorithm, such as mmas or as"
        )
    return parameters


def _with_slack(target: float | None) -> float | None:
    """A length that was printed to twelve figures must do as a target."""
    return target if target is None or target.is_integer() else target + 5e-12 * abs(target)


def _search(writer: Writer | None, plan: Plan, job: Job) -> tuple[Outcomes, float, Stopped | None]:
    """The runs that finished, the search seconds, and what stopped the search if anything did."""
    received: list[Outcomes] = []
    started = time.perf_counter()
    try:
        finished = run_stage(writer, plan, job) if writer else run_unstored(plan, job, received)
    except Stopped as stop:
        seconds = time.perf_counter() - started
        if writer and plan.name in writer.stages:
            received.append(writer.outcomes(plan.name))
        return Outcomes.concatenate(received).sorted(), seconds, stop
    return *finished, None


def _best(outcomes: Outcomes, cut_short: list[Outcome]) -> tuple[float, NDArray[np.int32]]:
    found = [(run.cost, run.solution) for run in cut_short]
    if len(outcomes):
        least = int(outcomes.cost.argmin())
        found.append((outcomes.cost[least], outcomes.solution(least)))
    return min(found, key=lambda pair: pair[0], default=(math.inf, np.empty(0, np.int32)))


def _as_route(result: Solution, instance: Instance, chart: bool) -> Solution:
    """The result with its tour turned to begin at the start, and with what shows it to people."""
    first = 0 if instance.open else int((result.solution == (instance.start or 0)).argmax())
    estimated = instance.display is None
    return replace(
        result,
        solution=np.roll(result.solution, -first),
        open=instance.open,
        unit="km" if instance.metric == "GREAT_CIRCLE" else None,
        names=instance.names,
        chart=Chart(positions(instance), instance.geographic, estimated) if chart else None,
    )


def _replay(
    instance: Instance,
    parameters: Parameters,
    outcomes: Outcomes,
    trails: str | Path | None,
    bests: int | None,
) -> Floats | None:
    """Repeat the best run, for as many tours as it built, to see what runs do not record."""
    least, colony = int(outcomes.cost.argmin()), Colony(instance)
    same = overlay(parameters, {"evaluations": int(outcomes.evaluations[least])})
    seed = int(outcomes.seed[least])
    if trails is not None:
        levels = colony.final_trails(same, seed) if instance.size > 1 else np.zeros((1, 1))
        write_edges(trails, instance, levels)
    if bests is None:
        return None
    return (
        colony.best_of_each_iteration(same, seed, bests) if instance.size > 1 else np.zeros((1, 1))
    )
