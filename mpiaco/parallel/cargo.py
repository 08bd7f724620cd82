"""How solvers reach the other ranks. Their large read-only arrays travel once to each node."""

import functools
import hashlib
import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco import shared
from mpiaco.parallel import messages
from mpiaco.parallel.job import Link
from mpiaco.parallel.mailbox import wait_until

_PIECE_BYTES = 1 << 30
"""Before MPI 4, a message holds less than 2 GiB."""


class Cargo:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._on_offer: dict[str, memoryview] = {}

    def pack(self, value: object) -> messages.Packed:
        """On rank 0. What is left out stays on offer until `withdraw`."""
        arrays = []

        def travels_along(buffer: pickle.PickleBuffer) -> bool:
            data = buffer.raw()
            if not data.readonly or len(data) < shared.LEAST_BYTES:
                return True
            name = hashlib.sha256(data).hexdigest()
            self._on_offer[name] = data
            arrays.append((name, len(data)))
            return False

        return messages.Packed(pickle.dumps(value, 5, buffer_callback=travels_along), arrays)

    def withdraw(self) -> None:
        self._on_offer.clear()

    def hand_over(self, name: str, rank: int) -> None:
        for piece in _pieces(self._on_offer[name]):
            self._link.mailbox.bulk.Send(piece, rank)

    def unpack(self, packed: messages.Packed) -> Any:
        arrays = [
            shared.read_only(name, (size,), np.uint8, functools.partial(self._fetch, name))
            for name, size in packed.arrays
        ]
        return pickle.loads(packed.rest, buffers=arrays)

    def _fetch(self, name: str, blank: NDArray[np.uint8]) -> None:
        mailbox = self._link.mailbox
        mailbox.send([0], messages.Fetch(name))
        wait_until(lambda: mailbox.bulk.Iprobe(0))  # Rank 0 may be compiling.
        for piece in _pieces(blank.data):
            mailbox.bulk.Recv(piece, 0)


def _pieces(data: memoryview) -> list[memoryview]:
    return [data[start : start + _PIECE_BYTES] for start in range(0, len(data), _PIECE_BYTES)]
