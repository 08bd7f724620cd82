"""Notice a node that has been cut off. MPI would wait for it for a quarter of an hour, or for ever.

The first rank of each node exchanges beats with rank 0. They come from a thread, so they go on
while a rank compiles, analyses, or waits inside a team's collective.
"""

import threading
from typing import Any

from mpiaco.environment import seconds_from
from mpiaco.parallel.launch import World, abort

LOST_NODE = 69
"""The exit status, which is EX_UNAVAILABLE."""

_BEATS = 20
"""Silence is counted in this rank's own beats, so a job that was suspended is not ended."""


class Pulse:
    """Every rank makes one, and stops it once no rank needs another any more."""

    def __init__(self, here: World) -> None:
        self.listening = False
        """Between collectives, the caller's own code may keep a rank's threads from running."""
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._beat, name="mpiaco pulse", daemon=True)
        if len(here.nodes) == 1:
            return
        from mpi4py import MPI

        if MPI.Query_thread() < MPI.THREAD_MULTIPLE:
            return
        self._limit = seconds_from("MPIACO_SILENCE_SECONDS", 120.0)
        self._comm, self._status = here.comm.Dup(), MPI.Status()
        self._sent: list[Any] = []
        self._hosts = {node[0]: host for node, host in zip(here.nodes, here.hosts, strict=True)}
        if here.rank in self._hosts:
            self._missed = dict.fromkeys([0] if here.rank else self._hosts.keys() - {0}, 0)
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if not self._thread.is_alive():
            return
        self._thread.join()
        # No beat may be under way when MPI ends, so each side reads up to the other's last word.
        last_words = [self._comm.Isend(b"", rank, tag=1) for rank in self._missed]
        for rank in self._missed:
            self._status.tag = 0
            while not self._status.tag:
                self._comm.Recv(bytearray(), rank, status=self._status)
        for request in [*self._sent, *last_words]:
            request.Wait()

    def _beat(self) -> None:
        while not self._stopping.wait(self._limit / _BEATS):
            self._sent = [request for request in self._sent if not request.Test()]
            self._sent += [self._comm.Isend(b"", rank) for rank in self._missed]
            probe, status = self._comm.Improbe, self._status
            while beat := probe(tag=0, status=status) or probe(tag=0, status=status):
                self._missed[status.source] = 0
                beat.Recv(bytearray())
            for rank, missed in self._missed.items():
                self._missed[rank] = missed + 1 if self.listening else 0
                if missed >= _BEATS:
                    abort(
                        f"{self._hosts[rank]} has been silent for {self._limit:g} s, so the job "
                        "ends. The same command goes on from the runs that were saved.",
                        LOST_NODE,
                    )
