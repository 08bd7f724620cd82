"""Messages between ranks. Nothing here blocks, and a rank that waits sleeps."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from mpiaco.parallel.launch import World

_LONGEST_NAP = 0.02


def wait_until(ready: Callable[[], object], longest_nap: float = _LONGEST_NAP) -> None:
    """Sleep between looks for a tenth of the time waited, which bounds both delay and load."""
    began = time.monotonic()
    while not ready():
        time.sleep(min(longest_nap, (time.monotonic() - began) / 10))


class Mailbox:
    """Delivers objects in the order in which each rank sent them, also from a rank to itself."""

    def __init__(self, world: World) -> None:
        self._rank = world.rank
        self._comm = world.comm
        self._arrived: deque[tuple[int, Any]] = deque()
        self._arriving: list[tuple[int, Any, bytearray]] = []
        self._leaving: list[Any] = []
        if self._comm is not None:
            from mpi4py import MPI

            self._status = MPI.Status()

    @property
    def waiting(self) -> int:
        """How many messages can be taken without looking for new ones."""
        return len(self._arrived)

    def send(self, ranks: Iterable[int], message: object) -> None:
        packed = None
        for rank in ranks:
            if rank == self._rank:
                self._arrived.append((rank, message))
            else:
                packed = packed or pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
                self.see_through(self._comm.Isend(packed, rank))

    def see_through(self, request: Any) -> None:
        """Keep a nonblocking send, and so its buffer, until it is complete."""
        self._leaving.append(request)

    def all_sent(self) -> bool:
        if self._leaving:
            self._leaving = [request for request in self._leaving if not request.Test()]
        return not self._leaving

    def take(self) -> tuple[int, Any] | None:
        """The next message and its sender, if there is one."""
        if not self._arrived and self._comm is not None:
            self.all_sent()
            self._collect()
        return self._arrived.popleft() if self._arrived else None

    def wait(self) -> tuple[int, Any]:
        while not (letter := self.take()):
            wait_until(self.has_mail)
        return letter

    def has_mail(self) -> bool:
        if letter := self.take():
            self._arrived.appendleft(letter)
        return bool(letter)

    def _collect(self) -> None:
        probe, status = self._comm.Improbe, self._status
        # A probe that finds nothing drives the network, so a second one may find something.
        while found := probe(status=status) or probe(status=status):
            buffer = bytearray(status.Get_count())
            # A blocking receive of a long message would spin until its sender's next tick.
            self._arriving.append((status.source, found.Irecv(buffer), buffer))
        arriving, self._arriving = self._arriving, []
        held_up = set()
        for sender, request, buffer in arriving:
            if sender not in held_up and request.Test():
                self._arrived.append((sender, pickle.loads(buffer)))
            else:
                held_up.add(sender)
                self._arriving.append((sender, request, buffer))
