"""Batches as the ranks exchange them: a list of tasks, and a row for each run."""

from collections.abc import Iterable, Sequence

import numpy as np

from mpiaco.parallel import messages
from mpiaco.parallel.schedule import Rows
from mpiaco.runs import Batch, Solver


class Table:
    def __init__(self, solvers: Sequence[Solver]) -> None:
        self.solvers = solvers
        self.tasks: list[messages.Task] = []
        """Each distinct (solver, parameters) so far."""
        self._numbers: dict[tuple[int, str], int] = {}
        self._predicted: list[float] = []

    def rows(self, batches: Iterable[Batch]) -> Rows:
        batches = list(batches)
        numbers = list(map(self._number, batches))
        counts = [len(batch.runs) for batch in batches]
        rows = np.zeros(sum(counts), messages.ROW)
        if len(rows):
            rows["task"] = np.repeat(numbers, counts)
            rows["predicted"] = np.repeat([self._predicted[number] for number in numbers], counts)
            rows["index"] = np.repeat([batch.index for batch in batches], counts)
            rows["run"] = np.concatenate([batch.runs for batch in batches])
            rows["seed"] = np.concatenate([np.asarray(each.seeds, np.uint64) for each in batches])
        return rows

    def _number(self, batch: Batch) -> int:
        parameters = dict(batch.parameters)
        number = self._numbers.setdefault((batch.solver, repr(parameters)), len(self.tasks))
        if number == len(self.tasks):
            self.tasks.append((batch.solver, parameters))
            seconds = self.solvers[batch.solver].predicted_seconds(parameters)
            self._predicted.append(min(max(1e-6, seconds), 1e9))  # NaN comes out as the least.
        return number
