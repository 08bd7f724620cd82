"""Make a tuning's runs on the executor, keep them in the study, and reuse those that it holds."""

import json
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mpiaco import parallel
from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Batch, Parameters, Solver
from mpiaco.study.failures import Gate
from mpiaco.study.stage import Job
from mpiaco.study.store import Stage, Writer
from mpiaco.tuning.objective import Results

_log = logging.getLogger("mpiaco")


class Request(NamedTuple):
    """One run, which (index, run) names within its stage, and where its outcome goes."""

    index: int  # type: ignore[assignment]
    run: int
    instance: int
    seed: int
    parameters: Parameters
    results: Results
    slot: int


Ask = Callable[[Sequence[Request]], list[Request]]
"""Is shown the requests that were just met, and gives those that can now be made."""


class Runner:
    """Runs the stages of one command."""

    def __init__(
        self, study: Writer, solvers: Sequence[Solver], settings: Mapping[str, Any], job: Job
    ) -> None:
        self._study, self._solvers, self._settings, self._job = study, solvers, settings, job
        self.search_seconds = 0.0
        self._proven = not settings["solver"]

    def run_all(self, name: str, requests: list[Request], **notes: Any) -> None:
        """A stage whose runs are all known beforehand."""
        held = self._study.outcomes(name)
        keys = {
            *zip(held.index.tolist(), held.run.tolist(), strict=True),
            *(r[:2] for r in requests),
        }
        self.run(name, len(keys), lambda met: [] if met else requests, **notes)

    def run(
        self, name: str, planned: int, ask: Ask, corners: Sequence[Batch] = (), **notes: Any
    ) -> None:
        """`ask` is first shown no requests. The stage ends when all that it has given are met."""
        study = self._study
        known = dict(study.stages[name].tuples) if name in study.stages else {}
        self._put(name, {**self._settings, **notes, "planned": planned}, known)
        ledger = _Ledger(study, name, ask, known)
        if held := len(study.outcomes(name)):
            _log.info(f"{name}: {held:,} of {planned:,} runs are in {study.path} already.")
        self._proven = self._proven or study.outcomes(name).least_cost < math.inf

        if batches := ledger.missing(ask([])):
            self._make(name, [*corners, *batches], ledger, planned - held)
        # A race may leave the last few runs of its budget unspent.
        stage = study.stages[name]
        self._put(name, {**stage.settings, "planned": len(study.outcomes(name))}, stage.tuples)

    def _put(self, name: str, settings: Mapping[str, Any], tuples: dict[int, Parameters]) -> None:
        stage = Stage(name, json.loads(json.dumps(settings)), tuples)
        if stage != self._study.stages.get(name):
            self._study.put_stage(stage)

    def _make(self, name: str, batches: list[Batch], ledger: "_Ledger", expected: int) -> None:
        study, job = self._study, self._job

        def report(fraction: float) -> None:
            for listener in filter(None, (job.progress, study.note_progress)):
                listener(name, fraction)

        with study.recording(name) as record:
            gate = Gate(record, batches, self._proven)

            def receive(outcomes: Outcomes) -> None:
                gate(outcomes)
                ledger.receive(outcomes)
                report(ledger.received / max(expected, ledger.received + 1))

            report(0.0)
            try:
                self.search_seconds += parallel.execute(
                    self._solvers,
                    batches,
                    receive,
                    ranks_per_colony=job.ranks_per_colony,
                    more=ledger.more,
                )
            finally:
                report(1.0)
            gate.close()
        self._proven = True


class _Ledger:
    """Matches requests with outcomes, whether those are stored or new."""

    def __init__(self, study: Writer, name: str, ask: Ask, known: dict[int, Parameters]) -> None:
        self._study, self._name, self._ask, self._known = study, name, ask, dict(known)
        self._stored = study.outcomes(name)
        self._rows = {key: row for row, key in enumerate(_keys(self._stored))}
        self._waiting: dict[tuple[int, int], Request] = {}
        self._met: list[Request] = []
        self.received = 0

    def receive(self, outcomes: Outcomes) -> None:
        requests = [self._waiting.pop(key) for key in _keys(outcomes)]
        _fill(requests, outcomes, range(len(requests)))
        self._met += requests
        self.received += len(requests)

    def more(self) -> list[Batch]:
        met, self._met = self._met, []
        return self.missing(self._ask(met)) if met else []

    def missing(self, requests: list[Request]) -> list[Batch]:
        """Meet what the study can, with all that follows from it, and give the rest."""
        wanted: list[Request] = []
        while requests:
            self._note_tuples(requests)
            met = [each for each in requests if each[:2] in self._rows]
            wanted += [each for each in requests if each[:2] not in self._rows]
            _fill(met, self._stored, [self._rows[each[:2]] for each in met])
            requests = self._ask(met) if met else []
        self._waiting |= {each[:2]: each for each in wanted}
        return batches_of(wanted)

    def _note_tuples(self, requests: list[Request]) -> None:
        asked = {each.index: each.parameters for each in requests}
        new = {index: own for index, own in asked.items() if index not in self._known}
        self._known |= new
        if any(self._known[index] != own for index, own in asked.items()):
            raise InputError(
                f"the {self._name} stage of {self._study.path} holds other configurations than "
                "this version of mpiaco and NumPy would try. Finish it with the version that "
                "began it, or name another --study"
            )
        if new:
            self._study.add_tuples(self._name, new)


def batches_of(requests: Sequence[Request]) -> list[Batch]:
    runs = np.array([each.run for each in requests], np.int64)[:, None]
    seeds = np.array([each.seed for each in requests], np.uint64)[:, None]
    return [
        Batch(each.index, each.parameters, run, seed, each.instance)
        for each, run, seed in zip(requests, runs, seeds, strict=True)
    ]


def _keys(outcomes: Outcomes) -> list[tuple[int, int]]:
    return list(zip(outcomes.index.tolist(), outcomes.run.tolist(), strict=True))


def _fill(requests: list[Request], outcomes: Outcomes, rows: Sequence[int]) -> None:
    places: dict[Results, tuple[list[int], list[int]]] = {}
    for request, row in zip(requests, rows, strict=True):
        slots, own_rows = places.setdefault(request.results, ([], []))
        slots.append(request.slot)
        own_rows.append(row)
    for results, (slots, own_rows) in places.items():
        results.put(slots, outcomes, own_rows)
