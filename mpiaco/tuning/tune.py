"""Tune a solver across instances: describe them, group them, race in each group, and check."""

import numbers
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems import Opaque, Problem
from mpiaco.problems.sources import City
from mpiaco.runs import Parameters, Value
from mpiaco.study.checks import check_choice, check_counts, check_output, check_seed_and_target
from mpiaco.study.location import default_path
from mpiaco.study.outside import Prepared, SolverSource, files_of
from mpiaco.study.protocol import DEFAULT_INSTANCE, chosen_seed
from mpiaco.study.setup import given_options
from mpiaco.study.spacefile import SpaceSource
from mpiaco.study.stage import Job, Progress
from mpiaco.study.store import claim_study
from mpiaco.study.tuples import write_tuples
from mpiaco.tuning import check, clustering, probing
from mpiaco.tuning.binding import bind
from mpiaco.tuning.features import matrix, structure
from mpiaco.tuning.heats import MOST_BUDGET, Heat, run_heats, shares
from mpiaco.tuning.instances import (
    ByInstance,
    Member,
    Sources,
    gather,
    held_out,
    labels_of,
    listed,
    optima_of,
)
from mpiaco.tuning.objective import OBJECTIVES, Objective
from mpiaco.tuning.race import LEAST_BUDGET
from mpiaco.tuning.result import Tuning
from mpiaco.tuning.stages import Runner
from mpiaco.tuning.stored import stored_tuning, stored_winners
from mpiaco.tuning.target import Target

MODES = ("single", "instance", "cluster")
FEATURES = ("structure", "probes")
BUDGET = 1000
_RUNS_AN_INSTANCE = 200
"""The default budget of --mode instance, for each instance."""
_RUNS_A_CLUSTER = 30
"""No more clusters are made than would get so many runs each."""


@collective
def tune(
    instances: Sources = (),
    *,
    start: City = None,
    end: City = None,
    open: bool = False,
    test: Sources = (),
    hold_out: float | None = None,
    mode: str = "single",
    budget: int | None = None,
    space: SpaceSource | None = None,
    objective: str = "gap",
    target: float | None = None,
    target_gap: float | None = None,
    optima: ByInstance | None = None,
    features: str | None = None,
    clusters: int | None = None,
    labels: ByInstance | None = None,
    check_runs: int | None = None,
    width: int | None = None,
    seed: int | None = None,
    study: str | Path | None = None,
    output: str | Path | None = None,
    solver: SolverSource | None = None,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **fixed: Value | None,
) -> Tuning:
    """Find one configuration for the instances, one for each, or one for each cluster of them.

    The search makes at most `budget` runs. Its winners then meet the default on fresh seeds, and
    on the `test` instances. Further keywords are the solver's options, and fix what they name.
    `output` is a CSV file for the winners, in the form that `exploit` takes as `tuples`.
    """
    check_seed_and_target(seed, target)
    _check_choices(mode, features, clusters, objective, target, target_gap)
    check_counts(LEAST_BUDGET, MOST_BUDGET, budget=budget)
    check_counts(2, check.RUNS_AN_INSTANCE, check_runs=check_runs)
    check_counts(4, width=width)
    seed, options = chosen_seed(seed), given_options(fixed)
    instances, test = listed(instances) or [DEFAULT_INSTANCE] * (solver is None), listed(test)
    others = [space, optima, labels, study, *files_of(solver)]
    train, tests = gather(instances, test, solver is not None, others, (start, end, open))
    if hold_out is not None:
        train, tests = held_out(train, tests, hold_out, seed)
    members, training = train + tests, len(train)
    problems = [member.problem for member in members]
    truth = None if labels is None else labels_of(members, labels)
    known = optima_of(members, optima)
    outside = None if solver is None else Prepared(solver, space)
    if outside and space is not None and outside.space_source is not space:
        raise InputError("give the solver's parameters once: --parameters or --space")
    subject = Target(problems, training, options, space, outside)
    aim = Objective(objective, target, target_gap or 0.0, "time" in subject.fixed and not outside)

    budget = int(budget or max(BUDGET, _RUNS_AN_INSTANCE * training * (mode == "instance")))
    if not features and not isinstance(problems[0], Opaque):
        features = "structure"
    elif not features and (mode == "cluster" or (mode == "instance" and training > 1)):
        features = "probes"
    probes = probing.probes(subject, budget, training, seed) if features == "probes" else []
    racing = budget - len(probes) * training
    _check_budget(budget, racing, training, training if mode == "instance" else clusters or 1)
    described = list(map(structure, problems)) if features == "structure" else []

    settings = {
        **{"mode": mode, "budget": budget, "seed": seed, "solver": subject.identity},
        **{"objective": asdict(aim), "features": features, "clusters": clusters, "width": width},
        **{"space": subject.space.to_record(), "fixed": subject.fixed, "default": subject.default},
        **{"training": training, "optima": known[:training]},
    }
    path = Path(study) if study else _default_study(instances, members)
    check_output(output, path, *others, *(member.path for member in members))
    with claim_study(path) as writer:
        places = bind(writer, settings, problems[:training], problems[training:], overwrite)
        places = [*range(training), *places]
        solvers = dict(zip(places, subject.solvers, strict=True))
        runner = Runner(
            writer,
            [solvers.get(place, solvers[0]) for place in range(len(writer.instances))],
            {**settings, "outside": outside and outside.record()},
            Job(overwrite, ranks_per_colony, progress),
        )
        if probes:
            described = probing.describe(probes, problems, places, seed, runner)
        groups = _groups(mode, described[:training], training, racing, clusters)
        winners = stored_winners(writer, max(groups) + 1) or _race(
            groups, racing, width, seed, subject, aim, known, runner
        )
        configurations = [subject.parameters(each) for each in (subject.default, *winners)]

        rows = _rows(problems, places, groups, described, known, truth)
        checked = [*check.checked_training(groups, budget), *range(training, len(rows))]
        chosen = {places[each]: rows[each]["cluster"] + 1 for each in checked}
        runs = int(check_runs or check.default_runs(chosen, len(winners) + 1, len(tests), budget))
        by_place = dict(zip(places, problems, strict=True))
        requests = check.check_requests(configurations, by_place, chosen, runs, seed)
        notes = {"instances": rows, "check_runs": runs, "checked": checked}
        runner.run_all("check", requests, slower=subject.slowdown(winners), **notes)
    if output is not None:
        write_tuples(output, dict(enumerate(configurations[1:])))
    return stored_tuning(writer, runner.search_seconds)


