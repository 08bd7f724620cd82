"""The lock that makes one job a study's only writer. The system frees it when its holder dies."""

import contextlib
import errno
import fcntl
import logging
import os
import socket
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from mpiaco.errors import InputError

_PATIENCE = 2.0
"""A killed job's last process may take a moment to go."""


def shard_folder(study: Path) -> Path:
    return Path(f"{os.path.realpath(study)}.shards")


def is_claimed(study: str | Path) -> bool:
    """Whether a job is writing to the study now."""
    try:
        with (shard_folder(Path(study)) / "claim").open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextlib.contextmanager
def claimed(study: Path) -> Iterator[None]:
    path = shard_folder(study) / "claim"
    try:
        file = _acquire(path, study)
    except OSError as error:
        raise InputError(f"Cannot write {study}: {error.strerror}.") from None
    try:
        with contextlib.suppress(OSError):  # On a full disk, the holder goes unnamed.
            file.truncate(0)
            file.write(f"process {os.getpid()} on {socket.gethostname()}".encode())
        yield
    finally:
        with contextlib.suppress(OSError):  # The folder stays if it has shards.
            with file:
                if _is_at(file, path):
                    path.unlink()
            path.parent.rmdir()


def _acquire(path: Path, study: Path) -> IO[bytes]:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("a+b", buffering=0)
        except FileNotFoundError:  # The last holder has just removed the folder.
            if time.monotonic() > deadline:
                raise
            continue
        if _lock(file, study) and _is_at(file, path):
            return file
        with file:
            if time.monotonic() > deadline:
                file.seek(0)
                holder = file.read(200).decode(errors="replace") or "unnamed"
                raise InputError(
                    f"{study} is in use by another job ({holder}). "
                    "Wait for it to end, or name another study."
                )
        time.sleep(0.05)


def _lock(file: IO[bytes], study: Path) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        logging.getLogger("mpiaco").warning(
            "The file system of %s has no locks: a second job is noticed only when it saves.", study
        )
    return True


def _is_at(file: IO[bytes], path: Path) -> bool:
    """A holder removes the file as it leaves, and a lock on a removed file guards nothing."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
