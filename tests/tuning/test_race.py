"""Races on functions whose best configuration is known. They make no real runs."""

import math

import numpy as np
import pytest

from mpiaco import Choice, Range, Space
from mpiaco.tuning.cube import Cube
from mpiaco.tuning.heats import shares
from mpiaco.tuning.race import AHEAD, Race

PLANE = Space.from_bounds({"x": (0.0, 1.0), "y": (0.0, 1.0), "z": (0.001, 10.0, "log")})
CORNER = {"x": 0.9, "y": 0.1, "z": 5.0}


def bowl(p):
    return (p["x"] - 0.2) ** 2 + (p["y"] - 0.7) ** 2 + (math.log10(p["z"] / 0.01) / 4) ** 2


def race(space, default, loss, budget, seed=0, noise=0.02, allows=lambda p: True):
    """Each block adds an effect of its own, which is far larger than the noise."""
    rng, losses, asked = np.random.default_rng(seed), [], []

    def so_far(rounds):
        asked.append((len(losses), rounds))
        return np.concatenate(losses[:rounds])

    own = Race(Cube(space), default, allows, so_far, np.random.default_rng([seed, 1]), budget)
    for _ in range(own.length):
        field, blocks = own.plan()
        means = np.array([loss(own.configurations[each]) for each in field])
        effects = 0.2 * rng.random((len(blocks), 1))
        losses.append((means + effects + noise * rng.random((len(blocks), len(field)))).ravel())
    assert all(rounds <= planned - AHEAD + 1 for planned, rounds in asked)
    return own.configurations[own.winner()], own, sum(map(len, losses))


def test_it_gets_far_nearer_the_optimum_than_the_best_of_as_many_random_points():
    found, random = [], []
    for seed in range(8):
        winner, own, _ = race(PLANE, CORNER, bowl, 400, seed)
        points = PLANE.decode(np.random.default_rng(seed).random((len(own.configurations), 3)))
        found.append(bowl(winner))
        random.append(min(map(bowl, points)))
    assert np.mean(found) < np.mean(random) / 3


@pytest.mark.parametrize("budget", [10, 11, 17, 37, 101])
def test_it_spends_all_but_a_little_of_its_budget_and_starts_with_the_default(budget):
    _, own, runs = race(PLANE, CORNER, bowl, budget)
    assert budget - len(own.rounds[-1].field) < runs <= budget
    assert own.rounds[0].field[0] == 0 and own.configurations[0] == CORNER


def test_it_finds_the_right_branch_of_a_conditional_space():
    space = Space(
        (
            Choice("kind", ("a", "b", "c")),
            Range("n", 1, 20, integer=True, condition='kind == "b"'),
            Range("x", 0, 1, condition='kind != "b"'),
        ),
        forbidden=("n == 3",),
    )

    def loss(p):
        assert set(p) == {"kind", "n" if p["kind"] == "b" else "x"} and p.get("n") != 3
        return abs(p["n"] - 14) / 20 if p["kind"] == "b" else 0.2 + p["x"]

    for seed in range(3):
        assert race(space, {"kind": "a", "x": 0.1}, loss, 300, seed)[0] == {"kind": "b", "n": 14}


def test_a_default_outside_the_space_wins_if_it_is_the_best():
    default = {"x": -5.0, "y": 0.1, "z": 5.0}
    winner, *_ = race(PLANE, default, lambda p: 0 if p == default else 0.03 + bowl(p), 300)
    assert winner == default


def test_the_default_stays_where_nothing_matters():
    assert race(PLANE, CORNER, lambda p: 0.0, 200, noise=0)[0] == CORNER


def test_it_keeps_clear_of_failures_and_of_what_the_solver_refuses():
    def loss(p):
        assert p["y"] < 0.6
        return math.inf if p["x"] < 0.3 else bowl(p)

    for seed in range(3):
        winner, *_ = race(PLANE, CORNER, loss, 300, seed, allows=lambda p: p["y"] < 0.6)
        assert 0.3 <= winner["x"] < 0.5 and winner["y"] > 0.4


def test_a_bad_fourth_of_the_runs_outweighs_a_small_gain_in_the_others():
    """Scores that flatten bad runs further fit smooth landscapes better, and never get this."""
    space = Space.from_bounds({"kind": ["steady", "risky"], "x": (0.0, 1.0)})
    luck = np.random.default_rng(0)

    def loss(p):
        return 0.02 if p["kind"] == "steady" else 0.3 * (luck.random() < 0.25)

    winners = [race(space, {"kind": "risky", "x": 0.5}, loss, 1000, seed)[0] for seed in range(10)]
    assert sum(each["kind"] == "steady" for each in winners) >= 8


def test_a_space_of_two_configurations_is_raced_to_the_end():
    space = Space.from_bounds({"kind": ["slow", "fast"]})
    winner, _, runs = race(space, {"kind": "slow"}, lambda p: 0.1 * (p["kind"] == "slow"), 60)
    assert winner == {"kind": "fast"} and runs >= 59


def test_races_share_the_whole_budget_by_size():
    assert shares(130, [1, 3, 6]) == [20, 40, 70] and sum(shares(101, [3, 3, 1])) == 101