def _check_choices(
    mode: str,
    features: str | None,
    clusters: int | None,
    objective: str,
    target: float | None,
    target_gap: float | None,
) -> None:
    check_choice("mode", mode, MODES)
    check_choice("features", features, FEATURES)
    check_choice("objective", objective, OBJECTIVES)
    check_counts(clusters=clusters)
    if clusters and mode != "cluster":
        raise InputError("--clusters needs --mode cluster")
    if target_gap is not None:
        if not (isinstance(target_gap, numbers.Real) and 0 <= target_gap < 1e300):
            raise InputError(
                f"--target-gap is a gap of 0 or more, such as 0.01, not {target_gap!r}"
            )
        if target is not None:
            raise InputError("give --target or --target-gap, not both")


def _check_budget(budget: int, racing: int, training: int, races: int) -> None:
    if races > training:
        raise InputError(f"{training:,} training instances cannot make {races:,} clusters")
    if racing < LEAST_BUDGET * races:
        probes = f", after {budget - racing:,} probing runs" * (racing < budget)
        raise InputError(
            f"--budget {budget:,} is too small: a race needs {LEAST_BUDGET} runs, and there "
            f"{f'are {races:,}' if races > 1 else 'is one'}{probes}"
        )


def _default_study(sources: Sequence[Any], members: Sequence[Member]) -> Path:
    path = default_path(members[0].problem)
    if len(members) == 1:
        return path
    first = sources[0]
    is_folder = isinstance(first, str | Path) and os.path.isdir(first)  # noqa: PTH112
    stem = Path(first).resolve().name if is_folder else path.stem
    more = f"+{len(sources) - 1}" * (len(sources) > 1)
    return path.with_name(f"{stem[:100]}{more}-tuning.h5")


def _groups(
    mode: str, described: Sequence[dict[str, float]], training: int, budget: int, count: int | None
) -> list[int]:
    if mode == "cluster":
        return clustering.cluster(matrix(described), budget // _RUNS_A_CLUSTER, count)
    return list(range(training)) if mode == "instance" else [0] * training


def _race(
    groups: Sequence[int],
    budget: int,
    width: int | None,
    seed: int,
    subject: Target,
    aim: Objective,
    known: Sequence[float | None],
    runner: Runner,
) -> list[Parameters]:
    optima = np.array([np.inf if each is None else each for each in known[: len(groups)]])
    members = [np.flatnonzero(np.equal(groups, own)).tolist() for own in range(max(groups) + 1)]
    budgets = shares(budget, list(map(len, members)))
    heats = [
        Heat(number, own, share, width, seed, subject, aim, optima)
        for number, (own, share) in enumerate(zip(members, budgets, strict=True))
    ]
    return run_heats(heats, subject, runner)


def _rows(
    problems: Sequence[Problem],
    places: Sequence[int],
    groups: Sequence[int],
    described: Sequence[dict[str, float]],
    known: Sequence[float | None],
    truth: Sequence[str] | None,
) -> list[dict[str, Any]]:
    """What the study keeps about each instance. A test instance joins its nearest neighbour."""
    training = len(groups)
    near, unlike = [0] * (len(problems) - training), [False] * (len(problems) - training)
    if described and near:
        near, unlike = clustering.nearest(*np.split(matrix(described), [training]))
    first = {each.fingerprint: n for n, each in reversed([*enumerate(problems[:training])])}
    near = [first.get(p.fingerprint, n) for p, n in zip(problems[training:], near, strict=True)]
    groups, unlike = [*groups, *(groups[each] for each in near)], [False] * training + unlike
    return [
        {
            "name": problem.name,
            "position": places[number],
            "cluster": groups[number],
            "unlike": unlike[number],
            "seen": problem.fingerprint in first,
            "features": described[number] if described else {},
            "optimum": known[number],
            "label": truth[number] if truth else None,
        }
        for number, problem in enumerate(problems)
    ]
