"""List the closed tours that are no longer than a limit."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from mpiaco.problems import Instance
from mpiaco.stats.counting import with_rounding

Tour = tuple[int, ...]

_LONGEST_MOVE = 3


class Shortlist:
    """Distinct tours within a limit. With no limit, those that tie with the shortest so far."""

    def __init__(self, instance: Instance, limit: float | None, room: int) -> None:
        self.instance, self.room = instance, room
        self.limit = math.inf if limit is None else limit
        self._tightens = limit is None
        self._lengths: dict[Tour, float] = {}

    @property
    def tours(self) -> list[Tour]:
        """The shortest first."""
        return sorted(self._lengths, key=lambda tour: (self._lengths[tour], tour))

    @property
    def overflows(self) -> bool:
        return len(self._lengths) > self.room

    def add(self, tours: Iterable[NDArray[np.integer]]) -> None:
        """Take those within the limit, and all that small moves within the limit lead to."""
        waiting = {key for tour in tours if (key := self._admit(tour))}
        for _ in range(4 * self.room):
            waiting &= self._lengths.keys()
            if not waiting or self.overflows:
                return
            tour = min(waiting, key=lambda tour: (self._lengths[tour], tour))
            waiting.remove(tour)
            neighbours = self._neighbours(np.array(tour), self.limit - self._lengths[tour])
            waiting.update(key for each in neighbours if (key := self._admit(each)))

    def _admit(self, tour: NDArray[np.integer]) -> Tour | None:
        ways = (tour, tour[::-1]) if self.instance.symmetric else (tour,)
        key = min(tuple(np.roll(way, -int(way.argmin())).tolist()) for way in ways)
        if key in self._lengths or (length := self.instance.cost(tour)) > self.limit:
            return None
        self._lengths[key] = length
        if self._tightens and with_rounding(length) < self.limit:
            self.limit = float(with_rounding(length))
            self._lengths = {
                each: cost for each, cost in self._lengths.items() if cost <= self.limit
            }
        return key

    def _neighbours(self, tour: NDArray[np.integer], slack: float) -> Iterator[NDArray[np.integer]]:
        """The shortest tours one 2-opt or Or-opt move away. These swap duplicate cities too."""
        n, symmetric = len(tour), self.instance.symmetric
        d = self.instance.distances()[np.ix_(tour, tour)]
        here = np.arange(n)
        after = np.roll(here, -1)
        leg = d[here, after]
        ahead = (here - here[:, None]) % n

        def best(
            extra: NDArray[np.float64], allowed: NDArray[np.bool_]
        ) -> Iterator[tuple[int, int]]:
            moves = np.flatnonzero(allowed & (extra <= slack))
            for move in moves[np.argsort(extra.flat[moves], kind="stable")[: self.room + 1]]:
                yield divmod(int(move), n)

        if symmetric:
            extra = d + d[np.ix_(after, after)] - leg[:, None] - leg
            for i, j in best(extra, here > here[:, None] + 1):
                yield np.concatenate([tour[: i + 1], tour[j:i:-1], tour[j + 1 :]])
        for size in range(1, min(_LONGEST_MOVE, n - 2) + 1):
            last = (here + size - 1) % n
            saved = leg[here - 1] + leg[last] - d[here - 1, after[last]]
            for step in (1, -1) if symmetric and size > 1 else (1,):
                head, tail = (here, last)[::step]
                extra = d.T[head] + d[np.ix_(tail, after)] - leg - saved[:, None]
                for i, j in best(extra, (ahead >= size) & (ahead < n - 1)):
                    turned, cut = np.roll(tour, -i), ahead[i, j] + 1
                    yield np.concatenate([turned[size:cut], turned[:size][::step], turned[cut:]])
