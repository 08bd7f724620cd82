"""What a study would take, from a timed trial of a few of its tuples."""

import statistics
import time
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mpiaco import parallel
from mpiaco.runs import Parameters, Solver
from mpiaco.study.collect import GivenTour, knowing, known_for
from mpiaco.study.design import Design
from mpiaco.study.effort import Confirming
from mpiaco.study.protocol import Effort
from mpiaco.study.sample import samples_by_tuple
from mpiaco.study.setup import Setup, Tuples
from mpiaco.study.stage import Job, Plan, run_unstored

_TRIED_TUPLES = 8
_SHORTEST, _LONGEST = 0.2, 1.0
"""In seconds, for each tuple that is tried: shorter runs are repeated, and longer ones cut."""


class StageForecast(NamedTuple):
    name: str
    tuples: int
    runs: int
    """Of each tuple."""
    core_seconds: float
    wall_seconds: float


class Pace(NamedTuple):
    """Measured time over predicted time."""

    overall: float
    of_the_best: float
    """Of the better tuples, whose trails settle sooner and so make cheaper steps."""


class Counts(NamedTuple):
    """What the user gave, or None for a default."""

    explore_runs: int | None
    top: int | None
    runs: int | None
    confirming: Confirming


@dataclass(frozen=True)
class Forecast:
    """A study from its start, with the confirmation at its cap."""

    instance: str
    cores: int
    preparation_seconds: float
    """What it took to collect the tours that meet the target."""
    stages: list[StageForecast]
    least_confirmation: StageForecast
    trial_runs: int
    price: float | None
    """Of one core-hour."""

    @property
    def wall_seconds(self) -> float:
        return self.preparation_seconds + sum(stage.wall_seconds for stage in self.stages)

    @property
    def least_wall_seconds(self) -> float:
        """If the winner needs only the shortest confirmation."""
        saved = self.stages[-1].wall_seconds - self.least_confirmation.wall_seconds
        return self.wall_seconds - saved

    @property
    def core_hours(self) -> float:
        """Those that the job holds, busy or not."""
        return self.wall_seconds * self.cores / 3600

    @property
    def cost(self) -> float | None:
        return None if self.price is None else self.price * self.core_hours

    def as_json(self) -> dict[str, Any]:
        names = (
            *("instance", "cores", "wall_seconds", "least_wall_seconds", "preparation_seconds"),
            *("core_hours", "price", "cost", "trial_runs"),
        )
        stages = [stage._asdict() for stage in self.stages]
        return {"dry_run": True, **{name: getattr(self, name) for name in names}, "stages": stages}


def forecast(
    setup: Setup,
    design: Design,
    optimal_tour: GivenTour | None,
    counts: Counts,
    cores: int | None,
    price: float | None,
    job: Job,
) -> Forecast:
    """Time a trial on this job's cores, and predict the study on `cores` that are as fast."""
    protocol, cores = setup.protocol, int(cores or parallel.world().cores)
    plain = setup.solver()
    for parameters in design.complete.values():
        plain.check(parameters)
    started = time.monotonic()
    known = known_for(setup, design.complete, optimal_tour, [], job)
    preparation = time.monotonic() - started
    plan = knowing(setup.plan("trial", design.complete, 1), setup, known)
    solver = plan.solvers[0]
    pace, trial_runs = _trial(plan, setup.method.budgets, job)

    # Success favours dear runs, so the dearer half stands in for the tuples that will be chosen.
    by_cost = sorted(setup.complete(design.own).values(), key=solver.predicted_seconds)
    likely = by_cost[3 * len(by_cost) // 4]
    top = dict.fromkeys(range(min(counts.top or protocol.top, len(by_cost))), likely)
    sharing = min(cores, job.ranks_per_colony or solver.useful_ranks(likely))

    def stage(name: str, tuples: Tuples, runs: int | None, effort: Effort) -> StageForecast:
        each = list(map(solver.predicted_seconds, tuples.values()))
        runs = int(runs or effort.runs(sum(each)))
        scale = pace.overall if name == "explore" else pace.of_the_best
        total, longest = scale * runs * sum(each), scale * max(each) / sharing
        return StageForecast(name, len(each), runs, total, max(total / cores, longest))

    shortest, longest = (
        stage("confirm", {0: likely}, runs, protocol.confirm)
        for runs in counts.confirming.limits(protocol, solver.predicted_seconds(likely))
    )
    stages = [
        stage("explore", design.complete, counts.explore_runs, protocol.explore),
        stage("exploit", top, counts.runs, protocol.exploit),
        longest,
    ]
    return Forecast(setup.instance.name, cores, preparation, stages, shortest, trial_runs, price)


def _trial(plan: Plan, budgets: tuple[str, ...], job: Job) -> tuple[Pace, int]:
    """The pace, and the number of runs that were timed."""
    solver = plan.solvers[0]
    by_cost = sorted(plan.tuples.values(), key=solver.predicted_seconds)
    tried = min(_TRIED_TUPLES, len(by_cost))
    spread = (by_cost[(2 * i + 1) * len(by_cost) // (2 * tried)] for i in range(tried))
    tuples = {i: _cut_short(parameters, budgets, solver) for i, parameters in enumerate(spread)}
    seconds = statistics.fmean(map(solver.predicted_seconds, tuples.values()))
    runs = max(1, min(int(_SHORTEST / max(seconds, 1e-6)), 50))
    trial = replace(plan, tuples=tuples, runs=runs)
    samples = samples_by_tuple(run_unstored(trial, replace(job, ranks_per_colony=1)).outcomes)
    world = parallel.world()
    crowding = max(1.0, min(world.size, tried * runs) / world.cores)  # ranks that take turns
    order = sorted(samples, key=lambda index: samples[index].mean)

    def pace(indices: list[int]) -> float:
        measured = sum(samples[index].seconds or 0.0 for index in indices) / crowding
        return measured / sum(solver.predicted_seconds(tuples[index]) for index in indices)

    return Pace(pace(order), pace(order[: -(-tried // 3)])), tried * runs


def _cut_short(parameters: Parameters, budgets: tuple[str, ...], solver: Solver) -> Parameters:
    share = _LONGEST / max(solver.predicted_seconds(parameters), _LONGEST)
    cut = {name: share * float(parameters[name]) for name in budgets if name in parameters}
    whole = {name: max(2, round(value)) for name, value in cut.items() if name != "time"}
    return {**parameters, **cut, **whole} if share < 1 else parameters
