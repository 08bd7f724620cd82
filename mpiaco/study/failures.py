"""Tell of an outside solver's failures. If it never works, stop the study and store nothing."""

import logging
from collections.abc import Callable, Sequence

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Batch

_PATIENCE = 10
"""The tuples that must fail. Fewer could be bad luck, in a space where much is infeasible."""


class Gate:
    """Takes the place of `receive`, and holds failures back until one run has succeeded.

    Until then the fault may lie in the set-up, and stored failures would outlive its repair.
    """

    def __init__(
        self, receive: Callable[[Outcomes], None], batches: Sequence[Batch], proven: bool = False
    ) -> None:
        self._receive, self._open = receive, proven
        self._tuples = min(_PATIENCE, len({batch.index for batch in batches}) or _PATIENCE)
        self._held: list[Outcomes] = []
        self._told = False

    def __call__(self, outcomes: Outcomes) -> None:
        self._held.append(outcomes)
        held = Outcomes.concatenate(self._held)
        self._open = self._open or bool(np.isfinite(held.cost).any())
        if self._open:
            self._held = []
            self._receive(held)
            self._tell(held)
        elif len(held) >= _PATIENCE and len(np.unique(held.index)) >= self._tuples:
            self.close()

    def _tell(self, outcomes: Outcomes) -> None:
        """Show the first failure at once, while its cause can still be mended."""
        if self._told or not len(failed := np.flatnonzero(np.isinf(outcomes.cost))):
            return
        if said := next(filter(None, map(outcomes.failure, failed)), None):
            self._told = True
            logging.getLogger("mpiaco").warning(
                f"A run failed, and the study goes on. Failed runs rank last. In this one, {said}"
            )

    def close(self) -> None:
        """Raise InputError if every run so far has failed."""
        if len(held := Outcomes.concatenate(self._held).sorted()):
            runs = "its only run" if len(held) == 1 else f"all of its first {len(held):,} runs"
            raise InputError(f"the solver failed in {runs}. In the first, {held.failure(0)}")
