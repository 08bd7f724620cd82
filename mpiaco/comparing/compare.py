"""Run several configurations on several instances at one budget."""

import math
import os
from pathlib import Path

from mpiaco.colony.options import BUDGETS
from mpiaco.comparing.comparison import Comparison
from mpiaco.comparing.configurations import Configuration, Configurations, read_configurations
from mpiaco.comparing.stored import STAGE, stored_comparison
from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems import Problem, load_problem
from mpiaco.problems.sources import City, with_ends
from mpiaco.runs import Parameters, Value
from mpiaco.study.checks import check_counts, check_seed_and_target
from mpiaco.study.location import Source, default_path, opening
from mpiaco.study.methods import Method, method_for
from mpiaco.study.outside import Prepared, SolverSource
from mpiaco.study.protocol import chosen_seed
from mpiaco.study.setup import given_options, overlay, varied_names
from mpiaco.study.stage import Job, Plan, Progress, run_stage
from mpiaco.tuning.instances import Sources, gather, listed
from mpiaco.words import distinct

RUNS = 40
"""Enough to find a difference of one standard deviation among up to five configurations."""
MOST_CONTRASTS = 50_000


@collective
def compare(
    instances: Sources | None = None,
    configurations: Configurations = (),
    *,
    start: City = None,
    end: City = None,
    open: bool = False,
    runs: int | None = None,
    seed: int | None = None,
    target: float | None = None,
    study: str | Path | None = None,
    solver: SolverSource | None = None,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **shared: Value | None,
) -> Comparison:
    """Give each configuration `runs` runs on each instance, and say which is better, if any is.

    A configuration is words such as "mmas rho=0.1", a mapping of options, or a study, for its
    winner or its tuned parameters. A mapping of configurations names them. Further keywords are
    options for those that do not set them, and `evaluations` or `time` is the budget of all.
    """
    check_counts(2, runs=runs)
    check_seed_and_target(seed, target)
    options = given_options(shared)
    problems = [
        load_problem(with_ends(each, start, end, open), solver is not None)
        for each in _load(instances, solver is not None, study)
    ]
    if study is None and problems:
        study = _default_study(problems)
    named = problems[0] if problems else with_ends(None, start, end, open)
    with opening(named, study, solver) as (writer, first):
        problems = problems or [first, *writer.instances[1:]]
        if target is not None and len(problems) > 1:
            raise InputError(f"--target is one instance's cost, and there are {len(problems)}")
        outside = None if solver is None else Prepared(solver)
        methods = [method_for(problem, outside) for problem in problems]
        algorithms = list(dict.fromkeys(name for each in methods for name in each.algorithms))
        rivals = read_configurations(configurations, algorithms)
        _check_size(len(rivals), len(problems))

        # A further configuration then leaves the stored runs their indices.
        tuples = {
            place * len(problems) + position: parameters
            for position, (problem, method) in enumerate(zip(problems, methods, strict=True))
            for place, parameters in enumerate(_at_one_budget(rivals, options, problem, method))
        }
        plan = Plan(
            STAGE,
            problems,
            [method.solver() for method in methods],
            tuples,
            int(runs or RUNS),
            chosen_seed(seed),
            binding={"solver": methods[0].identity},
            notes={
                "configurations": [rival.name for rival in rivals],
                "instances": distinct(problem.name for problem in problems),
                "target": None if target is None else float(target),
                "varied": varied_names(tuples),
            },
            solver_of={index: index % len(problems) for index in tuples},
        )
        if any("time" in parameters for parameters in tuples.values()):
            # Ranks that share a run are part of its budget, which must not hang on the job's size.
            ranks_per_colony = 1 if ranks_per_colony is None else ranks_per_colony
        _, seconds = run_stage(writer, plan, Job(overwrite, ranks_per_colony, progress))
    return stored_comparison(writer, seconds)


def _load(instances: Sources | None, opaque: bool, study: str | Path | None) -> list[Problem]:
    if instances is None:
        return []
    sources = listed(instances)
    problems: dict[str, Problem] = {}
    for problem in (each for source in sources for each in _named_by(source, opaque, study)):
        if earlier := problems.get(problem.fingerprint):
            raise InputError(f"{problem.name} is the same instance as {earlier.name}: give it once")
        problems[problem.fingerprint] = problem
    return list(problems.values())


def _named_by(source: Source, opaque: bool, study: str | Path | None) -> list[Problem]:
    if isinstance(source, str | Path) and os.path.isdir(source):  # noqa: PTH112 (never raises)
        return [member.problem for member in gather(source, (), opaque, [study])[0]]
    return [load_problem(source, opaque)]


def _default_study(problems: list[Problem]) -> Path:
    paths = [default_path(problem) for problem in problems]
    stem = "+".join(path.stem for path in paths)
    if len(paths) > 1 and len(stem) > 60:
        stem = f"{paths[0].stem[:60]}+{len(paths) - 1}-more"
    return paths[0].with_stem(stem)


def _check_size(configurations: int, instances: int) -> None:
    if (count := math.comb(configurations, 2) * instances) > MOST_CONTRASTS:
        raise InputError(
            f"{configurations:,} configurations make {count:,} pairs over the instances, and the "
            f"limit is {MOST_CONTRASTS:,}. To choose among many, use explore or tune"
        )


def _at_one_budget(
    rivals: list[Configuration], shared: Parameters, problem: Problem, method: Method
) -> list[Parameters]:
    """Every option of each configuration. With no budget given, all get the least of their own."""
    budget = {name: shared[name] for name in method.budgets if name in shared}
    own: list[Parameters] = []
    for rival in rivals:
        try:
            own.append(method.complete(overlay({**shared, **rival.on(problem, method)}, budget)))
        except InputError as error:
            raise InputError(f"in the configuration {rival.name!r}, {error}") from None
    if "iterations" in budget and len(ants := sorted({each.get("ants", 1) for each in own})) > 1:
        raise InputError(
            f"--iterations is no equal budget for {ants[0]} and {ants[-1]} ants: "
            "give --evaluations or --time"
        )
    if budget or not method.budgets:
        return own
    tours, seconds = (min(column) for column in zip(*map(_limits, own), strict=True))
    budget = {"evaluations": int(tours)} if tours < math.inf else {"time": seconds}
    return [method.complete(overlay(parameters, budget)) for parameters in own]


def _limits(parameters: Parameters) -> tuple[float, float]:
    """A run's budget in evaluations, and that in seconds."""
    iterations, evaluations, seconds = (float(parameters.get(name, math.inf)) for name in BUDGETS)
    return min(iterations * float(parameters.get("ants", 1)), evaluations), seconds
