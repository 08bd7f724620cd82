"""A whole study: Explore, Exploit, Evaluate."""

import numbers
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems import Problem, load_problem
from mpiaco.problems.sources import City, with_ends
from mpiaco.runs import Value
from mpiaco.study.checks import check_counts
from mpiaco.study.collect import GivenTour
from mpiaco.study.design import design
from mpiaco.study.effort import Confirming
from mpiaco.study.exploit import exploit
from mpiaco.study.explore import explore
from mpiaco.study.forecast import Counts, Forecast, forecast
from mpiaco.study.location import Source, default_instance
from mpiaco.study.outside import SolverSource
from mpiaco.study.setup import Setup, Tuples, given_options
from mpiaco.study.spacefile import SpaceSource
from mpiaco.study.stage import Job, Progress
from mpiaco.study.store import read_study

if TYPE_CHECKING:
    from mpiaco.study.evaluation import Evaluation


@collective
def eee(
    instance: Source | None = None,
    *,
    start: City = None,
    end: City = None,
    open: bool = False,
    study: str | Path | None = None,
    preset: str | None = None,
    seed: int | None = None,
    target: float | None = None,
    optimal_tour: GivenTour | None = None,
    sampler: str | None = None,
    samples: int | None = None,
    space: SpaceSource | None = None,
    tuples: str | Path | Tuples | None = None,
    solver: SolverSource | None = None,
    rank_by: str | None = None,
    explore_iterations: int | None = None,
    explore_runs: int | None = None,
    top: int | None = None,
    runs: int | None = None,
    precision: float | None = None,
    max_confirm_runs: int | None = None,
    confirm_runs: int | None = None,
    bootstrap: int = 10_000,
    k: int = 10,
    dry_run: bool = False,
    cores: int | None = None,
    price: float | None = None,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **colony: Value | None,
) -> "Evaluation | Forecast":
    """Call `explore`, `exploit` and `evaluate` in turn. `runs` is the exploitation's.

    A `dry_run` stores nothing: it times a trial and returns a `Forecast`, for this job's cores or
    else for `cores`, at `price` a core-hour.
    """
    from mpiaco.study.evaluate import check_resampling, evaluate  # SciPy, on rank 0 alone

    check_counts(explore_runs=explore_runs, top=top, runs=runs)
    check_resampling(bootstrap, k)
    confirming = Confirming(precision, max_confirm_runs, confirm_runs)
    instance = with_ends(instance, start, end, open)
    _check_forecast(cores, price, dry_run)
    job: dict[str, Any] = {
        "overwrite": overwrite,
        "ranks_per_colony": ranks_per_colony,
        "progress": progress,
    }
    if dry_run:
        problem = _instance(instance, study, solver)
        setup = Setup.inheriting(
            {}, problem, seed, target, preset, given_options(colony), solver, space
        )
        tried = design(setup, sampler, samples, space, tuples, explore_iterations)
        counts = Counts(explore_runs, top, runs, confirming)
        return forecast(setup, tried, optimal_tour, counts, cores, price, Job(**job))

    path = explore(
        instance,
        study=study,
        preset=preset,
        seed=seed,
        target=target,
        optimal_tour=optimal_tour,
        sampler=sampler,
        samples=samples,
        space=space,
        tuples=tuples,
        solver=solver,
        rank_by=rank_by,
        explore_iterations=explore_iterations,
        runs=explore_runs,
        **{**job, **colony},
    ).study
    exploit(
        study=path,
        solver=solver,
        top=top,
        runs=runs,
        precision=precision,
        max_confirm_runs=max_confirm_runs,
        confirm_runs=confirm_runs,
        **job,
    )
    return evaluate(study=path, bootstrap=bootstrap, k=k, seed=seed)


def _instance(instance: Source | None, study: str | Path | None, solver: object) -> Problem:
    """The one that the study would use, found without claiming the study."""
    if instance is None and study is not None and Path(study).exists():
        instance = next(iter(read_study(study).instances), None)
    if instance is None:
        return default_instance(solver)
    return load_problem(instance, solver is not None)


def _check_forecast(cores: int | None, price: float | None, dry_run: bool) -> None:
    check_counts(cores=cores)
    if price is not None and not (isinstance(price, numbers.Real) and 0 <= price < 1e100):
        raise InputError(f"--price must be a number from 0 up, not {price!r}")
    for name, value in {"cores": cores, "price": price}.items():
        if value is not None and not dry_run:
            raise InputError(f"--{name} belongs to a forecast: add --dry-run")
