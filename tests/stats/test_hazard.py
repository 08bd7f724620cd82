import numpy as np
import pytest

from mpiaco.stats.counting import counted
from mpiaco.stats.hazard import FEWEST_RUNS, best_estimate, from_hazards


@pytest.mark.parametrize(("hits", "runs"), [(0, 200), (3, 200), (40, 100), (12, 5000)])
def test_on_unknown_hits_alone_it_is_the_exact_binomial_interval(hits, runs):
    sums = np.repeat([1.0, 0.0], [hits, runs - hits])
    assert from_hazards(sums, True) == pytest.approx(counted(hits, runs), rel=0.02)


def test_the_ends_are_quantiles_of_the_bayesian_bootstrap_with_one_more_run():
    random = np.random.default_rng(1)
    sums = random.lognormal(-5, 1.2, 60)
    weights = random.dirichlet(np.ones(61), 100_000)
    _, low, high = from_hazards(sums, False)
    assert low == pytest.approx(np.quantile(weights @ [*sums, 0], 0.025), rel=0.02)
    assert high == pytest.approx(np.quantile(weights @ [*sums, 1 + sums.mean()], 0.975), rel=0.02)


@pytest.mark.parametrize("runs", [3, 12, 100])
def test_one_great_sum_does_not_sink_the_lower_end(runs):
    sums = np.array([0.5] + [1e-3] * (runs - 1))
    weights = np.random.default_rng(1).dirichlet(np.ones(runs + 1), 100_000)
    exact = np.quantile(weights @ [*sums, 0], 0.025)
    assert 0.5 * exact < from_hazards(sums, True).low < 1.03 * exact


def test_without_a_proof_the_upper_end_holds_the_bound_for_unknown_tours():
    sums = np.random.default_rng(1).normal(1e-4, 1e-5, 500)
    proven, unproven = (from_hazards(sums, complete) for complete in (True, False))
    assert proven[:2] == unproven[:2] and proven.high < 1.05e-4
    assert unproven.high == pytest.approx(1e-4 + counted(0, 500).high, rel=0.01)


def test_too_few_runs_get_no_narrow_interval():
    sums = np.linspace(0.9e-4, 1.1e-4, FEWEST_RUNS)
    assert (
        from_hazards(sums, True).high
        < 1e-3
        < counted(0, FEWEST_RUNS).high
        < from_hazards(sums[1:], True).high
    )


@pytest.mark.parametrize("runs", [10, FEWEST_RUNS, 100])
@pytest.mark.parametrize("spread", [0.2, 1, 2, 3])
def test_coverage_on_skewed_sums(runs, spread):
    samples = np.random.default_rng(1).lognormal(-12, spread, (1000, runs))
    _, low, high = np.transpose([from_hazards(sums, True) for sums in samples])
    truth = np.exp(-12 + spread**2 / 2)
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95


@pytest.mark.parametrize("runs", [10, 100])
@pytest.mark.parametrize("hazard", [0.1, 0.6, 0.9, 0.998])
def test_coverage_where_each_of_five_iterations_often_hits(runs, hazard):
    first_hits = np.random.default_rng(1).geometric(hazard, (500, runs))
    truth, covered = 1 - (1 - hazard) ** 5, []
    for first in first_hits:
        sums = hazard * np.minimum(first, 5)
        best = best_estimate((first <= 5).sum(), runs, sums, True)[0]
        covered.append([low <= truth <= high for _, low, high in (best, from_hazards(sums, True))])
    assert np.mean(covered, axis=0).min() >= 0.93


def test_ten_runs_that_locked_on_to_other_tours_do_not_rule_out_the_rare_good_run():
    random = np.random.default_rng(1)
    sums = np.where(random.random((300, 10)) < 0.015, 1, random.lognormal(-14, 1, (300, 10)))
    assert all(from_hazards(each, True).high > 0.015 for each in sums)


def test_copies_foretell_a_larger_sample():
    sums = np.random.default_rng(1).lognormal(-6, 1, 50)
    assert from_hazards(sums, False, copies=7) == pytest.approx(
        from_hazards(np.tile(sums, 7), False)
    )


def test_counting_serves_where_hits_are_plentiful():
    sums = np.random.default_rng(1).exponential(0.95, 200)
    assert best_estimate(190, 200, sums, True) == (counted(190, 200), "counted")
    assert best_estimate(1, 200, sums / 200, True)[1] == "hazard"
    assert best_estimate(1, 200, None, True)[1] == "counted"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    "sums",
    [[0.0], [0.0] * 20, [1.0] * 20, [3.0] * 20, [5e-324] * 20, [1e-300, 2.0] * 10, [0.3] * 20],
)
def test_degenerate_sums_give_an_ordered_probability(sums, complete):
    p, low, high = from_hazards(np.array(sums), complete)
    assert 0 <= low <= p <= high <= 1 and high > 0
