"""What a study would take, from a timed trial of a few of its tuples."""

import statistics
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from mpiaco import parallel
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Parameters, Solver
from mpiaco.study.collect import GivenTour, knowing, known_for
from mpiaco.study.effort import Confirming, round_seconds
from mpiaco.study.explore import Design
from mpiaco.study.setup import Setup
from mpiaco.study.stage import Job, Plan, run_unstored

_TRIED_TUPLES = 8
_TRIAL_SECONDS = 0.2
"""For each tuple that is tried: longer runs are cut short, and shorter ones repeated."""


class StageForecast(NamedTuple):
    name: str
    tuples: int
    runs: int
    """Of each tuple."""
    core_seconds: float
    wall_seconds: float


@dataclass(frozen=True)
class Forecast:
    """A study from its start, with the confirmation at its cap."""

    instance: str
    cores: int
    stages: list[StageForecast]
    trial_runs: int
    price: float | None
    """Of one core-hour."""

    @property
    def wall_seconds(self) -> float:
        return sum(stage.wall_seconds for stage in self.stages)

    @property
    def core_hours(self) -> float:
        """Those that the job holds, busy or not."""
        return self.wall_seconds * self.cores / 3600

    @property
    def cost(self) -> float | None:
        return None if self.price is None else self.price * self.core_hours

    def as_json(self) -> dict[str, Any]:
        names = ("instance", "cores", "wall_seconds", "core_hours", "price", "cost", "trial_runs")
        stages = [stage._asdict() for stage in self.stages]
        return {"dry_run": True, **{name: getattr(self, name) for name in names}, "stages": stages}


def forecast(
    setup: Setup,
    design: Design,
    optimal_tour: GivenTour | None,
    counts: tuple[int | None, int | None, int | None],
    confirming: Confirming,
    price: float | None,
    job: Job,
) -> Forecast:
    """`counts` are the exploration's runs, the top tuples and their runs, where they were given."""
    protocol, cores = setup.protocol, parallel.world().cores
    known = known_for(setup, design.complete, optimal_tour, [], job)
    plan = knowing(setup.plan("trial", design.complete, 1), setup, known)
    solver = plan.solvers[0]
    for parameters in design.complete.values():
        solver.check(parameters)
    pace, trial_runs = _trial(plan, setup.method.budgets, job)

    # Success favours dear runs, so the dearer half stands in for the tuples that will be chosen.
    by_cost = sorted(setup.complete(design.own).values(), key=solver.predicted_seconds)
    likely = by_cost[3 * len(by_cost) // 4]
    top = dict.fromkeys(range(min(counts[1] or protocol.top, len(by_cost))), likely)
    seconds, stages = solver.predicted_seconds(likely), []
    for name, tuples, runs in [
        (
            "explore",
            design.complete,
            counts[0] or protocol.explore.runs(round_seconds(solver, design.complete)),
        ),
        ("exploit", top, counts[2] or protocol.exploit.runs(len(top) * seconds)),
        ("confirm", {0: likely}, confirming.limits(protocol, seconds)[1]),
    ]:
        each = [pace * solver.predicted_seconds(parameters) for parameters in tuples.values()]
        total = runs * sum(each)
        longest = max(each) / min(cores, job.ranks_per_colony or solver.useful_ranks(likely))
        stages.append(StageForecast(name, len(each), int(runs), total, max(total / cores, longest)))
    return Forecast(setup.instance.name, cores, stages, trial_runs, price)


def _trial(plan: Plan, budgets: tuple[str, ...], job: Job) -> tuple[float, int]:
    """The measured time over the predicted time, and the number of runs that were timed."""
    solver = plan.solvers[0]
    by_cost = sorted(plan.tuples.values(), key=solver.predicted_seconds)
    tried = min(_TRIED_TUPLES, len(by_cost))
    spread = (by_cost[(2 * i + 1) * len(by_cost) // (2 * tried)] for i in range(tried))
    tuples = {i: _cut_short(parameters, budgets, solver) for i, parameters in enumerate(spread)}
    seconds = statistics.fmean(map(solver.predicted_seconds, tuples.values()))
    runs = max(1, min(int(_TRIAL_SECONDS / max(seconds, 1e-6)), 50))
    found: list[Outcomes] = []
    run_unstored(
        replace(plan, tuples=tuples, runs=runs), replace(job, ranks_per_colony=1), found.append
    )
    return float(Outcomes.concatenate(found).seconds.mean()) / seconds, tried * runs


def _cut_short(parameters: Parameters, budgets: tuple[str, ...], solver: Solver) -> Parameters:
    share = _TRIAL_SECONDS / max(solver.predicted_seconds(parameters), _TRIAL_SECONDS)
    cut = {name: share * float(parameters[name]) for name in budgets if name in parameters}
    whole = {name: max(2, round(value)) for name, value in cut.items() if name != "time"}
    return {**parameters, **cut, **whole} if share < 1 else parameters
