"""The Explore stage: a few runs of many tuples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems.sources import City, with_ends
from mpiaco.runs import Parameters, Value
from mpiaco.study.checks import check_choice, check_counts, check_output
from mpiaco.study.collect import GivenTour, knowing, known_for, solver_for
from mpiaco.study.design import design
from mpiaco.study.effort import announce, round_seconds
from mpiaco.study.known import Known, fixed_target
from mpiaco.study.location import Source, opening
from mpiaco.study.outside import SolverSource, files_of
from mpiaco.study.protocol import RANKINGS
from mpiaco.study.ranking import Ranking, costs_by_tuple, rank_by_statistic, trials
from mpiaco.study.revision import instance_change
from mpiaco.study.sample import Chance, samples_by_tuple
from mpiaco.study.setup import (
    Setup,
    Tuples,
    given_options,
    varied_names,
)
from mpiaco.study.spacefile import SpaceSource
from mpiaco.study.stage import Job, Progress, run_stage
from mpiaco.study.store import Study
from mpiaco.study.tuples import distinct, write_tuples


@dataclass(frozen=True, repr=False)
class Exploration(Ranking):
    rank_by: str

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "rank_by": self.rank_by}


@collective
def explore(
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
    runs: int | None = None,
    rank_by: str | None = None,
    explore_iterations: int | None = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **colony: Value | None,
) -> Exploration:
    """Sample the parameter space, or take `tuples`, then run each tuple and rank them.

    Further keywords are colony options, which later stages inherit. `explore_iterations` is a
    budget that they do not inherit. `output` is a CSV file for the ranked tuples.
    """
    check_counts(runs=runs)
    check_choice("rank-by", rank_by, RANKINGS)
    job = Job(overwrite, ranks_per_colony, progress)
    with opening(with_ends(instance, start, end, open), study, solver) as (writer, problem):
        check_output(output, instance, writer.path, space, tuples, optimal_tour, *files_of(solver))
        setup = Setup.inheriting(
            {}, problem, seed, target, preset, given_options(colony), solver, space
        )
        own, complete, notes = design(setup, sampler, samples, space, tuples, explore_iterations)
        stored = [] if overwrite else stored_settings(writer, setup, "explore")
        known = known_for(setup, complete, optimal_tour, stored, job)
        runs = runs or setup.protocol.explore.runs(
            round_seconds(solver_for(setup, known), complete)
        )
        rank_by = _rule(rank_by, setup, known, shortened=explore_iterations is not None)
        varied = varied_names(own)
        plan = setup.plan("explore", complete, runs, rank_by=rank_by, varied=varied, **notes)
        outcomes, seconds = run_stage(writer, announce(knowing(plan, setup, known)), job)
        order, success = _ranked(writer)

    if output is not None:
        fixed = {
            name: value for name, value in setup.colony.items() if name not in setup.method.budgets
        }
        write_tuples(output, {index: {**own[index], **fixed} for index in order})
    ranked = trials(order, complete, costs_by_tuple(outcomes))
    used = None if np.isnan(outcomes.hazard).all() else known
    return Exploration(problem.name, writer.path, ranked, varied, seconds, used, success, rank_by)


def stored_settings(study: Study, setup: Setup, *stages: str) -> list[dict[str, Any]]:
    """The settings of those of the stages that the study holds for this instance."""
    held = {} if instance_change(study, [setup.instance]) else study.stages
    return [held[name].settings for name in stages if name in held]


def explored_order(study: Study) -> list[int]:
    """The indices of a stored exploration, in the order that its `rank_by` gives them."""
    return _ranked(study)[0]


def _rule(asked: str | None, setup: Setup, known: Known | None, shortened: bool) -> str:
    """By default success, if the runs have the real budget and a target that they did not set."""
    has_target = known or fixed_target(setup.target, setup.instance)
    if asked == "success" and not has_target:
        raise InputError(
            f"--rank-by success needs --target, since no optimum of {setup.instance.name} is known"
        )
    return asked or (setup.protocol.rank_by if has_target and not shortened else "mean")


def _ranked(study: Study) -> tuple[list[int], dict[int, Chance]]:
    settings, outcomes = study.stages["explore"].settings, study.outcomes("explore")
    if settings["rank_by"] != "success":
        return rank_by_statistic(costs_by_tuple(outcomes), settings["rank_by"]), {}
    from mpiaco.study.winner import chance, choose_target, rank_explored  # SciPy, on rank 0 alone

    known, samples = Known.stored_in(settings), samples_by_tuple(outcomes)
    target = choose_target(fixed_target(settings["target"], study.instances[0]), [], known).value
    success = {index: chance(sample, target) for index, sample in samples.items()}
    return rank_explored(samples, success), success


def best_explored(study: Study, count: int) -> dict[int, Parameters]:
    """The top tuples of a stored exploration, with just the parameters that it varied."""
    stage = study.stages["explore"]
    order = explored_order(study)
    if "sampler" in stage.settings:  # A sample of choices repeats itself.
        order = list(distinct({index: stage.tuples[index] for index in order}))
    return {
        index: {
            name: stage.tuples[index][name]
            for name in stage.settings["varied"]
            if name in stage.tuples[index]
        }
        for index in order[:count]
    }
