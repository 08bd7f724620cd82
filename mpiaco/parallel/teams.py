"""Teams of ranks that share a run, and their collectives."""

import functools
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.parallel import signals
from mpiaco.parallel.launch import World, abort
from mpiaco.parallel.mailbox import wait_until
from mpiaco.team import Array

_PATIENCE = 5.0


@functools.cache
def layout(world: World, size: int) -> list[tuple[int, ...]]:
    """The ranks of each team, neighbours together. The last team takes what is left over."""
    ranks = tuple(rank for node in world.nodes for rank in node)
    return [ranks[first : first + size] for first in range(0, len(ranks), size)]


class MpiTeam:
    """A `Team` on a communicator."""

    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI

        self.rank: int = comm.rank
        self.size: int = comm.size
        self._mpi = MPI
        self._comm = comm
        self._between_runs = comm.Dup()
        self._pair: Any = np.zeros(1, np.dtype([("value", "f8"), ("index", "i4")], align=True))
        self._pair_buffer = [self._pair, 1, MPI.DOUBLE_INT]
        self._counts = np.zeros(self.size, np.int64)

    def add(self, values: NDArray[np.int64]) -> None:
        self._comm.Allreduce(self._mpi.IN_PLACE, values)

    def least(self, value: float, index: int) -> tuple[float, int]:
        self._pair[0] = value, index
        self._comm.Allreduce(self._mpi.IN_PLACE, self._pair_buffer, self._mpi.MINLOC)
        return self._pair.item()

    def join(self, rows: Array) -> Array:
        self._counts[self.rank] = len(rows)
        self._comm.Allgather(self._mpi.IN_PLACE, self._counts)
        counts = self._counts.tolist()
        joined: Any = np.empty((sum(counts), *rows.shape[1:]), rows.dtype)
        if joined.size:
            width = rows.itemsize * math.prod(rows.shape[1:])
            self._comm.Allgatherv(
                [np.ascontiguousarray(rows), self._mpi.BYTE],
                [joined, [count * width for count in counts], self._mpi.BYTE],
            )
        return joined

    def share(self, values: NDArray[Any], root: int) -> None:
        self._comm.Bcast([values, self._mpi.BYTE], root)

    def regroup(self, error: InputError | None, tick: Callable[[], object]) -> InputError | None:
        """Wait for the whole team to leave a run, and share any refusal or signal."""
        troubled = np.array([bool(error or signals.state.name)], np.int32)
        request = self._between_runs.Iallreduce(self._mpi.IN_PLACE, troubled)
        deadline = time.monotonic() + _PATIENCE

        def together() -> bool:
            if request.Test():
                return True
            if error and time.monotonic() > deadline:
                abort(str(error), 2)  # The others are in a collective that this rank has left.
            tick()
            return False

        wait_until(together)
        if troubled[0]:
            for their_error, name in self._between_runs.allgather((error, signals.state.name)):
                error = error or their_error
                signals.note(name)
        return error


class Formation:
    """This rank's communicators when the world is split into teams of one size."""

    def __init__(self, world: World, size: int) -> None:
        teams = layout(world, size)
        number = next(number for number, ranks in enumerate(teams) if world.rank in ranks)
        self.team_count = len(teams)
        self.ranks = teams[number]
        self.team: MpiTeam | None = None
        self.leaders = world.comm
        if world.comm is None:
            return
        from mpi4py import MPI

        place = self.ranks.index(world.rank)
        self.leaders = world.comm.Split(MPI.UNDEFINED if place else 0, number)
        if size > 1:
            comm = world.comm.Split(number if len(self.ranks) > 1 else MPI.UNDEFINED, place)
            self.team = MpiTeam(comm) if comm else None
