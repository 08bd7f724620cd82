"""Messages between ranks. Nothing here blocks, and a rank that waits sleeps."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

from mpiaco.parallel.launch import World

_LONGEST_NAP = 0.02
_BROADCAST_BYTES = 1 << 16
"""From this size on, what rank 0 says to all goes down a tree, and not through one network link."""
_BROADCAST = 1
"""The tag of a message that holds only the size of the broadcast that takes its place."""


def wait_until(ready: Callable[[], object], longest_nap: float = _LONGEST_NAP) -> None:
    """Sleep between looks for a tenth of the time waited, which bounds both delay and load."""
    began = time.monotonic()
    while not ready():
        time.sleep(min(longest_nap, (time.monotonic() - began) / 10))


class Mailbox:
    """Delivers objects in the order in which each rank sent them, also from a rank to itself."""

    def __init__(self, world: World) -> None:
        self._rank, self._size = world.rank, world.size
        self._comm = world.comm
        self._arrived: deque[tuple[int, Any]] = deque()
        self._arriving: list[tuple[int, Any, bytearray]] = []
        self._leaving: list[Any] = []
        if self._comm is not None:
            from mpi4py import MPI

            self._status = MPI.Status()
            self.bulk = self._comm.Dup()
            """For large data that the receiver has been told of."""

    @property
    def waiting(self) -> int:
        """How many messages can be taken without looking for new ones."""
        return len(self._arrived)

    def send(self, ranks: Iterable[int], message: object) -> None:
        others = list(ranks)
        if self._rank in others:
            others.remove(self._rank)
            self._arrived.append((self._rank, message))
        if not others:
            return
        packed, tag = pickle.dumps(message, pickle.HIGHEST_PROTOCOL), 0
        if self._rank == 0 and len(others) == self._size - 1 > 1 and len(packed) > _BROADCAST_BYTES:
            self.see_through(self.bulk.Ibcast(packed))
            packed, tag = len(packed).to_bytes(8), _BROADCAST
        for rank in others:
            self.see_through(self._comm.Isend(packed, rank, tag))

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
            if status.tag == _BROADCAST:
                found.Recv(buffer)
                request = self.bulk.Ibcast(buffer := bytearray(int.from_bytes(buffer)))
            else:
                # A blocking receive of a long message would spin until its sender's next tick.
                request = found.Irecv(buffer)
            self._arriving.append((status.source, request, buffer))
        arriving, self._arriving = self._arriving, []
        held_up = set()
        for sender, request, buffer in arriving:
            if sender not in held_up and request.Test():
                self._arrived.append((sender, pickle.loads(buffer)))
            else:
                held_up.add(sender)
                self._arriving.append((sender, request, buffer))
