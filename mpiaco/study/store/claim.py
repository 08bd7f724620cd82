"""The lock that makes one job a study's only writer. The system frees it when its holder dies.

The locked file says who holds it, and how far that job has come.
"""

import contextlib
import errno
import fcntl
import json
import logging
import os
import socket
import struct
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from mpiaco.errors import InputError

_PATIENCE = 2.0
"""A killed job's last process may take a moment to go."""
_RECORD_BYTES = 1024


class Holder(NamedTuple):
    process: int | None = None
    host: str | None = None
    cluster: str | None = None
    slurm_job: str | None = None
    restarts: int = 0
    stage: str | None = None
    fraction: float | None = None
    """Of the work that the stage lacked when this job began it."""
    seconds_left: float | None = None

    def __str__(self) -> str:
        job = f"SLURM job {self.slurm_job}, " if self.slurm_job else ""
        return f"{job}process {self.process} on {self.host}" if self.process else "unnamed"

    def succeeds(self, other: "Holder") -> bool:
        """Whether SLURM has given the other up, and started its job again as this one."""
        same_job = (self.cluster, self.slurm_job) == (other.cluster, other.slurm_job)
        return bool(self.slurm_job) and same_job and self.restarts > other.restarts


class Claim:
    def __init__(self, file: IO[bytes], own: Holder) -> None:
        self._file, self._own = file, own

    def announce(
        self,
        stage: str | None = None,
        fraction: float | None = None,
        seconds_left: float | None = None,
    ) -> None:
        holder = self._own._replace(stage=stage, fraction=fraction, seconds_left=seconds_left)
        with contextlib.suppress(OSError):  # On a full disk, the holder goes unnamed.
            os.pwrite(self._file.fileno(), json.dumps(holder).encode().ljust(_RECORD_BYTES), 0)
            os.fsync(self._file.fileno())  # Or other NFS clients would not see it.


def shard_folder(study: Path) -> Path:
    return Path(f"{os.path.realpath(study)}.shards")


def holder_of(study: str | Path) -> Holder | None:
    """The job that is writing to the study now, if there is one."""
    try:
        with (shard_folder(Path(study)) / "claim").open("rb", buffering=0) as file:
            return None if _try_lock(file, exclusive=False) else _read_holder(file)
    except OSError:
        return None


@contextlib.contextmanager
def claimed(study: Path) -> Iterator[Claim]:
    path, restarts = shard_folder(study) / "claim", os.environ.get("SLURM_RESTART_COUNT", "")
    slurm = os.environ.get("SLURM_CLUSTER_NAME"), os.environ.get("SLURM_JOB_ID")
    own = Holder(os.getpid(), socket.gethostname(), *slurm, int(restarts or 0))
    try:
        file = _acquire(path, study, own)
    except OSError as error:
        raise InputError(f"Cannot write {study}: {error.strerror}.") from None
    try:
        claim = Claim(file, own)
        claim.announce()
        yield claim
    finally:
        with contextlib.suppress(OSError):  # The folder stays if it has shards.
            with file:
                if _is_at(file, path):
                    path.unlink()
            path.parent.rmdir()


def _acquire(path: Path, study: Path, own: Holder) -> IO[bytes]:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b", buffering=0)
        except FileNotFoundError:  # The last holder has just removed the folder.
            if time.monotonic() > deadline:
                raise
            continue
        if _lock(file, study) and _is_at(file, path):
            return file
        with file:
            holder = _read_holder(file)
            if own.succeeds(holder) and _is_at(file, path):
                # A file server may keep the lock of a node that has vanished.
                path.unlink(missing_ok=True)
            elif time.monotonic() > deadline:
                raise InputError(
                    f"{study} is in use by another job ({holder}). "
                    "Wait for it to end, or name another study."
                )
        time.sleep(0.05)


def _read_holder(file: IO[bytes]) -> Holder:
    try:
        return Holder(*json.loads(file.read(_RECORD_BYTES)))
    except (ValueError, TypeError):
        return Holder()


def _lock(file: IO[bytes], study: Path) -> bool:
    try:
        return _try_lock(file, exclusive=True)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        logging.getLogger("mpiaco").warning(
            "The file system of %s has no locks: a second job is noticed only when it saves.", study
        )
    return True


def _try_lock(file: IO[bytes], exclusive: bool) -> bool:
    try:
        if hasattr(fcntl, "F_OFD_SETLK"):
            # On an NFS server, such as a head node, flock would not see the clients' locks.
            kind = fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK
            fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", kind, os.SEEK_SET, 0, 0, 0))
        else:
            fcntl.flock(file, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _is_at(file: IO[bytes], path: Path) -> bool:
    """A holder removes the file as it leaves, and a lock on a removed file guards nothing."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
