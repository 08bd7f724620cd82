"""The ants of every kernel choose by the exact proportional rule."""

import dataclasses
import functools

import numpy as np
import pytest
from scipy import stats

from mpiaco.colony.goal import Goal
from mpiaco.problems import Instance
from tests.colony.plain import (
    Tally,
    all_tours,
    frequency_p_value,
    more_tours,
    run_beside,
    scattered,
)

all_tours = functools.cache(all_tours)
BASE = {"ants": 250, "iterations": 2, "rho": 0.5, "tau0": 100}


def two_islands(cities):
    """At a high beta, the way to the other island weighs less than any float32."""
    points = np.random.default_rng(cities).random((cities, 2))
    corners = np.exp(2j * np.pi * np.arange(cities) / 3) * 0.01 * (1 + points[:, 0] / 20)
    far = np.where(np.arange(cities) < 3, 0, 50 + points[:, 1] * 3)
    matrix = np.abs(corners[:, None] - corners) + np.abs(far[:, None] - far)
    return Instance.from_matrix(matrix)


def with_twins(cities):
    points = np.random.default_rng(cities).random((cities, 2))
    return Instance.from_coordinates(points[[0, 0, *range(2, cities)]])


ENUMERATED = {
    "heads alone": (scattered(7), {"beta": 1}),
    "heads and the rest": (scattered(9), {"beta": 1}),
    "flat weights": (scattered(9), {"alpha": 0, "beta": 0}),
    "asymmetric": (scattered(9, symmetric=False), {"alpha": 2, "beta": 0.5}),
    "directed trails": (scattered(8), {"trails": "directed", "alpha": 1.5, "beta": 1}),
    "zero distances": (with_twins(7), {"beta": 0.5}),
    "weights that underflow": (two_islands(8), {"beta": 30, "alpha": 0.1}),
    "total evaporation": (scattered(8), {"rho": 1, "beta": 1}),
    "candidates": (scattered(8), {"candidates": 3, "beta": 1}),
    "candidates, asymmetric": (scattered(8, symmetric=False), {"candidates": 4, "beta": 1}),
    "candidates that underflow": (two_islands(8), {"candidates": 5, "beta": 30, "alpha": 0.1}),
    "mmas at its floor": (scattered(8), {"algorithm": "mmas", "iterations": 30, "candidates": 4}),
    "mmas, all cities": (scattered(9), {"algorithm": "mmas", "iterations": 30, "candidates": 0}),
    "explorers": (scattered(8), {"algorithm": "double", "explorer_beta": 1}),
    "foragers": (scattered(8), {"algorithm": "double", "forager_beta": 0, "forager_alpha": 1.5}),
}


@pytest.mark.parametrize("case", ENUMERATED)
def test_tours_come_as_often_as_enumeration_says(case):
    instance, parameters = ENUMERATED[case]
    colony, plain, _ = run_beside(instance, BASE | parameters, Goal(start=0))
    every, caste = all_tours(instance.size), int(case == "foragers")
    chances = plain.chances(every, caste)
    assert chances.sum() == pytest.approx(1)
    assert frequency_p_value(more_tours(colony, 300_000, caste), every, chances) > 1e-4


def test_enumeration_would_catch_a_beta_that_is_three_percent_off():
    colony, plain, _ = run_beside(scattered(7), BASE | {"beta": 1}, Goal(start=0))
    plain.settings = dataclasses.replace(plain.settings, beta=1.03)
    tours = more_tours(colony, 300_000)
    assert frequency_p_value(tours, all_tours(7), plain.chances(all_tours(7))) < 1e-4


def test_ants_start_anywhere_alike():
    colony, *_ = run_beside(scattered(11), BASE)
    assert stats.chisquare(np.bincount(more_tours(colony, 200_000)[:, 0])).pvalue > 1e-4


def worst_excess(cities, parameters, steps, wrong_beta=None):
    colony, plain, _ = run_beside(scattered(cities), {"ants": 16, "iterations": 3} | parameters)
    if wrong_beta:
        plain.settings = dataclasses.replace(plain.settings, beta=wrong_beta)
    tally = Tally(plain)
    for step in plain.steps(more_tours(colony, steps // cities)):
        tally.add(*step)
    return tally.worst


# Sets of cities change form past 255, 511 and 1,023 cities, and rows are summed in groups of 64.
@pytest.mark.parametrize(
    ("cities", "candidates"),
    [(n, 0) for n in (20, 64, 65, 255, 256, 600, 1030)]
    + [(30, 8), (30, 9), (100, 20), (100, 40), (256, 20), (600, 5), (1030, 20)],
)
def test_each_step_follows_the_rule_at_every_size(cities, candidates):
    steps = min(200_000, 15_000_000 // cities)
    assert worst_excess(cities, {"beta": 2, "candidates": candidates}, steps) < 4.5


def test_the_check_of_steps_would_catch_a_beta_that_is_three_percent_off():
    assert worst_excess(256, {"beta": 2}, 58_000, wrong_beta=2.06) > 4.5


@pytest.mark.parametrize("candidates", [0, 10])
@pytest.mark.parametrize(
    "parameters",
    [
        {"alpha": 50, "beta": 50},
        {"alpha": 8, "beta": 0, "rho": 0.99, "iterations": 200},
        {"rho": 0, "q": 1e300, "tau0": 1e-300},
        {"q": 1e-300, "tau0": 1e300},
        {"rho": 1, "iterations": 10},
        {"algorithm": "mmas", "alpha": 6, "rho": 0.7, "iterations": 150},
        {"algorithm": "ras", "alpha": 3, "iterations": 40},
    ],
    ids=str,
)
def test_extreme_settings_bias_no_step(parameters, candidates):
    assert worst_excess(40, {**parameters, "candidates": candidates}, 60_000) < 4.5


@pytest.mark.parametrize(
    ("instance", "parameters"),
    [
        (scattered(12), {"candidates": 4, "q0": 0.5}),
        (scattered(30), {"candidates": 20, "alpha": 2, "xi": 0.5}),
        (scattered(12, symmetric=False), {"candidates": 0, "q0": 0, "xi": 0.9}),
        (scattered(12), {"candidates": 3, "tau0": 1, "q0": 0.7}),
        (two_islands(8), {"candidates": 5, "beta": 30, "q0": 0.5}),
    ],
)
def test_acs_ants_take_turns_and_see_each_others_steps(instance, parameters):
    tallies = []

    def walk(plain, tours):
        tallies[:] = tallies or [Tally(plain)]
        is_open, steps = np.ones(tours.shape, bool), []
        for here, there in zip(tours.T, np.roll(tours, -1, axis=1).T, strict=True):
            for ant in range(len(tours)):
                is_open[ant, here[ant]] = False
                if is_open[ant].any():
                    law = plain.law(here[[ant]], is_open[[ant]], plain.log_weights())
                    steps.append((here[ant], there[ant], law[0]))
                plain.pull(here[ant], there[ant], plain.settings.xi, plain.settings.tau0)
        tallies[0].add(*map(np.array, zip(*steps, strict=True)))

    settings = {"algorithm": "acs", "iterations": 600 // instance.size, **parameters}
    colony, plain, _ = run_beside(instance, settings, before_update=walk)
    assert tallies[0].worst < 4.5
    assert colony.trails() == pytest.approx(np.exp(plain.log_trail), rel=1e-9)
