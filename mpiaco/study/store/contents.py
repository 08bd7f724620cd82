"""A study in memory, and the changes that it is built from."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mpiaco.outcomes import Outcomes
from mpiaco.problems import Problem
from mpiaco.runs import Parameters


@dataclass(frozen=True)
class Stage:
    """What one stage was asked to run."""

    name: str
    settings: dict[str, Any]
    tuples: dict[int, Parameters]


class Tally(NamedTuple):
    """How far a stage has come."""

    runs: int
    planned: int | None
    failed: int
    best: float | None


@dataclass
class Change:
    """What one file holds. The study file changes an empty study, and each shard the one before.

    Whatever is dropped is dropped first.
    """

    instances: list[Problem] | None = None
    stages: dict[str, Stage] = field(default_factory=dict)
    added_tuples: dict[str, dict[int, Parameters]] = field(default_factory=dict)
    """For stages that an earlier change holds."""
    outcomes: dict[str, list[Outcomes]] = field(default_factory=dict)
    software: list[dict[str, str]] = field(default_factory=list)
    dropped_stages: list[str] = field(default_factory=list)

    def extend(self, later: "Change") -> None:
        for name in later.dropped_stages:
            self.stages.pop(name, None)
            self.outcomes.pop(name, None)
        for name in (*later.dropped_stages, *later.stages):
            self.added_tuples.pop(name, None)
        self.dropped_stages += later.dropped_stages
        if later.instances is not None:
            self.instances = later.instances
        self.stages.update(later.stages)
        for name, tuples in later.added_tuples.items():
            if name in self.stages:
                self.stages[name].tuples.update(tuples)
            else:
                self.added_tuples.setdefault(name, {}).update(tuples)
        self.software += [each for each in later.software if each not in self.software]
        for name, tables in later.outcomes.items():
            self.outcomes.setdefault(name, []).extend(tables)

    def tallies(self) -> dict[str, Tally]:
        found = {
            name: _tally(stage, self.outcomes.get(name, [])) for name, stage in self.stages.items()
        }
        if len(self.instances or ()) > 1:  # Their costs have no common scale.
            return {name: tally._replace(best=None) for name, tally in found.items()}
        return found


def _tally(stage: Stage, tables: list[Outcomes]) -> Tally:
    each = stage.settings.get("runs")
    planned = stage.settings.get("planned", each and each * len(stage.tuples))
    best = min((table.least_cost for table in tables), default=math.inf)
    failed = sum(table.failed_runs for table in tables)
    return Tally(sum(map(len, tables)), planned, failed, best if best < math.inf else None)


class Study:
    """Everything that a study holds."""

    def __init__(self, path: Path, contents: Change) -> None:
        self.path = path
        self._contents = contents
        self._tidy: dict[str, Outcomes] = {}

    @property
    def instances(self) -> list[Problem]:
        return list(self._contents.instances or ())

    @property
    def stages(self) -> dict[str, Stage]:
        """In the order in which they were added."""
        return dict(self._contents.stages)

    @property
    def software(self) -> list[dict[str, str]]:
        """Each set of versions that has made runs for this study."""
        return list(self._contents.software)

    def outcomes(self, stage: str) -> Outcomes:
        """The stage's finished runs in order of (index, run). An absent stage has none."""
        tables = self._contents.outcomes.get(stage)
        if not tables:
            return Outcomes.empty()
        if len(tables) > 1 or tables[0] is not self._tidy.get(stage):
            # Step by step, so that no more than two copies are alive at once.
            self._tidy.pop(stage, None)
            tables[:] = [Outcomes.concatenate(tables)]
            tables[0] = tables[0].sorted()
            tables[0] = self._tidy[stage] = _without_repeats(tables[0])
        return tables[0]


def _without_repeats(table: Outcomes) -> Outcomes:
    first = np.ones(len(table), bool)
    first[1:] = (np.diff(table.index) != 0) | (np.diff(table.run) != 0)
    return table if first.all() else table.select(first)
