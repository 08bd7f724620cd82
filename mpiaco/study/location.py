"""Which study file, and which instance, a command means."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from mpiaco.errors import InputError
from mpiaco.problems import Opaque, Problem, load_instance, load_problem
from mpiaco.problems.load import Source
from mpiaco.problems.opaque import name_of
from mpiaco.study.protocol import DEFAULT_INSTANCE
from mpiaco.study.revision import instance_change
from mpiaco.study.store import Study, Writer, claim_study, holder_of, read_study

__all__ = ["Source", "default_instance", "default_path", "default_study", "opening", "reading"]


def default_path(instance: Problem) -> Path:
    return _path_of(instance.name)


def _path_of(name: str) -> Path:
    return Path("results", re.sub(r"[/\\\0]", "_", name)[:200] + ".h5")


@contextlib.contextmanager
def opening(
    instance: Source | None, study: str | Path | None, solver: object = None
) -> Iterator[tuple[Writer, Problem]]:
    """Claim the study that a command means, and give it with the command's instance.

    With an outside `solver`, the instance's file is not parsed.
    """
    try:
        given = None if instance is None else load_problem(instance, solver is not None)
    except InputError:
        if solver is None and isinstance(instance, str | Path):
            _ask_for_solver(Opaque.of(instance), study)
        raise
    if study is None:
        given = given or default_instance(solver)
        study = default_path(given)
    with claim_study(Path(study)) as writer:
        if given is None:
            held = writer.instances
            given = _as_it_is_now(held[0]) if held else default_instance(solver)
        yield writer, given


def reading(instance: Source | None, study: str | Path | None) -> Study:
    """The given study, or else the instance's default one. A named instance must be its own."""
    if study is None:
        instance = DEFAULT_INSTANCE if instance is None else instance
        if isinstance(instance, str | Path) and _is_study(Path(instance)):
            return read_study(Path(instance))
        study = default_study(instance)
    stored = read_study(Path(study))
    if instance is not None:
        opaque = any(isinstance(each, Opaque) for each in stored.instances)
        if change := instance_change(stored, [load_problem(instance, opaque)]):
            raise InputError(f"{study} is another study: {change}")
    return stored


def _ask_for_solver(instance: Opaque, study: str | Path | None) -> None:
    """Name the true cause, if an instance that we cannot read has a study by an outside solver."""
    path = default_path(instance) if study is None else Path(study)
    if path.is_file() and instance.fingerprint in [
        e.fingerprint for e in read_study(path).instances
    ]:
        raise InputError(f"{path} is a study of an outside solver: give that --solver") from None


def _is_study(path: Path) -> bool:
    """Whether a study stands where an instance should. An outside solver's may be HDF5 too."""
    if path.suffix != ".h5" or not path.is_file():
        return False
    own = _path_of(name_of(path))
    return not own.exists() or own.samefile(path) or not _holds(read_study(own), path)


def _holds(study: Study, path: Path) -> bool:
    return any(isinstance(e, Opaque) and e.text == str(path.absolute()) for e in study.instances)


def default_study(instance: Source | None) -> Path:
    """Most studies are named after the instance's file, which then need not be parsed."""
    instance = DEFAULT_INSTANCE if instance is None else instance
    if isinstance(instance, str | Path):
        path = default_path(Opaque.of(instance))
        if path.exists() or holder_of(path):
            return path
    return default_path(instance if isinstance(instance, Opaque) else load_instance(instance))


def default_instance(solver: object = None) -> Problem:
    if solver is not None:
        raise InputError("name an INSTANCE for the outside solver: a file, or any word")
    return load_instance(DEFAULT_INSTANCE)


def _as_it_is_now(stored: Problem) -> Problem:
    """A study does not hold the file that an outside solver reads, which may have changed."""
    if not isinstance(stored, Opaque):
        return stored
    if (now := Opaque.of(stored.text, stored.optimum)).name != stored.name:
        raise InputError(f"the study's instance {stored.text} is gone: name it where it is now")
    return now
