"""The check: the winners and the default run on seeds that the race has not seen."""

from collections.abc import Mapping, Sequence

import numpy as np

from mpiaco.problems import Problem
from mpiaco.runs import Parameters, run_seeds
from mpiaco.tuning.clustering import MOST_CLUSTERS
from mpiaco.tuning.objective import Results
from mpiaco.tuning.stages import Request

RUNS_AN_INSTANCE = 10_000
"""Run k on the study's instance i has the number i x this + k. Index 0 is the default."""
_MOST_UNASKED = 30
_LEAST_PAIRS = 8


def check_requests(
    configurations: Sequence[Parameters],
    problems: Mapping[int, Problem],
    chosen: Mapping[int, int],
    runs: int,
    seed: int,
) -> list[Request]:
    """`chosen` is the configuration of each instance to check. All of them share its seeds."""
    cells = _cells(chosen, len(configurations))
    results = Results(len(cells) * runs)
    requests: list[Request] = []
    seeds = {
        position: run_seeds(seed, f"check/{problems[position].fingerprint}", np.arange(runs))
        for position in chosen
    }
    for run in range(runs):
        for index, position in cells:
            number, own_seed = position * RUNS_AN_INSTANCE + run, int(seeds[position][run])
            labels = index, number, position, own_seed, configurations[index]
            requests.append(Request(*labels, results, len(requests)))
    return requests


def checked_training(clusters: Sequence[int], budget: int) -> list[int]:
    """All the training instances or, where they are many for the budget, some of each cluster."""
    step = -(-len(clusters) // max(budget // 4, 20))
    members = (np.flatnonzero(np.equal(clusters, own)) for own in range(max(clusters) + 1))
    return sorted(position for each in members for position in each[::step].tolist())


def default_runs(chosen: Mapping[int, int], configurations: int, tests: int, budget: int) -> int:
    """As many as make the check a quarter of the budget, if that is enough for an interval."""
    affordable = budget // 4 // len(_cells(chosen, configurations))
    return max(min(affordable, _MOST_UNASKED), -(-_LEAST_PAIRS // (tests or len(chosen))), 2)


def _cells(chosen: Mapping[int, int], configurations: int) -> list[tuple[int, int]]:
    """Every configuration meets every instance, unless they are too many for a table."""
    few = configurations <= MOST_CLUSTERS + 1
    return [
        (index, position)
        for position, own in chosen.items()
        for index in (range(configurations) if few else (0, own))
    ]
