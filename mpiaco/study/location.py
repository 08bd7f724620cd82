"""Which study file, and which instance, a command means."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from mpiaco.errors import InputError
from mpiaco.problems import Opaque, Problem, load_instance, load_problem
from mpiaco.study.protocol import DEFAULT_INSTANCE
from mpiaco.study.revision import instance_change
from mpiaco.study.store import Study, Writer, claim_study, read_study

Source = str | Path | Problem
"""An instance, its file, or the name of an embedded one."""


def default_path(instance: Problem) -> Path:
    return Path("results", re.sub(r"[/\\\0]", "_", instance.name)[:200] + ".h5")


@contextlib.contextmanager
def opening(
    instance: Source | None, study: str | Path | None, solver: object = None
) -> Iterator[tuple[Writer, Problem]]:
    """Claim the study that a command means, and give it with the command's instance.

    With an outside `solver`, the instance's file is not parsed.
    """
    outside = solver is not None
    given = None if instance is None else load_problem(instance, outside)
    if study is None:
        given = given or _default(outside)
        study = default_path(given)
    with claim_study(Path(study)) as writer:
        if given is None:
            given = _as_it_is_now(writer.instances[0]) if writer.instances else _default(outside)
        yield writer, given


def reading(instance: Source | None, study: str | Path | None) -> Study:
    """The given study, or else the instance's default one. A named instance must be its own."""
    if study is None:
        instance = DEFAULT_INSTANCE if instance is None else instance
        study = default_path(load_problem(instance, opaque=True))
        if not study.exists():
            study = default_path(load_instance(instance))
    stored = read_study(Path(study))
    if instance is not None:
        opaque = any(isinstance(each, Opaque) for each in stored.instances)
        if change := instance_change(stored, [load_problem(instance, opaque)]):
            raise InputError(f"{study} is another study: {change}")
    return stored


def _default(outside: bool) -> Problem:
    if outside:
        raise InputError("name an INSTANCE for the outside solver: a file, or any word")
    return load_instance(DEFAULT_INSTANCE)


def _as_it_is_now(stored: Problem) -> Problem:
    """A study does not hold the file that an outside solver reads, which may have changed."""
    if not isinstance(stored, Opaque):
        return stored
    if (now := Opaque.of(stored.text, stored.optimum)).name != stored.name:
        raise InputError(f"the study's instance {stored.text} is gone: name it where it is now")
    return now
