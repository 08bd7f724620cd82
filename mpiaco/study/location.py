"""Which study file, and which instance, a command means."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from mpiaco.problems import Instance, load_instance
from mpiaco.study.protocol import DEFAULT_INSTANCE
from mpiaco.study.store import Writer, claim_study

Source = str | Path | Instance
"""An instance, its file, or the name of an embedded one."""


def default_path(instance: Instance) -> Path:
    return Path("results", re.sub(r"[/\\\0]", "_", instance.name) + ".h5")


@contextlib.contextmanager
def opening(instance: Source | None, study: str | Path | None) -> Iterator[tuple[Writer, Instance]]:
    """Claim the study that a command means, and give it with the command's instance."""
    given = None if instance is None else load_instance(instance)
    if study is None:
        given = given or load_instance(DEFAULT_INSTANCE)
        study = default_path(given)
    with claim_study(Path(study)) as writer:
        if given is None:
            given = writer.instances[0] if writer.instances else load_instance(DEFAULT_INSTANCE)
        yield writer, given
