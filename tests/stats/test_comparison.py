import math

import numpy as np
import pytest
from scipy import stats

from mpiaco.stats.comparison import can_show_difference, contrasts, holm, rank_test

LAWS = {
    "normal": lambda random, shape: random.normal(100, 1, shape),
    "skewed": lambda random, shape: 100 + random.exponential(1, shape),
    "mostly optimal": lambda random, shape: 100 + random.poisson(0.3, shape) / math.sqrt(0.3),
}
"""Each has a standard deviation of 1."""


def claims(costs):
    return [each for each in contrasts(costs) if each.better is not None]


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_one_pair_gets_scipys_tests_and_intervals(law):
    random = np.random.default_rng(1)
    first, second = law(random, 25), 2 * law(random, 31) - 100
    (found,) = contrasts([[first, second]])
    ranked = stats.mannwhitneyu(first, second, method="asymptotic")
    assert found.p == found.p_adjusted == pytest.approx(ranked.pvalue)
    assert found.effect.p == pytest.approx(ranked.statistic / (25 * 31))
    welch = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert found.difference == pytest.approx((second.mean() - first.mean(), *welch))
    scale = max(first.mean(), second.mean())
    assert found.relative == pytest.approx(np.divide(found.difference, scale))


def test_several_instances_get_the_p_of_permuting_within_each():
    random = np.random.default_rng(2)
    pairs = [(s * random.normal(9, 1, 12), s * random.normal(9.5, 1, 12)) for s in (1, 50, 1e6)]
    ranks = np.array([stats.rankdata(np.append(*pair)) - 12.5 for pair in pairs])
    shuffled = random.permuted(np.tile(ranks, (40_000, 1, 1)), axis=2)
    expected = np.mean(abs(shuffled[..., :12].sum(axis=(1, 2))) >= abs(ranks[:, :12].sum()))
    assert rank_test(pairs)[1] == pytest.approx(expected, abs=4 * math.sqrt(expected / 40_000))


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


@pytest.mark.parametrize(
    ("law", "shape"),
    [
        *((law, (1, 2, runs)) for law in LAWS for runs in (6, 40)),
        ("normal", (1, 4, 40)),
        ("mostly optimal", (2, 2, 15)),
    ],
    ids=str,
)
def test_identical_laws_rarely_give_any_claim(law, shape):
    tables = LAWS[law](np.random.default_rng(3), (1000, *shape))
    assert np.mean([bool(claims(table)) for table in tables]) <= 0.07


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_a_shift_of_one_standard_deviation_is_found(law):
    tables = law(np.random.default_rng(4), (1000, 1, 2, 40)) + np.array([[1], [0]])
    assert np.mean([contrasts(table)[0].better == 1 for table in tables]) >= 0.9


@pytest.mark.parametrize("shift", [0, 1, 3])
def test_the_intervals_cover_the_truth(shift):
    tables = np.random.default_rng(5).normal([[100 + shift], [100]], 1, (1000, 1, 2, 20))
    found = [contrasts(table)[0] for table in tables]
    effect = stats.norm.cdf(shift / math.sqrt(2))
    assert 0.93 <= np.mean([c.difference.low <= -shift <= c.difference.high for c in found]) <= 0.97
    assert 0.93 <= np.mean([c.effect.low <= effect <= c.effect.high for c in found]) < 1


def test_instances_together_show_what_none_shows_alone():
    table = [[scale * np.arange(50.0, 60), scale * np.arange(48.5, 58)] for scale in range(1, 21)]
    (found,) = claims(table)
    assert (found.instance, found.better, found.difference) == (None, 1, None)
    assert found.relative.value == pytest.approx(-1.5 / 54.5)


def test_opposite_results_cancel_over_the_instances_but_show_on_each():
    low, high = np.arange(10.0), np.arange(10.0) + 20
    found = claims([[low, high], [high, low]])
    assert [(each.instance, each.better) for each in found] == [(0, 0), (1, 1)]


@pytest.mark.filterwarnings("error")
def test_ties_rounding_and_failures():
    (same,) = contrasts([[[0.0] * 9, [0.0] * 9]])
    assert (same.p, same.difference, same.magnitude) == (1, (0, 0, 0), "negligible")
    assert not claims([[[0.1 + 0.2] * 30, [0.3] * 30]])
    (failing,) = contrasts([[[1.0] + [math.inf] * 19, np.arange(2.0, 22)]])
    assert (failing.better, failing.difference, failing.effect.p) == (1, None, 0.95)
    assert contrasts([[[math.inf] * 5] * 2])[0].p == 1


def test_too_few_runs_are_known_to_show_nothing():
    assert not can_show_difference(3, 2, 1) and not claims([[[1, 2, 3], [4, 5, 6]]])
    assert can_show_difference(4, 2, 1) and claims([[[1, 2, 3, 4], [5, 6, 7, 8]]])
    assert not can_show_difference(4, 3, 1) and can_show_difference(2, 2, 10)
