"""The Explore stage: a few short runs of many tuples."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpiaco.colony.options import BUDGETS
from mpiaco.colony.settings import default_space, resolve
from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.runs import Parameters, Value
from mpiaco.study.checks import check_choice, check_counts, check_output
from mpiaco.study.location import Source, opening
from mpiaco.study.protocol import RANKINGS
from mpiaco.study.ranking import Ranking, costs_by_tuple, rank_by_statistic, trials
from mpiaco.study.samplers import SAMPLERS, sample
from mpiaco.study.setup import (
    OPTION_TYPES,
    Setup,
    Tuples,
    given_options,
    load_tuples,
    refuse_clash,
    varied_names,
)
from mpiaco.study.space import Space, read_space
from mpiaco.study.stage import Job, Progress, run_stage
from mpiaco.study.store import Study
from mpiaco.study.tuples import write_tuples

Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Exploration(Ranking):
    rank_by: str

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "rank_by": self.rank_by}


@collective
def explore(
    instance: Source | None = None,
    *,
    study: str | Path | None = None,
    preset: str | None = None,
    seed: int | None = None,
    target: float | None = None,
    sampler: str | None = None,
    samples: int | None = None,
    space: str | Path | Bounds | None = None,
    tuples: str | Path | Tuples | None = None,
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
    check_counts(samples=samples, runs=runs, explore_iterations=explore_iterations)
    check_choice("sampler", sampler, SAMPLERS)
    check_choice("rank-by", rank_by, RANKINGS)
    if tuples is not None and (sampler, samples, space) != (None, None, None):
        raise InputError("--tuples takes the place of --sampler, --samples and --space")

    with opening(instance, study) as (writer, problem):
        check_output(output, instance, writer.path, space, tuples)
        setup = Setup.inheriting({}, problem, seed, target, preset, given_options(colony))
        own = setup.with_budget(explore_iterations) if explore_iterations else setup
        if tuples is None:
            design, notes = _sample(own, sampler, samples, space)
        else:
            design, notes = load_tuples(tuples, own.colony), {}
        complete = own.complete(design, setup.protocol.explore_shorter)
        runs = runs or setup.affordable_runs(setup.protocol.explore, complete)
        rank_by, varied = rank_by or setup.protocol.rank_by, varied_names(design)
        plan = setup.plan("explore", complete, runs, rank_by=rank_by, varied=varied, **notes)
        outcomes, seconds = run_stage(writer, plan, Job(overwrite, ranks_per_colony, progress))

    costs = costs_by_tuple(outcomes)
    order = rank_by_statistic(costs, rank_by)
    if output is not None:
        fixed = {name: value for name, value in setup.colony.items() if name not in BUDGETS}
        write_tuples(output, {index: {**design[index], **fixed} for index in order})
    ranked = trials(order, complete, costs)
    return Exploration(problem.name, writer.path, ranked, varied, seconds, rank_by)


def explored_order(study: Study) -> list[int]:
    """The indices of a stored exploration, in the order that its `rank_by` gives them."""
    costs = costs_by_tuple(study.outcomes("explore"))
    return rank_by_statistic(costs, study.stages["explore"].settings["rank_by"])


def best_explored(study: Study, count: int) -> dict[int, Parameters]:
    """The top tuples of a stored exploration, with just the parameters that it varied."""
    stage = study.stages["explore"]
    return {
        index: {
            name: stage.tuples[index][name]
            for name in stage.settings["varied"]
            if name in stage.tuples[index]
        }
        for index in explored_order(study)[:count]
    }


def _sample(
    setup: Setup, sampler: str | None, samples: int | None, given: str | Path | Bounds | None
) -> tuple[Tuples, dict[str, Any]]:
    """The tuples, and the settings that say how they were drawn."""
    if given is None:
        algorithm = resolve(setup.colony, setup.instance).algorithm
        free = {
            name: ends
            for name, ends in default_space(algorithm).items()
            # --alpha fixes each caste's alpha too.
            if setup.colony.keys().isdisjoint([name, name.rpartition("_")[2]])
        }
        if not free:
            return {0: {}}, {}
        space = Space.from_bounds(free)
    elif isinstance(given, str | Path):
        space = read_space(given, OPTION_TYPES)
        refuse_clash(setup.colony, list(space.names), str(given))
    else:
        # Whole-number ends must not make whole numbers of a real option.
        real = [name for name in given if OPTION_TYPES.get(name) is float]
        space = Space.from_bounds({**given, **{name: _real(given[name]) for name in real}})
        refuse_clash(setup.colony, list(space.names), "the space")
    sampler = sampler or setup.protocol.sampler
    samples = int(samples or setup.protocol.samples(sampler))
    notes = {"sampler": sampler, "samples": samples, "space": space.to_record()}
    return sample(space, sampler, samples, setup.seed), notes


def _real(ends: tuple[float, float]) -> tuple[float, float]:
    low, high = ends
    return float(low), float(high)
