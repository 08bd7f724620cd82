"""Write a study's runs as CSV, for other programs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.files import replace_atomically
from mpiaco.outcomes import Outcomes
from mpiaco.problems import Problem
from mpiaco.report.formats import EXPORT_FORMATS
from mpiaco.stats.runtime import best_so_far
from mpiaco.study.checks import check_choice, check_counts, check_output
from mpiaco.study.location import Source, reading
from mpiaco.study.store import Stage, Study
from mpiaco.tables import csv_line

_RUN_COLUMNS = ("run", "seed", "cost", "evaluations", "seconds", "hazard", "failure")
_RESERVED = ("stage", "instance", "index", "solution", *_RUN_COLUMNS)
_CELLS_AT_ONCE = 2**18
_MOST_POINTS = 100_000


@dataclass(frozen=True)
class Export:
    path: Path
    format: str
    runs: int
    left_out: int
    """Failed runs, which the formats of improvements have no way to show."""

    def as_json(self) -> dict[str, Any]:
        counts = {"runs": self.runs, "left_out": self.left_out}
        return {"output": str(self.path), "format": self.format, **counts}


@dataclass(frozen=True)
class _Group:
    """The runs of one tuple on one instance."""

    stage: Stage
    index: int
    problem: Problem
    runs: Outcomes
    """All those of the stage."""
    rows: NDArray[np.intp]

    def blocks(self, cells: int) -> Iterator[NDArray[np.intp]]:
        """The rows, in parts that are small enough to hold as text at `cells` a run."""
        step = max(1, _CELLS_AT_ONCE // max(cells, 1))
        return (self.rows[first : first + step] for first in range(0, len(self.rows), step))


def export(
    instance: Source | None = None,
    *,
    study: str | Path | None = None,
    output: str | Path | None = None,
    format: str = "csv",
    stages: Sequence[str] | str = (),
    solutions: bool = False,
    points: int = 100,
) -> Export:
    """Write the runs of the given `stages`, or of all, by default beside the study.

    "csv" has a row for each run, with its solution if `solutions`. "improvements" has one for each
    new best. "ioh" is IOHanalyzer's, with each run's best cost at up to `points` evaluation counts.
    """
    check_choice("format", format, EXPORT_FORMATS)
    check_counts(2, _MOST_POINTS, points=points)
    if solutions and format != "csv":
        raise InputError(f"--solutions belongs to --format csv, not {format}")
    stored = reading(instance, study)
    ending = "runs" if format == "csv" else format
    path = Path(output or stored.path.with_name(f"{stored.path.stem}-{ending}.csv"))
    check_output(path, instance, stored.path)

    groups = list(_groups(stored, [stages] if isinstance(stages, str) else stages))
    total = sum(len(group.rows) for group in groups)
    if format != "csv":
        groups = [kept for group in groups if len((kept := _traced(group)).rows)]
    if not groups:
        lack = "run with a record of its improvements: use --format csv" if total else "run"
        raise InputError(f"{stored.path} holds no finished {lack}")
    writers: dict[str, Callable[[], Iterator[str]]] = {
        "csv": lambda: _runs(groups, solutions),
        "improvements": lambda: _improvements(groups),
        "ioh": lambda: _ioh(groups, points),
    }
    with (
        replace_atomically(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.writelines(writers[format]())
    written = sum(len(group.rows) for group in groups)
    return Export(path, format, written, total - written)


def _groups(study: Study, names: Sequence[str]) -> Iterator[_Group]:
    stages, problems = study.stages, study.instances
    for name in dict.fromkeys(names or stages):
        check_choice("stage", name, stages)
        runs = study.outcomes(name)
        order = np.lexsort((runs.solver, runs.index))
        changes = np.diff(runs.index[order]).astype(bool) | np.diff(runs.solver[order]).astype(bool)
        for rows in np.split(order, np.flatnonzero(changes) + 1) if len(runs) else ():
            problem = problems[runs.solver[rows[0]] if len(problems) > 1 else 0]
            yield _Group(stages[name], int(runs.index[rows[0]]), problem, runs, rows)


def _traced(group: _Group) -> _Group:
    offsets, rows = group.runs.improved_at.offsets, group.rows
    return replace(group, rows=rows[offsets[rows + 1] > offsets[rows]])


def _texts(values: NDArray[np.float64]) -> list[str]:
    """Every digit, whole numbers without a point, and nothing for what is not finite."""
    if (np.abs(values) < 2**53).all() and not (values % 1).any():
        return list(map(str, values.astype(np.int64).tolist()))
    texts = list(map(repr, values.tolist()))
    for position in np.flatnonzero(~np.isfinite(values)).tolist():
        texts[position] = ""
    return texts


def _runs(groups: Sequence[_Group], solutions: bool) -> Iterator[str]:
    names = list(dict.fromkeys(name for each in groups for name in each.stage.tuples[each.index]))
    # A parameter such as a budget of `evaluations` must not share a column's name.
    columns = [f"parameter_{name}" if name in _RESERVED else name for name in names]
    yield csv_line([*_RESERVED[:3], *columns, *_RUN_COLUMNS, *["solution"] * solutions]) + "\n"
    for group in groups:
        stage, index, problem, runs = group.stage, group.index, group.problem, group.runs
        start = csv_line([stage.name, problem.name, index, *map(stage.tuples[index].get, names)])
        for rows in group.blocks(len(_RUN_COLUMNS) + solutions * problem.size):
            failures = [""] * len(rows)
            for place in np.flatnonzero(~np.isfinite(runs.cost[rows])).tolist():
                failures[place] = csv_line([runs.failure(rows[place]) or "no solution"])
            cells = [
                [start] * len(rows),
                map(str, runs.run[rows].tolist()),
                map(str, runs.seed[rows].tolist()),
                _texts(runs.cost[rows]),
                map(str, runs.evaluations[rows].tolist()),
                _texts(runs.seconds[rows]),
                _texts(runs.hazard[rows]),
                failures,
            ]
            if solutions:
                cells.append([" ".join(map(str, runs.solutions.row(r).tolist())) for r in rows])
            yield "\n".join(map(",".join, zip(*cells, strict=True))) + "\n"


def _improvements(groups: Sequence[_Group]) -> Iterator[str]:
    yield "stage,instance,index,run,evaluations,cost\n"
    for group in groups:
        start, runs = csv_line([group.stage.name, group.problem.name, group.index]), group.runs
        for rows in group.blocks(_CELLS_AT_ONCE // 1000):
            at, to = runs.improved_at[rows], runs.improved_to[rows]
            numbers = np.repeat(runs.run[rows], at.lengths()).tolist()
            cells = zip(numbers, at.values.tolist(), _texts(to.values), strict=True)
            yield "".join([f"{start},{run},{count},{cost}\n" for run, count, cost in cells])


def _ioh(groups: Sequence[_Group], points: int) -> Iterator[str]:
    """IOHanalyzer fills a run's missing row with its final cost, so every run has every row."""
    yield "evaluations,raw_y,function_id,algorithm,dimension,run_id\n"
    for group in groups:
        stage, index, problem, runs = group.stage, group.index, group.problem, group.runs
        own = stage.tuples[index].get("algorithm") or stage.settings.get("outside", {}).get("name")
        algorithm = f"{own or 'tuple'} {stage.name} {index}"
        labels = csv_line([problem.name, algorithm, problem.size or 1])
        grid = _grid(group, points)
        starts = [f"{count}," for count in grid.tolist()]
        for rows in group.blocks(len(grid)):
            at, to = runs.improved_at[rows], runs.improved_to[rows]
            best = best_so_far(at.values, to.values, at.offsets, grid)
            costs, places = np.unique(best.ravel(), return_inverse=True)
            ends = [f",{labels},{run + 1}\n" for run in runs.run[rows].tolist()]
            cells = np.empty((*best.shape, 3), object)
            cells[..., 0] = np.array(starts, object)
            cells[..., 1] = np.array(_texts(costs), object)[places].reshape(best.shape)
            cells[..., 2] = np.array(ends, object)[:, None]
            yield "".join(cells.ravel().tolist())


def _grid(group: _Group, points: int) -> NDArray[np.int64]:
    """From where every run has a cost to the full budget: each improvement, if so many fit.

    If not, half the points are spread evenly and half logarithmically.
    """
    at = group.runs.improved_at[group.rows]
    first = int(at.values[at.offsets[:-1]].max())
    last = max(int(group.runs.evaluations[group.rows].max()), int(at.values.max()))
    exact = np.unique(np.append(at.values[at.values >= first].astype(np.int64), last))
    if len(exact) <= points:
        return exact
    even = np.linspace(first, last, points // 2 + 1)
    logarithmic = np.geomspace(max(first, 1), last, (points + 1) // 2 + 1)
    return np.unique(np.append(even, logarithmic).round().astype(np.int64))
