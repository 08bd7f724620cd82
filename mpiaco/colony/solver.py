"""The ant colony as a solver that the executor can run."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony import focused_needs
from mpiaco.colony.goal import Goal, KnownTours
from mpiaco.colony.needs import check_fits, iteration_seconds
from mpiaco.colony.settings import Settings, resolve
from mpiaco.problems import Instance
from mpiaco.runs import Outcome, Parameters, Tick
from mpiaco.team import Alone, Team

if TYPE_CHECKING:
    from mpiaco.colony.dense import DenseColony

_COLLECTIVE_SECONDS = 5e-4
"""A slice of an iteration must outlast this, or the exchange takes what slicing gains."""


def has_hazard(settings: Settings) -> bool:
    """Whether ants are independent given the trails, and their tours are kept as built."""
    return settings.algorithm not in ("acs", "focused") and settings.local_search == "none"


class Colony:
    """Runs any of the colony algorithms on one instance."""

    def __init__(
        self,
        instance: Instance,
        stop_at: float | None = None,
        known: KnownTours | None = None,
        start: int | None = None,
    ) -> None:
        stop_at = instance.cycle.target(stop_at)
        self.instance, self.goal = instance, Goal(stop_at, known, start)
        self._plain_goal = Goal(stop_at, None, start)
        self._resolved: tuple[Parameters, Settings] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_resolved": None}

    def settings(self, parameters: Parameters) -> Settings:
        if self._resolved is None or self._resolved[0] != parameters:
            self._resolved = dict(parameters), resolve(parameters, self.instance)
        return self._resolved[1]

    @property
    def _closed(self) -> Instance:
        """What the ants see: a closed tour over finite distances."""
        return self.instance.cycle.instance

    def check(self, parameters: Parameters, copies: int = 1) -> None:
        settings = self.settings(parameters)
        check = focused_needs.check_fits if settings.algorithm == "focused" else check_fits
        check(settings, self._closed, copies)

    def compile(self, parameters: Parameters) -> None:
        settings = self.settings(parameters)
        if settings.algorithm == "focused":
            from mpiaco.colony import focused

            focused.load_kernels(self._closed)
        else:
            from mpiaco.colony import dense

            dense.load_kernels(settings.local_search != "none")

    def predicted_seconds(self, parameters: Parameters) -> float:
        settings = self.settings(parameters)
        if settings.algorithm == "focused":
            return min(focused_needs.run_seconds(settings, self._closed), settings.time or math.inf)
        iterations = settings.most_evaluations / settings.ants
        building, updating = iteration_seconds(settings, self._closed.size, self._tours(settings))
        whole = 1e-4 + 3e-9 * self._closed.size**2 + iterations * (building + updating)
        return min(whole, settings.time or math.inf)

    def useful_ranks(self, parameters: Parameters) -> int:
        settings = self.settings(parameters)
        if settings.algorithm == "focused":
            return focused_needs.useful_ranks(settings)
        if settings.algorithm == "acs":
            return 1
        building, updating = iteration_seconds(settings, self._closed.size, self._tours(settings))
        return max(min(int(building / max(updating, _COLLECTIVE_SECONDS)), settings.ants // 8), 1)

    def run(self, parameters: Parameters, seed: int, team: Team, tick: Tick) -> Outcome:
        return self.instance.cycle.outcome(self._run(self.settings(parameters), seed, team, tick))

    def _run(self, settings: Settings, seed: int, team: Team, tick: Tick) -> Outcome:
        if self._closed.size == 1:
            only = np.zeros(1, np.int32)
            return Outcome(0.0, only, np.ones(1, np.int64), np.zeros(1), 1, 0.0)
        if settings.algorithm == "focused":
            from mpiaco.colony import focused

            return focused.run(self._closed, settings, self.goal.stop_at, seed, team, tick)
        return self._dense(settings).run(seed, team, tick)

    def best_of_each_iteration(
        self, parameters: Parameters, seed: int, count: int
    ) -> NDArray[np.float64]:
        """Run alone, and return iterations x count lengths, best first. Missing ants are NaN."""
        rows: list[NDArray[np.float64]] = []
        colony = self._dense(self.settings(parameters), count)
        colony.run(seed, Alone(), lambda: False, rows.append)
        padding = np.full(count, np.nan)
        lengths = np.array([np.append(row, padding)[:count] for row in rows])
        return self.instance.cycle.lengths(lengths)

    def final_trails(self, parameters: Parameters, seed: int) -> NDArray[np.float64]:
        """Run alone, and return the n x n trails that the run leaves."""
        colony = self._dense(self.settings(parameters))
        colony.run(seed, Alone(), lambda: False)
        return colony.trails()[: self.instance.size, : self.instance.size]

    def _tours(self, settings: Settings) -> int:
        return len(self.goal.known.tours) if self.goal.known and has_hazard(settings) else 0

    def _dense(self, settings: Settings, keep: int = 1) -> "DenseColony":
        from mpiaco.colony import dense

        goal = self.goal if has_hazard(settings) else self._plain_goal
        return dense.colony_for(self._closed, settings, goal, keep)
