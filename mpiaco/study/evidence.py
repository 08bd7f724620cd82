"""The runs that an evaluation rests on, from a study or from a table of costs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.problems import Problem, load_instance
from mpiaco.runs import Parameters
from mpiaco.study.known import Known
from mpiaco.study.location import Source, reading
from mpiaco.study.sample import Sample, samples_by_tuple
from mpiaco.study.stage import missing_runs
from mpiaco.study.store import Study
from mpiaco.study.tuples import read_costs

LARGEST_COST = 1e100

_DESCRIBED = ("exploit", "explore", "solve")
"""The stages whose tuples can be evaluated, in order of preference."""


@dataclass(frozen=True, eq=False)
class Evidence:
    problem: Problem | None
    samples: Mapping[int, Sample]
    """The runs on which tuples are compared."""
    all_costs: Floats
    """Every run's cost, from whatever stage. Failed runs have none."""
    confirmation: tuple[int, Sample] | None = None
    """The tuple that was chosen on `samples`, and its later runs."""
    parameters: Mapping[int, Parameters] = field(default_factory=dict)
    stage: str | None = None
    target: float | None = None
    preset: str | None = None
    notes: tuple[str, ...] = ()
    study: Path | None = None
    known: Known | None = None
    precision: float | None = None
    """What the confirmation was sized for."""

    def __post_init__(self) -> None:
        if not len(self.all_costs):
            raise InputError("every run failed, so there is nothing to evaluate")
        extreme = self.all_costs[np.abs(self.all_costs).argmax()]
        if not abs(extreme) <= LARGEST_COST:
            raise InputError(f"the cost {extreme:g} is beyond the limit of {LARGEST_COST:g}")


def from_table(instance: Source | None, path: str | Path) -> Evidence:
    """Any solver's costs. With no instance named, nothing is assumed about the optimum."""
    costs = read_costs(Path(path))
    return Evidence(
        problem=None if instance is None else load_instance(instance),
        samples={index: Sample(part) for index, part in costs.items()},
        all_costs=np.concatenate(list(costs.values())),
    )


def from_study(instance: Source | None, study: str | Path | Study | None) -> Evidence:
    """The runs of the given study, or else of the instance's default one."""
    stored = study if isinstance(study, Study) else reading(instance, study)
    path = stored.path
    runs = {
        name: samples
        for name in (*_DESCRIBED, "confirm")
        if name in stored.stages and (samples := samples_by_tuple(stored.outcomes(name)))
    }
    described = next((name for name in _DESCRIBED if name in runs), None)
    if described is None:
        raise InputError(f"{path} holds no finished run of explore, exploit or solve")

    confirmation = next(iter(runs.get("confirm", {}).items()), None)
    notes = [
        f"The {name} stage lacks {missing:,} of its runs. Repeat the command to finish it."
        for name in (described, *(["confirm"] if confirmation else []))
        if (missing := missing_runs(stored, name))
    ]
    if not confirmation and described != "solve":
        notes.append("No winner has been confirmed. Run exploit to judge one on fresh runs.")
    notes += _failure_notes(stored, list(runs))
    stage = stored.stages[described]
    return Evidence(
        problem=stored.instances[0],
        samples=runs[described],
        all_costs=np.concatenate(
            [part.finished for each in runs.values() for part in each.values()]
        ),
        confirmation=confirmation,
        parameters=stage.tuples,
        stage=described,
        target=stage.settings.get("target"),
        preset=stage.settings.get("preset"),
        notes=tuple(notes),
        study=path,
        known=Known.stored_in(stage.settings),
        precision=stored.stages["confirm"].settings.get("precision") if confirmation else None,
    )


def _failure_notes(study: Study, stages: list[str]) -> Iterator[str]:
    for name in stages:
        outcomes = study.outcomes(name)
        if len(failed := np.flatnonzero(np.isinf(outcomes.cost))):
            said = (outcomes.failure(failed[0]) or "").strip() or "it found no solution"
            yield (
                f"{len(failed):,} of the {len(outcomes):,} runs of {name} failed, and count as "
                f"misses. The first: {said.splitlines()[0]}"
            )
