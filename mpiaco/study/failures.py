"""Tell of an outside solver's failures. If it never works, stop the study and store nothing."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Batch

_PROBES = 20
"""The runs that must fail. Fewer could be bad luck, in a space where much is infeasible."""


def probes_first(batches: Sequence[Batch]) -> list[Batch]:
    """The same runs, led by single ones from all over the design, whose neighbours are alike."""
    shuffled = sorted(range(len(batches)), key=lambda at: batches[at].seeds[0])[:_PROBES]
    turns = [(at, row) for row in range(_PROBES) for at in shuffled if row < len(batches[at].runs)]
    taken = Counter(at for at, _ in turns[:_PROBES])
    parts = [(batches[at], slice(row, row + 1)) for at, row in turns[:_PROBES]]
    parts += [(batch, slice(taken[at], None)) for at, batch in enumerate(batches)]
    return [
        replace(b, runs=b.runs[rows], seeds=b.seeds[rows]) for b, rows in parts if len(b.runs[rows])
    ]


class Gate:
    """Takes the place of `receive`, and holds failures back until one run has succeeded.

    Until then the fault may lie in the set-up, and stored failures would outlive its repair. It
    gives up when the first runs to start have failed, not the first to end: failures are quick.
    """

    def __init__(
        self, receive: Callable[[Outcomes], None], batches: Sequence[Batch], proven: bool = False
    ) -> None:
        self._receive, self._open = receive, proven
        first = [(batch.index, int(batch.runs[0])) for batch in batches if len(batch.runs)]
        self._awaited = set(first[:_PROBES])
        self._held: list[Outcomes] = []
        self._told = False

    def __call__(self, outcomes: Outcomes) -> None:
        self._held.append(outcomes)
        self._open = self._open or bool(np.isfinite(outcomes.cost).any())
        if self._open:
            held, self._held = Outcomes.concatenate(self._held), []
            self._receive(held)
            self._tell(held)
            return
        self._awaited -= set(zip(outcomes.index.tolist(), outcomes.run.tolist(), strict=True))
        if not self._awaited and sum(map(len, self._held)) >= _PROBES:
            self.close()

    def _tell(self, outcomes: Outcomes) -> None:
        """Show the first failure at once, while its cause can still be mended."""
        if self._told or not len(failed := np.flatnonzero(np.isinf(outcomes.cost))):
            return
        if said := next(filter(None, map(outcomes.failure, failed.tolist())), None):
            self._told = True
            logging.getLogger("mpiaco").warning(
                f"A run failed, and the study goes on. Failed runs rank last. In this one, {said}"
            )

    def close(self) -> None:
        """Raise InputError if every run so far has failed."""
        if len(held := Outcomes.concatenate(self._held).sorted()):
            runs = "its only run" if len(held) == 1 else f"all of its first {len(held):,} runs"
            raise InputError(f"the solver failed in {runs}. In the first, {held.failure(0)}")
