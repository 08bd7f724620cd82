"""Solvers that do next to nothing, in ways that try the executor."""

import os
import signal
import sys
import time

import numpy as np

from mpiaco import parallel
from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Batch, Outcome, run_seeds, underway

ANTS = 7


def ant_costs(seed):
    return [(seed >> (8 * ant)) % 251 for ant in range(ANTS)]


class Toy:
    """Slices seven ants over its team. `evaluations` tells which rank led the run, and how many.

    Parameters: `seconds` to sleep, `predicted`, `useful`, `fraction`, and a `mishap` that befalls
    the rank `victim` in the step `during`.
    """

    def __init__(self, offset=0):
        self.offset = offset
        self.compiled = False

    def __setstate__(self, state):
        Toy.unpickled += 1
        self.__dict__.update(state)

    unpickled = 0

    def check(self, parameters, copies=1):
        if copies > parameters.get("room", copies):
            raise InputError(f"no room for {copies}")

    def compile(self, parameters):
        self.compiled = True
        suffer(parameters, "compile")

    def predicted_seconds(self, parameters):
        return parameters.get("predicted", 1e-3)

    def useful_ranks(self, parameters):
        return parameters.get("useful", 1)

    def run(self, parameters, seed, team, tick):
        assert self.compiled
        began = time.monotonic()
        suffer(parameters, "run")
        underway.fraction = parameters.get("fraction")
        stop = np.zeros(1, np.int64)
        late = np.zeros(1, np.int64)
        while parameters.get("seconds") and not stop[0] and not late[0]:
            time.sleep(min(0.01, parameters["seconds"]))
            stop[0], late[0] = tick(), time.monotonic() - began >= parameters["seconds"]
            team.add(stop)
            team.add(late)
        mine = np.array_split(np.array(ant_costs(seed), np.int32), team.size)[team.rank]
        total = np.array([mine.sum()], np.int64)
        team.add(total)
        cost = float(total[0] + self.offset)
        return Outcome(
            cost=cost,
            solution=team.join(mine),
            improved_at=np.array([Toy.unpickled]),
            improved_to=np.array([cost]),
            evaluations=1000 * parallel.world().rank + team.size,
            seconds=time.monotonic() - began,
            finished=not stop[0],
        )


def suffer(parameters, step):
    rank = parallel.world().rank
    if parameters.get("during", "run") != step or parameters.get("victim", rank) != rank:
        return
    match parameters.get("mishap"):
        case "refusal":
            raise InputError("the toy refuses")
        case "crash":
            raise ZeroDivisionError("the toy broke")
        case "exit":
            sys.exit("the toy left")
        case str(name):
            os.kill(os.getpid(), getattr(signal, name))


def batch(index, runs, solver=0, **parameters):
    numbers = np.arange(runs)
    return Batch(index, parameters, numbers, run_seeds(1, f"toy/{index}", numbers), solver)


@parallel.collective
def outcomes_of(batches, solvers=None, **options):
    received = []
    parallel.execute(solvers or [Toy()], batches, received.append, **options)
    return Outcomes.concatenate(received).sorted()


def assert_right(outcomes, batches, offsets=(0,)):
    """Each run is there once, with the result that its seed and solver give."""
    expected = [
        (each.index, run, seed, each.solver, sum(ant_costs(seed)) + offsets[each.solver])
        for each in batches
        for run, seed in zip(each.runs.tolist(), each.seeds.tolist(), strict=True)
    ]
    columns = outcomes.index, outcomes.run, outcomes.seed, outcomes.solver, outcomes.cost
    assert list(zip(*(column.tolist() for column in columns), strict=True)) == sorted(expected)
    for row, seed in enumerate(outcomes.seed.tolist()):
        assert outcomes.solution(row).tolist() == ant_costs(seed)


@parallel.collective
def race(runs, ahead, ranks_per_colony=None, **parameters):
    """Each run has a tuple of its own, which is planned once all those `ahead` before it are in."""
    batches, received, finished = [], [], set()

    def receive(outcomes):
        received.append(outcomes)
        finished.update(outcomes.index.tolist())

    def more():
        known = min(set(range(runs + 1)) - finished)
        steps = range(len(batches), min(known + ahead, runs))
        batches.extend(new := [batch(step, 1, step=step, **parameters) for step in steps])
        return new

    parallel.execute([Toy()], more(), receive, more=more, ranks_per_colony=ranks_per_colony)
    return Outcomes.concatenate(received).sorted(), batches
