"""Describe an instance of any problem by how short searches fare on it, after CluPaTra.

The same few configurations run on every instance. Their trajectories, the best cost so far, are
read at common points and as gaps from the best that any of them reached, so they need no alignment.
"""

import math
from collections.abc import Sequence

import numpy as np

from mpiaco import parallel
from mpiaco.outcomes import Outcomes
from mpiaco.problems import Problem
from mpiaco.runs import Parameters, run_seeds
from mpiaco.study.failures import Gate
from mpiaco.study.methods import Method
from mpiaco.tuning.cube import Cube
from mpiaco.tuning.objective import Results, gaps
from mpiaco.tuning.stages import Request, Runner, batches_of
from mpiaco.tuning.target import Target, solver_of

_LEAST_PROBES, _MOST_PROBES = 3, 8
_SHORTER = 4
_CHECKPOINTS = {"early": 1 / 16, "middle": 1 / 4, "final": 1.0}
_LEAST_GAP = 0.002


def probes(target: Target, budget: int, instances: int, seed: int) -> list[Parameters]:
    """The default and quasi-random configurations, with a quarter of a colony's budget.

    They are as many as make a tenth of the tuning's runs, within limits.
    """
    count = min(max(budget // 10 // instances, _LEAST_PROBES), _MOST_PROBES)
    units = Cube(target.space).spread(np.random.default_rng([seed, 2]), 100 * count)
    drawn = (own for row in units if (own := target.space.decode(row)[0]) is not None)
    chosen = [target.default]
    for configuration in drawn:
        if len(chosen) < count and target.allows(configuration):
            chosen.append(configuration)
        if len(chosen) == count:
            break
    short: dict[str, int | float] = {}
    for name in () if target.identity else target.fixed.keys() & {"evaluations", "iterations"}:
        short[name] = math.ceil(int(target.fixed[name]) / _SHORTER)
    if not target.identity and "time" in target.fixed:
        short["time"] = max(float(target.fixed["time"]) / _SHORTER, 1e-6)
    return [target.parameters(each) | short for each in chosen]


def describe(
    configurations: Sequence[Parameters],
    problems: Sequence[Problem],
    positions: Sequence[int],
    seed: int,
    runner: Runner,
) -> list[dict[str, float]]:
    requests = [
        _requests(configurations, problem, position, seed)
        for problem, position in zip(problems, positions, strict=True)
    ]
    runner.run_all("probe", [request for own in requests for request in own])
    return [_trajectories(own[0].results) for own in requests]


def describe_unstored(
    configurations: Sequence[Parameters], problem: Problem, method: Method, seed: int
) -> dict[str, float]:
    batches = batches_of(_requests(configurations, problem, 0, seed))
    tables: list[Outcomes] = []
    gate = Gate(tables.append, batches)
    parallel.execute([solver_of(method, problem)], batches, gate)
    gate.close()
    return _trajectories(Results.of(Outcomes.concatenate(tables).sorted()))


def _requests(
    configurations: Sequence[Parameters], problem: Problem, position: int, seed: int
) -> list[Request]:
    """An instance's seeds follow from its data, so it is described alike in every study."""
    results = Results(len(configurations))
    seeds = run_seeds(seed, f"probe/{problem.fingerprint}", np.arange(len(configurations)))
    return [
        Request(index, position, position, own_seed, parameters, results, index)
        for index, (parameters, own_seed) in enumerate(
            zip(configurations, seeds.tolist(), strict=True)
        )
    ]


def _trajectories(results: Results) -> dict[str, float]:
    """How far the searches are from the best at each point, and which of them end ahead."""
    best, worked = results.cost.min(), np.isfinite(results.cost)
    costs = np.tile(results.cost, (len(_CHECKPOINTS), 1))
    points = np.array(list(_CHECKPOINTS.values())) * results.evaluations.max()
    for probe in np.flatnonzero(worked).tolist():
        at, to = results.improvements(probe)
        if len(at):
            costs[:, probe] = to[np.maximum(np.searchsorted(at, points, side="right") - 1, 0)]
    found = gaps(costs, best)
    depths = found[:, worked].mean(axis=1) if worked.any() else np.ones(len(found))
    features = {
        f"{name} gap": math.log(depth + _LEAST_GAP)
        for name, depth in zip(_CHECKPOINTS, depths.tolist(), strict=True)
    }
    for probe, gap in enumerate(found[-1].tolist()):
        share = gap / (gap + depths[-1] + _LEAST_GAP) if worked[probe] else 1.0
        features[f"probe {probe}"] = 2 * share
    return {name: round(float(value), 4) for name, value in features.items()}
