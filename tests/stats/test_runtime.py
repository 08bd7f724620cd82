import math

import numpy as np
import pytest

from mpiaco.stats.runtime import (
    LEAST_HITS,
    best_restart,
    best_so_far,
    expected_running_time,
    hitting_times,
    restart_curve,
    run_length_distribution,
)

INF = math.inf
# Four runs, of which the second failed before it evaluated anything.
RUNS = (
    np.array([1, 5, 9, 2, 1, 3], np.int8),
    np.array([30.0, 20, 10, 25, 40, 20]),
    np.array([0, 3, 3, 4, 6]),
)


@pytest.mark.parametrize(
    ("target", "times"),
    [(20, [5, INF, INF, 3]), (10, [9, INF, INF, INF]), (9, [INF] * 4), (99, [1, INF, 2, 1])],
)
def test_a_run_hits_at_its_first_improvement_that_meets_the_target(target, times):
    assert hitting_times(*RUNS, target).tolist() == times


def test_the_best_so_far_includes_an_improvement_made_on_a_grid_point():
    assert best_so_far(*RUNS, np.array([1, 4, 5])).tolist() == [
        [30, 30, 20],
        [INF, INF, INF],
        [INF, 25, 25],
        [40, 20, 20],
    ]


def test_the_distribution_counts_runs_that_never_hit():
    shares = run_length_distribution(np.array([5, INF, INF, 3]), np.array([2, 3, 5, 100]))
    assert shares.tolist() == [0, 0.25, 0.5, 0.5]


def test_the_expected_time_is_all_evaluations_over_the_hits():
    time = expected_running_time(np.array([5, INF, INF, 3]), np.array([10, 10, 20, 10]))
    assert time.expected == (5 + 10 + 20 + 3) / 2
    assert 0 < time.low < time.expected < time.high < INF


def test_with_no_hit_there_is_only_a_lower_bound():
    high = 1 - 0.025 ** (1 / 50)
    time = expected_running_time(np.full(50, INF), np.full(50, 100))
    assert time == (INF, pytest.approx(100 * (1 - high) / high), INF)


def exponential_runs(rng, runs, mean, budget=1000):
    """Whatever the cutoff, their expected running time is `mean`."""
    times = rng.exponential(mean, runs)
    return np.where(times <= budget, times, INF), np.full(runs, budget)


@pytest.mark.parametrize("runs", [10, 200])
@pytest.mark.parametrize("mean", [50, 700, 100_000])
def test_the_interval_covers_the_truth(runs, mean):
    rng = np.random.default_rng(1)
    times = [expected_running_time(*exponential_runs(rng, runs, mean)) for _ in range(1500)]
    assert np.mean([each.low <= mean <= each.high for each in times]) >= 0.93


def test_the_restart_curve_equals_cutting_the_runs_off():
    rng = np.random.default_rng(2)
    times, budgets = np.ceil(rng.exponential(30, 80)), rng.integers(20, 60, 80)
    times[times > budgets] = INF
    cutoffs, expected = restart_curve(times, budgets)
    assert cutoffs[0] == np.sort(times)[LEAST_HITS - 1]
    direct = [expected_running_time(times, np.minimum(budgets, c)).expected for c in cutoffs]
    assert expected == pytest.approx(direct)


def test_runs_that_hit_early_or_late_are_cut_off_early():
    rng = np.random.default_rng(3)
    times = np.where(rng.random(2000) < 0.3, rng.uniform(50, 100, 2000), 900.0)
    restart = best_restart(times, np.full(2000, 1000))
    assert 97 < restart.cutoff <= 100
    assert restart.time.low < 75 + 100 * 0.7 / 0.3 < restart.time.high < 400


def test_restarts_are_not_credited_with_luck():
    rng = np.random.default_rng(4)
    samples = [exponential_runs(rng, 100, 700) for _ in range(400)]
    assert np.mean([restart_curve(*each)[1].min() for each in samples]) < 630
    assert np.mean([best_restart(*each).time.expected for each in samples]) > 680


def test_a_few_hits_give_no_cutoff():
    assert best_restart(np.array([3.0] * 19 + [INF] * 99), np.full(118, 10)) is None
