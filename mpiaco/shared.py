"""Large read-only arrays that exist once on a node, however many of its ranks use them.

The first rank to need an array builds it in a file that has no name in any folder (a memfd), and
the others map that file through /proc. So no rank waits for one that is busy with something else,
the size of /dev/shm does not matter, and a killed job leaves nothing behind.
"""

import fcntl
import hashlib
import math
import mmap
import os
import re
import secrets
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

LEAST_BYTES = 2 << 20
_MOST_HELD = 200
"""Each takes two file descriptors, of the 1,024 that a process is usually allowed."""

Address = tuple[int, int, str]
"""A process, one of its file descriptors, and the label of that file."""

_directory: int | None = None
"""A file with a line for each array and rank that holds it, and a lock for each array."""
_held: weakref.WeakValueDictionary[str, mmap.mmap] = weakref.WeakValueDictionary()


def read_only(
    name: str, shape: tuple[int, ...], dtype: DTypeLike, fill: Callable[[NDArray[Any]], object]
) -> NDArray[Any]:
    """The array that `fill` writes, all of it. Equal names must mean equal contents."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if _directory is None or size < LEAST_BYTES or len(_held) >= _MOST_HELD:
        fill(array := np.empty(shape, dtype))
        array.flags.writeable = False
        return array
    label = hashlib.sha256(f"{name} {shape} {np.dtype(dtype)}".encode()).hexdigest()[:32]
    memory = _held.get(label) or _map(
        _directory, label, size, lambda blank: fill(np.ndarray(shape, dtype, blank))
    )
    return np.ndarray(shape, dtype, memory)


def new_directory() -> Address | None:
    """Where this process's neighbours can `join` it, if the system has the means."""
    if not hasattr(os, "memfd_create"):
        return None
    label = secrets.token_hex(16)
    return os.getpid(), os.memfd_create(label), label


def join(directory: Address | None) -> None:
    """Share from now on. A rank that cannot see the directory, as from a container, does not."""
    global _directory
    _directory = directory and _open(directory, os.O_RDWR | os.O_APPEND)


def _map(directory: int, label: str, size: int, fill: Callable[[mmap.mmap], object]) -> mmap.mmap:
    lock = int(label[:12], 16)
    fcntl.lockf(directory, fcntl.LOCK_EX, 1, lock)
    try:
        file = _find(directory, label) or _build(label, size, fill)
        memory = mmap.mmap(file, size, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)
        weakref.finalize(memory, os.close, file)
        os.write(directory, f"{label} {os.getpid()} {file}\n".encode())
    finally:
        fcntl.lockf(directory, fcntl.LOCK_UN, 1, lock)
    _held[label] = memory
    return memory


def _find(directory: int, label: str) -> int | None:
    lines = os.pread(directory, os.fstat(directory).st_size, 0).decode()
    holders = reversed(re.findall(rf"{label} (\d+) (\d+)\n", lines))
    files = (_open((int(process), int(file), label), os.O_RDONLY) for process, file in holders)
    return next(filter(None, files), None)


def _build(label: str, size: int, fill: Callable[[mmap.mmap], object]) -> int:
    with os.fdopen(os.memfd_create(label), "r+b") as file:
        file.truncate(size)
        fill(mmap.mmap(file.fileno(), size, mmap.MAP_SHARED | mmap.MAP_POPULATE))
        return os.dup(file.fileno())


def _open(address: Address, flags: int) -> int | None:
    """The holder may have dropped the array, and given its descriptor to any other file."""
    process, theirs, label = address
    try:
        # O_PATH pins the file without opening it.
        pinned = os.open(f"/proc/{process}/fd/{theirs}", os.O_PATH)
    except OSError:
        return None
    try:
        link = Path(f"/proc/self/fd/{pinned}")
        return os.open(link, flags) if label in link.readlink().name else None
    finally:
        os.close(pinned)
