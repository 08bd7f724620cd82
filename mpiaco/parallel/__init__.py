"""Runs on many ranks: start-up, the scatter, the splits and the reductions.

Importing this package loads neither NumPy nor MPI, so a program can call `limit_threads` first.
"""

from typing import TYPE_CHECKING, Any

from mpiaco.parallel.job import collective, world
from mpiaco.parallel.launch import World, limit_threads
from mpiaco.parallel.signals import stop_signals, uninterrupted

if TYPE_CHECKING:
    from mpiaco.parallel.executor import execute

__all__ = [
    "World",
    "collective",
    "execute",
    "limit_threads",
    "stop_signals",
    "uninterrupted",
    "world",
]


def __getattr__(name: str) -> Any:
    if name != "execute":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from mpiaco.parallel.executor import execute

    return execute
