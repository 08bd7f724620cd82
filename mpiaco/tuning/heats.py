"""Run several races side by side, each on its own instances, as far ahead as each allows."""

import bisect
import itertools
import logging
from collections.abc import Sequence

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.parallel import world
from mpiaco.runs import Batch, Parameters, run_seeds
from mpiaco.tuning.cube import Cube
from mpiaco.tuning.objective import Objective, Results
from mpiaco.tuning.race import AHEAD, LEAST_BUDGET, Race
from mpiaco.tuning.stages import Request, Runner
from mpiaco.tuning.target import Target

MOST_BUDGET = INDICES_A_RACE = 1_000_000
"""Configuration c of race r has the index r x this + c in the study. Its default has c = 0."""
_RUNS_A_RANK = 3
"""In a round. With fewer, its longest run outlasts the next round's work."""


class Heat:
    """A race, with the instances and the seeds of its blocks."""

    def __init__(
        self,
        number: int,
        instances: Sequence[int],
        budget: int,
        width: int | None,
        seed: int,
        target: Target,
        objective: Objective,
        optima: Floats,
    ) -> None:
        self.results = Results(budget)
        self._first, self._target = number * INDICES_A_RACE, target
        self._seed, self._stream = seed, f"tune/{number}"
        self._ends = [0]
        self._outstanding: list[int] = []
        self._parameters: list[Parameters] = []
        order = np.random.default_rng([seed, number, 0])
        # Every instance comes once before any comes again.
        self._instances = itertools.chain.from_iterable(
            order.permutation(instances).tolist() for _ in itertools.count()
        )
        self.race = Race(
            Cube(target.space),
            target.default,
            target.allows,
            lambda rounds: objective.losses(self.results, self._ends[rounds], optima),
            np.random.default_rng([seed, number, 1]),
            budget,
            width,
        )

    def note(self, slot: int) -> None:
        self._outstanding[bisect.bisect(self._ends, slot) - 1] -= 1

    def requests(self) -> list[Request]:
        race, requests = self.race, []
        while (number := len(race.rounds)) < race.length:
            if number >= AHEAD and self._outstanding[number - AHEAD]:
                break
            field, blocks = race.plan()
            fresh = race.configurations[len(self._parameters) :]
            self._parameters += map(self._target.parameters, fresh)
            seeds = run_seeds(self._seed, self._stream, np.array(blocks)).tolist()
            slots = itertools.count(self._ends[-1])
            requests += [
                Request(
                    self._first + who,
                    block,
                    instance,
                    seed,
                    self._parameters[who],
                    self.results,
                    next(slots),
                )
                for block, seed, instance in zip(blocks, seeds, self._instances, strict=False)
                for who in field
            ]
            self._outstanding.append(len(field) * len(blocks))
            self._ends.append(next(slots))
        return requests

    def winner(self) -> Parameters:
        return self.race.configurations[self.race.winner()]


def shares(budget: int, sizes: Sequence[int]) -> list[int]:
    """Each race gets the least that a race needs, and the rest in proportion to its instances."""
    spare = budget - LEAST_BUDGET * len(sizes)
    return (LEAST_BUDGET + np.diff(np.cumsum([0, *sizes]) * spare // sum(sizes))).tolist()


def run_heats(heats: Sequence[Heat], target: Target, runner: Runner) -> list[Parameters]:
    """Run them all to their end, and give each one's winner."""
    owners = {heat.results: heat for heat in heats}

    def ask(met: Sequence[Request]) -> list[Request]:
        for request in met:
            owners[request.results].note(request.slot)
        moved = dict.fromkeys(owners[request.results] for request in met) if met else heats
        return [request for heat in moved for request in heat.requests()]

    ranks, width = world().size, sum(heat.race.width for heat in heats)
    if ranks > max(width / _RUNS_A_RANK, 4):
        logging.getLogger("mpiaco").info(
            f"A round has {width:,} runs, so some of the {ranks:,} ranks will wait. "
            f"A --width of {-(-_RUNS_A_RANK * ranks // len(heats)):,} would keep them busier."
        )
    nothing = np.empty(0, np.int64), np.empty(0, np.uint64)
    corners = [Batch(0, each, *nothing, target.largest) for each in target.corners()]
    runner.run("tune", sum(len(heat.results.cost) for heat in heats), ask, corners)
    return [heat.winner() for heat in heats]
