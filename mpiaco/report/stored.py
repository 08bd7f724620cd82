"""Find and read the study that `report` or `export` means."""

from pathlib import Path

from mpiaco.errors import InputError
from mpiaco.problems import load_instance
from mpiaco.study.location import Source, default_path
from mpiaco.study.protocol import DEFAULT_INSTANCE
from mpiaco.study.revision import instance_change
from mpiaco.study.store import Study, read_study


def stored_study(instance: Source | None, study: str | Path | None) -> Study:
    """The given study, or else the instance's default one. A study may stand as the instance."""
    if study is None and isinstance(instance, str | Path) and Path(instance).suffix == ".h5":
        return read_study(instance)
    named = None if instance is None else load_instance(instance)
    stored = read_study(study or default_path(named or load_instance(DEFAULT_INSTANCE)))
    if named and (change := instance_change(stored, [named])):
        raise InputError(f"{stored.path} is another study: {change}")
    return stored
