"""The hazard that a run sums is the exact chance of its iterations to build a known tour."""

import numpy as np
import pytest

from mpiaco.colony.goal import Goal, KnownTours
from mpiaco.colony.solver import Colony
from mpiaco.team import Alone
from tests.colony.plain import all_tours, run_beside, scattered

VALID = ["as", "eas", "ras", "mmas", "double"]


def shortest(instance, count):
    """The shortest tours, found by enumeration, and the length of the last."""
    every = all_tours(instance.size)
    lengths = instance.distances()[every, np.roll(every, -1, axis=1)].sum(axis=1)
    target = np.sort(lengths)[count * (1 + instance.symmetric) - 1] + 1e-9
    return every[lengths <= target], target


@pytest.mark.parametrize("algorithm", VALID)
@pytest.mark.parametrize("symmetric", [True, False])
@pytest.mark.parametrize(
    ("options", "start"),
    [({"candidates": 0}, None), ({"candidates": 3}, None), ({"candidates": 0, "beta": 60}, 2)],
    ids=str,
)
def test_the_hazard_is_the_enumerated_chance(algorithm, symmetric, options, start):
    instance = scattered(8, symmetric)
    tours, target = shortest(instance, 2)
    ways = np.concatenate([np.roll(tours, step, axis=1) for step in range(8)])
    hazards = []

    def note(plain, built):
        if plain.best is None or plain.length(plain.best) > target:
            starts = np.full(len(ways), 1 / 8) if start is None else ways[:, 0] == start
            first = min(len(built), 2 if algorithm == "double" else 3)
            with np.errstate(divide="ignore"):
                misses = [np.log1p(-min(plain.chances(ways, c) @ starts, 1)) for c in (0, 1)]
            hazards.append(-np.expm1(sum(misses[ant >= first] for ant in range(len(built)))))

    parameters = {"algorithm": algorithm, "ants": 3, "evaluations": 11, "beta": 0.5, **options}
    goal = Goal(known=KnownTours.of(instance, tours, target), start=start)
    *_, outcome = run_beside(instance, parameters, goal, note)
    assert outcome.hazard == pytest.approx(sum(hazards), rel=1e-4, abs=1e-200)


@pytest.mark.parametrize("algorithm", VALID)
@pytest.mark.parametrize(("candidates", "known"), [(0, 3), (4, 3), (0, 1)])
def test_hits_minus_hazard_is_zero_within_noise(algorithm, candidates, known):
    """Three tours meet the target, and all or only one of them is known."""
    instance = scattered(9)
    tours, target = shortest(instance, 3)
    colony = Colony(instance, known=KnownTours.of(instance, tours[: 2 * known - 1], target))
    parameters = {"algorithm": algorithm, "candidates": candidates, "beta": 1, "rho": 0.5}
    parameters |= {"ants": 4, "iterations": 4}
    outcomes = [colony.run(parameters, seed, Alone(), bool) for seed in range(6000)]
    hits = np.array([outcome.cost <= target for outcome in outcomes])
    excess = hits - np.array([outcome.hazard for outcome in outcomes])
    assert hits.sum() > 400
    assert abs(excess.sum()) < 4 * np.linalg.norm(excess)
    assert any(outcome.unknown_hit for outcome in outcomes) == (known == 1)


@pytest.mark.parametrize(
    "parameters", [{"algorithm": "acs"}, {"local_search": "2-opt"}, {"algorithm": "focused"}]
)
def test_there_is_no_hazard_where_it_would_be_wrong(parameters):
    instance = scattered(7)
    colony = Colony(instance, known=KnownTours.of(instance, *shortest(instance, 1)))
    assert np.isnan(colony.run({**parameters, "iterations": 2}, 1, Alone(), bool).hazard)
