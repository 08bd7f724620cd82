"""Checks of a command's arguments, made before any work."""

import math
import numbers
import os
import tempfile
from collections.abc import Collection
from pathlib import Path

import numpy as np

from mpiaco.errors import InputError
from mpiaco.problems.sources import WithEnds

MOST_RUNS = 50_000_000
"""In one stage, since rank 0 holds a stage's outcomes in memory."""


def check_counts(least: int = 1, most: int = MOST_RUNS, /, **counts: int | None) -> None:
    """Each one that is given must be a whole number within the limits."""
    for name, count in counts.items():
        if count is not None and not (
            isinstance(count, int | np.integer) and least <= count <= most
        ):
            raise InputError(
                f"--{name.replace('_', '-')} must be a whole number from {least} to {most:,}, "
                f"not {count!r}"
            )


def check_choice(name: str, value: str | None, choices: Collection[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"--{name} must be one of {', '.join(choices)}, not {value!r}")


def check_seed_and_target(seed: int | None, target: float | None) -> None:
    check_counts(0, 2**64 - 1, seed=seed)
    if target is not None and not (isinstance(target, numbers.Real) and math.isfinite(target)):
        raise InputError(f"--target must be a finite number, not {target!r}")


def check_precision(precision: float | None) -> None:
    if precision is not None and not (isinstance(precision, numbers.Real) and 0 < precision < 1):
        raise InputError(
            f"--precision must be between 0 and 1, such as 0.1 for 10%, not {precision!r}"
        )


def check_output(path: str | Path | None, *others: object) -> None:
    """The file must be writable, and none of the other files that the command uses."""
    if path is None:
        return
    for other in (each.source if isinstance(each, WithEnds) else each for each in others):
        if isinstance(other, str | Path) and os.path.realpath(other) == os.path.realpath(path):
            raise InputError(f"cannot write {path}: the command also uses that file")
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        # Missing folders are made when the file is written.
        folder = next(each for each in path.absolute().parents if each.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
