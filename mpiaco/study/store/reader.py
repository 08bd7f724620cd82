"""Read a study together with its shards, while a job may be adding to them or merging them.

Each rewrite of the study file has a new random generation, and holds all shards so far. Only the
shards named after its generation count, so no run is ever read twice.
"""

import fnmatch
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from mpiaco.errors import InputError
from mpiaco.study.store import hdf
from mpiaco.study.store.claim import shard_folder
from mpiaco.study.store.contents import Change, Study, Tally

Part = TypeVar("Part")


def read_study(path: str | Path) -> Study:
    """A snapshot of everything saved so far."""
    return Study(Path(path), read_contents(Path(path))[0])


def read_contents(path: Path) -> tuple[Change, str, int]:
    """The contents, the generation and the number of shards."""
    generation, (contents, *shards) = _read_parts(path, hdf.decode)
    for shard in shards:
        contents.extend(shard)
    return contents, generation, len(shards)


def read_tallies(path: str | Path) -> dict[str, Tally]:
    """How far each stage has come. This takes no longer for a large study."""
    return _read_parts(Path(path), hdf.tallies, only_last=True)[1][-1]


def count_runs(path: str | Path) -> dict[str, int]:
    """The number of saved runs of each stage."""
    return {name: tally.runs for name, tally in read_tallies(path).items()}


def shard_path(study: Path, generation: str, number: int) -> Path:
    return shard_folder(study) / f"{generation}-{number:08d}.h5"


def stored_generation(path: Path) -> str | None:
    try:
        with hdf.opened(path, hdf.STUDY) as file:
            return hdf.generation(file)
    except FileNotFoundError:
        return None


def _read_parts(
    path: Path, read: Callable[[Any], Part], only_last: bool = False
) -> tuple[str, list[Part]]:
    while True:
        generation = stored_generation(path)
        if generation is None:
            raise InputError(f"There is no study at {path}.")
        try:
            with hdf.opened(path, hdf.STUDY) as file:
                parts = [read(file)]
            parts += _read_shards(path, generation, read, only_last)
        except (InputError, FileNotFoundError):
            if stored_generation(path) == generation:
                raise
        else:
            if stored_generation(path) == generation:
                return generation, parts


def _read_shards(
    path: Path, generation: str, read: Callable[[Any], Part], only_last: bool
) -> list[Part]:
    folder = shard_folder(path)
    advice = f"Delete the folder {folder} to go back to the study as it was last merged."
    parts, pattern = [], f"{generation}-{'[0-9]' * 8}.h5"
    try:
        numbers = range(len(fnmatch.filter(os.listdir(folder), pattern)))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):  # A job removes the folder as it ends.
        return []
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}.") from None
    try:
        for number in numbers[-1:] if only_last else numbers:
            with hdf.opened(shard_path(path, generation, number), hdf.SHARD) as file:
                parts.append(read(file))
    except FileNotFoundError as error:
        raise InputError(f"{path} is damaged: {error.filename} is missing. {advice}") from None
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}. {advice}") from None
    return parts
