import itertools

import numpy as np
import pytest
from scipy import stats

from benchmarks.bootstrap import SCIPY_LAWS, TARGET, TUPLE_11, scipy_loop
from mpiaco.stats.bootstrap import _condense, bootstrap_probabilities, summarise
from mpiaco.stats.families import FAMILIES
from mpiaco.stats.fitting import fit_families

pytestmark = pytest.mark.filterwarnings("error")

MANY = np.random.default_rng(1).normal(7700, 60, 900).round()


@pytest.mark.parametrize("family", SCIPY_LAWS)
@pytest.mark.parametrize(("costs", "draws"), [(TUPLE_11, 60), (MANY, 10)])
def test_each_resample_gets_scipys_probability(costs, draws, family):
    job = (costs, TARGET, family, draws, 1)
    # SciPy finds the Weibull fit by a simplex search, which stops at about four figures.
    tolerance = 1e-3 if family == "weibull" else 1e-6
    assert bootstrap_probabilities(*job) == pytest.approx(scipy_loop(*job), rel=tolerance)


@pytest.mark.parametrize("family", FAMILIES)
def test_resamples_come_with_their_enumerated_frequencies(family):
    """Three runs have 27 resamples, of which three repeat one value and have no fit."""
    costs, target, draws = [10, 11, 14], 10, 50_000
    exact = []
    for resample in itertools.product(costs, repeat=3):
        fits = fit_families(resample, target).ranked
        exact.append(next(fit.p for fit in fits if fit.family in (family, "constant")))
    levels, ways = np.unique(np.round(exact, 6), return_counts=True)
    p = bootstrap_probabilities(costs, target, family, draws, 1)
    seen, counts = np.unique(p.round(6), return_counts=True)
    assert seen == pytest.approx(levels)
    assert stats.chisquare(counts, ways * draws / 27).pvalue > 1e-3


@pytest.mark.parametrize("costs", [TUPLE_11, MANY])
def test_the_seed_alone_decides_the_draws(costs):
    def draw(costs, seed):
        return bootstrap_probabilities(costs, TARGET, "normal", 4000, seed)

    assert np.array_equal(draw(costs, 1), draw(costs[::-1], 1))
    assert not np.array_equal(draw(costs, 1), draw(costs, 2))


def test_blocks_do_not_repeat_each_other():
    p = bootstrap_probabilities(MANY[:200], TARGET, "normal", 1000, 1)
    assert len(np.unique(p)) == 1000


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("law", "arguments"), [("normal", (7800, 90)), ("lognormal", (0, 3))])
def test_condensing_leaves_the_fit_alone(law, arguments, family):
    values = np.sort(getattr(np.random.default_rng(1), law)(*arguments, 100_000))
    shares = np.full(len(values), 1 / len(values))
    nodes, masses = _condense(values, shares)
    assert len(nodes) < 400
    whole = FAMILIES[family](values, shares[:, None]).cdf(values[100])
    assert FAMILIES[family](nodes, masses[:, None]).cdf(values[100]) == pytest.approx(whole, 1e-4)


def test_a_condensed_bootstrap_has_the_spread_of_a_plain_one():
    random = np.random.default_rng(1)
    costs = 7542 + random.gamma(3, 60, 2000)
    plain = random.choice(costs, (4000, len(costs)))
    expected = stats.norm.cdf(TARGET, plain.mean(axis=1), plain.std(axis=1))
    ours = bootstrap_probabilities(costs, TARGET, "normal", 4000, 1)
    assert stats.ks_2samp(ours, expected).pvalue > 1e-3


def test_k_runs_are_averaged_after_the_power_is_taken():
    assert summarise(np.array([0.0, 0.5]), 2).mean == pytest.approx(0.375)
