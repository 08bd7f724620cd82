"""The QAP's colony as a solver that the executor can run."""

import math
from dataclasses import dataclass

from mpiaco.colony.qap.settings import resolve
from mpiaco.problems import Qap
from mpiaco.runs import NOT_RUN, Outcome, Parameters, Tick
from mpiaco.team import Team


@dataclass
class QapColony:
    instance: Qap
    stop_at: float | None = None
    _compiled: bool = False

    def __reduce__(self) -> tuple[type, tuple[Qap, float | None]]:
        return QapColony, (self.instance, self.stop_at)

    def check(self, parameters: Parameters, copies: int = 1) -> None:
        resolve(parameters, self.instance.size)

    def compile(self, parameters: Parameters) -> None:
        from mpiaco.colony.qap import run

        if not self._compiled:
            run.load_kernels(self.instance, resolve(parameters, self.instance.size))
            self._compiled = True

    def predicted_seconds(self, parameters: Parameters) -> float:
        n = self.instance.size
        settings = resolve(parameters, n)
        moves = 0 if settings.local_search == "none" else max(settings.tabu_moves or 0, 0.4) * n
        by_iterations = (settings.iterations or math.inf) * settings.ants * (1 + moves)
        evaluations = min(by_iterations, settings.evaluations or math.inf)
        move, ant = (100 + 8 * n + 0.24 * n * n) * 1e-9, (200 + 1.5 * n * n) * 1e-9
        return min(1e-4 + evaluations * (move + ant / (1 + moves)), settings.time or math.inf)

    def useful_ranks(self, parameters: Parameters) -> int:
        return 1

    def run(self, parameters: Parameters, seed: int, team: Team, tick: Tick) -> Outcome:
        from mpiaco.colony.qap import run

        if team.rank:
            return NOT_RUN
        settings = resolve(parameters, self.instance.size)
        return run.run(self.instance, settings, self.stop_at, seed, tick)
