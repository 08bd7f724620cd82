"""The last section of every report: what was run, with what, and what failed."""

from collections import Counter

import numpy as np

from mpiaco import words
from mpiaco.outcomes import Outcomes
from mpiaco.report.blocks import Block, Facts, Section, Table
from mpiaco.report.formats import number
from mpiaco.study.store import Study

_LONGEST_MESSAGE = 300


def title(study: Study) -> str:
    names = [each.name for each in study.instances]
    return names[0] if len(names) == 1 else study.path.stem


def subtitle(study: Study) -> str:
    """The size of the study in one line."""
    tables = [study.outcomes(name) for name in study.stages]
    runs = sum(map(len, tables))
    if not runs:
        return "A study by mpiaco"
    evaluations = sum(int(table.evaluations.sum()) for table in tables)
    seconds = sum(float(table.seconds.sum()) for table in tables)
    work = f", {words.counted(evaluations, 'evaluation')}" if evaluations else ""
    time = f"{words.duration(seconds)} of run time"
    return f"A study by mpiaco: {words.counted(runs, 'run')}{work}, {time}"


def about(study: Study) -> Section:
    facts = {"Study file": study.path.name}
    if names := [each.name for each in study.instances]:
        facts["Instances" if names[1:] else "Instance"] = words.first_few(names)
    for name, stage in study.stages.items():
        facts[f"Stage {name}"] = ", ".join(
            f"{key.replace('_', ' ')} {number(value, 10)}"
            for key, value in stage.settings.items()
            if isinstance(value, int | float | str)
        )
    for place, versions in enumerate(study.software):
        label = f"Software {place + 1}" if place else "Software"
        facts[label] = ", ".join(f"{name} {version}" for name, version in versions.items())
    blocks: list[Block] = [_work(study)] if study.stages else []
    return Section("About", [*blocks, *_failures(study), Facts(facts)])


def _work(study: Study) -> Table:
    rows = []
    for name, stage in study.stages.items():
        runs = study.outcomes(name)
        failed = int(np.count_nonzero(~np.isfinite(runs.cost)))
        work = int(runs.evaluations.sum()) or None, float(runs.seconds.sum())
        rows.append([name, len(stage.tuples), len(runs), failed, *work])
    header = ["stage", "tuples", "runs", "failed", "evaluations", "seconds"]
    return Table("work", "The work of each stage. Seconds are summed over the runs.", header, rows)


def _failures(study: Study) -> list[Block]:
    rows = [
        [name, count, message]
        for name in study.stages
        for message, count in _messages(study.outcomes(name)).most_common()
    ]
    caption = "What the failed runs said. The export command has each message in full."
    return (
        [Table("failures", caption, ["stage", "runs", "message"], rows, shown=10)] if rows else []
    )


def _messages(runs: Outcomes) -> Counter[str]:
    failed = np.flatnonzero(~np.isfinite(runs.cost)).tolist()
    return Counter((runs.failure(row) or "no solution")[:_LONGEST_MESSAGE] for row in failed)
