"""How far a study has come, whether or not a job is writing to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpiaco.study.location import Source, default_study
from mpiaco.study.revision import SPARE
from mpiaco.study.store import Holder, Tally, holder_of, read_tallies


@dataclass(frozen=True)
class Status:
    study: Path
    job: Holder | None
    stages: dict[str, Tally]

    @property
    def state(self) -> str:
        if self.job:
            return "running"
        lacking = any(each.runs < (each.planned or 0) for each in self.stages.values())
        return "stopped" if lacking else "finished"

    def as_json(self) -> dict[str, Any]:
        return {
            "study": str(self.study),
            "state": self.state,
            "job": self.job and self.job._asdict(),
            "stages": {name: tally._asdict() for name, tally in self.stages.items()},
        }


def status(instance: Source | None = None, *, study: str | Path | None = None) -> Status:
    """The saved runs of each stage, and the job that is adding to them. It changes nothing."""
    path = default_study(instance) if study is None else Path(study)
    job = holder_of(path)
    tallies = {} if job and not path.exists() else read_tallies(path)
    asked_for = {name: each for name, each in tallies.items() if not name.startswith(SPARE)}
    return Status(path, job, asked_for)
