"""The runs that an evaluation rests on, from a study or from a table of costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mpiaco.errors import InputError
from mpiaco.problems import load_instance
from mpiaco.runs import Parameters
from mpiaco.stats.families import Floats
from mpiaco.study.location import Source, default_path
from mpiaco.study.protocol import DEFAULT_INSTANCE
from mpiaco.study.ranking import costs_by_tuple
from mpiaco.study.revision import instance_change
from mpiaco.study.stage import missing_runs
from mpiaco.study.store import read_study
from mpiaco.study.tuples import read_costs

LARGEST_COST = 1e100

_DESCRIBED = ("exploit", "explore", "solve")
"""The stages whose tuples can be evaluated, in order of preference."""


@dataclass(frozen=True, eq=False)
class Evidence:
    instance: str | None
    optimum: float | None
    costs: Mapping[int, Floats]
    """The runs on which tuples are compared."""
    all_costs: Floats
    """Every run's cost, from whatever stage."""
    confirmation: tuple[int, Floats] | None = None
    """The tuple that was chosen on `costs`, and its later runs."""
    parameters: Mapping[int, Parameters] = field(default_factory=dict)
    stage: str | None = None
    target: float | None = None
    preset: str | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        extreme = self.all_costs[np.abs(self.all_costs).argmax()]
        if not abs(extreme) <= LARGEST_COST:
            raise InputError(f"the cost {extreme:g} is beyond the limit of {LARGEST_COST:g}")


def from_table(instance: Source | None, path: str | Path) -> Evidence:
    """Any solver's costs. With no instance named, nothing is assumed about the optimum."""
    costs = read_costs(Path(path))
    named = None if instance is None else load_instance(instance)
    return Evidence(
        instance=named.name if named else None,
        optimum=named.optimum if named else None,
        costs=costs,
        all_costs=np.concatenate(list(costs.values())),
    )


def from_study(instance: Source | None, study: str | Path | None) -> Evidence:
    """The runs of the given study, or else of the instance's default one."""
    named = None if instance is None else load_instance(instance)
    if study is None:
        named = named or load_instance(DEFAULT_INSTANCE)
        study = default_path(named)
    path = Path(study)
    stored = read_study(path)
    runs = {
        name: costs
        for name in (*_DESCRIBED, "confirm")
        if name in stored.stages and (costs := costs_by_tuple(stored.outcomes(name)))
    }
    described = next((name for name in _DESCRIBED if name in runs), None)
    if described is None:
        raise InputError(f"{path} holds no finished run of explore, exploit or solve")
    (problem,) = stored.instances
    if named and (change := instance_change(stored, [named])):
        raise InputError(f"{path} is another study: {change}")

    confirmation = next(iter(runs.get("confirm", {}).items()), None)
    notes = [
        f"The {name} stage lacks {missing:,} of its runs. Repeat the command to finish it."
        for name in (described, *(["confirm"] if confirmation else []))
        if (missing := missing_runs(stored, name))
    ]
    if not confirmation and described != "solve":
        notes.append("No winner has been confirmed. Run exploit to judge one on fresh runs.")
    stage = stored.stages[described]
    return Evidence(
        instance=problem.name,
        optimum=problem.optimum,
        costs=runs[described],
        all_costs=np.concatenate([part for costs in runs.values() for part in costs.values()]),
        confirmation=confirmation,
        parameters=stage.tuples,
        stage=described,
        target=stage.settings.get("target"),
        preset=stage.settings.get("preset"),
        notes=tuple(notes),
    )
