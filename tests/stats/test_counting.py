import numpy as np
import pytest
from scipy import stats

from mpiaco.stats.counting import (
    at_least_once,
    count_hits,
    counted,
    counted_after_selection,
    posterior,
)


@pytest.mark.parametrize(("hits", "runs"), [(0, 1), (1, 1), (0, 10), (3, 10), (29, 28_000)])
def test_the_interval_is_the_exact_binomial_one(hits, runs):
    exact = stats.binomtest(hits, runs).proportion_ci(method="exact")
    assert counted(hits, runs) == pytest.approx((hits / runs, *exact))


def test_no_runs_say_nothing():
    assert counted(0, 0) == (0, 0, 1)


def test_the_posterior_starts_from_a_uniform_prior():
    law = stats.beta(4, 8)
    assert posterior(3, 10) == pytest.approx((4, 8, law.mean(), *law.interval(0.95)))


def test_a_tour_summed_in_any_order_is_a_hit():
    random = np.random.default_rng(1)
    edges = random.uniform(1, 1000, 5000)
    costs = [np.cumsum(random.permutation(edges))[-1] for _ in range(50)]
    assert len(set(costs)) > 1
    assert count_hits(costs, min(costs)) == 50


@pytest.mark.parametrize("target", [-7542, 0, 7542, 10**14])
def test_the_next_whole_number_is_a_miss(target):
    assert count_hits([target - 1, target, target + 1], target) == 2


def test_k_runs_keep_a_tiny_probability():
    assert at_least_once([0, 1e-20, 0.5, 1], 10) == pytest.approx(
        [0, 1e-19, 1023 / 1024, 1], rel=1e-12, abs=0
    )


@pytest.mark.parametrize("runs", [[30] * 48, [10, 30, 100] * 16])
def test_the_interval_covers_a_winner_chosen_on_the_same_runs(runs):
    """Among equal candidates, the winner's plain interval misses the truth about half the time."""
    trials = np.random.default_rng(1).binomial(runs, 0.3, (2000, len(runs))).tolist()
    adjusted = plain = 0
    for hits in trials:
        chosen = int(np.argmax(np.divide(hits, runs)))
        _, low, high = counted_after_selection(hits, runs, chosen)
        adjusted += low <= 0.3 <= high
        plain += counted(hits[chosen], runs[chosen]).low <= 0.3
    assert adjusted >= 0.95 * len(trials)
    assert plain < 0.9 * len(trials)


def test_the_upper_end_covers_a_winner_chosen_for_few_hits():
    trials = np.random.default_rng(1).binomial(30, 0.3, (500, 48)).tolist()
    ends = [counted_after_selection(h, [30] * 48, int(np.argmin(h))).high for h in trials]
    assert np.mean(np.array(ends) >= 0.3) >= 0.975
