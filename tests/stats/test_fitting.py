import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, stats

from benchmarks.bootstrap import SCIPY_LAWS, scipy_fit
from mpiaco.stats.bootstrap import bootstrap_probabilities
from mpiaco.stats.fitting import fit_families

pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(1)
SAMPLES = {
    "tours": RANDOM.normal(7800, 100, 30).round(),
    "gamma shape below the switch": RANDOM.gamma(500, 1, 400),
    "gamma shape above the switch": RANDOM.gamma(1400, 1, 400),
    "skewed": RANDOM.gamma(2, 3, 50),
    "many magnitudes": RANDOM.lognormal(0, 5, 40),
    "one outlier": np.append(RANDOM.normal(100, 1, 200), 1000),
    "one low run": np.append(np.full(300, 110.0), 100),
}


def by_family(costs, target):
    return {fit.family: fit for fit in fit_families(costs, target).ranked}


def law_of(fit):
    named = fit.parameters
    if fit.family == "normal":
        return stats.norm(named["mean"], named["sd"])
    return SCIPY_LAWS[fit.family](named["shape"], scale=named["scale"])


@pytest.mark.parametrize("family", SCIPY_LAWS)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_fit_is_as_likely_as_scipys_and_its_figures_belong_to_its_law(name, family):
    costs = SAMPLES[name]
    fit = by_family(costs, costs.min())[family]
    law, arguments = scipy_fit(family, costs)
    assert fit.log_likelihood >= law.logpdf(costs, *arguments).sum() - 1e-7
    assert fit.log_likelihood == pytest.approx(law_of(fit).logpdf(costs).sum(), abs=1e-6)
    assert fit.p == pytest.approx(law_of(fit).cdf(costs.min()), rel=1e-6, abs=0)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_weibull_shape_solves_the_likelihood_equation(name):
    logs = np.log(SAMPLES[name] / SAMPLES[name].max())
    root = optimize.brentq(
        lambda k: np.average(logs, weights=np.exp(k * logs)) - logs.mean() - 1 / k, 1e-3, 1e6
    )
    assert by_family(SAMPLES[name], 1)["weibull"].parameters["shape"] == pytest.approx(root, 1e-9)


@pytest.mark.parametrize("offset", [1e8, 1e10, 1e12])
def test_a_tiny_spread_gives_the_limiting_laws(offset):
    deviations = np.array([0, 3, 4, 4, 7, 9, 10, 15.0])
    fits = by_family(offset + deviations, offset - 5)
    for family, fit in fits.items():
        limit = stats.gumbel_l if family == "weibull" else stats.norm
        law = limit(*limit.fit(deviations))
        assert fit.log_likelihood == pytest.approx(law.logpdf(deviations).sum(), abs=1e-5)
        assert fit.p == pytest.approx(law.cdf(-5), rel=1e-5)
    assert len(fits) == 4


def test_the_criteria_follow_their_definitions_and_rank_the_families():
    ranked = fit_families(SAMPLES["skewed"], 1).ranked
    for fit in ranked:
        assert fit.aic == pytest.approx(4 - 2 * fit.log_likelihood)
        assert fit.aicc == pytest.approx(fit.aic + 12 / 47)
        assert fit.bic == pytest.approx(2 * math.log(50) - 2 * fit.log_likelihood)
    assert [fit.aicc for fit in ranked] == sorted(fit.aicc for fit in ranked)


@pytest.mark.parametrize("costs", [[5.0], [5.0] * 9, [5.0, math.nextafter(5, 6)]])
@pytest.mark.parametrize(("target", "p"), [(4, 0), (5, 1), (6, 1)])
def test_costs_that_do_not_vary_are_a_constant(costs, target, p):
    fits = fit_families(costs, target)
    assert (fits.best.family, fits.best.p, fits.best.aicc) == ("constant", p, None)
    assert "no law can be fitted" in fits.note


@pytest.mark.parametrize("costs", [[1, 2], [1, 2, 4]])
def test_too_few_runs_have_no_aicc(costs):
    fits = fit_families(costs, 1)
    assert [fit.aicc for fit in fits.ranked] == [None] * 4
    assert "at least 4 runs" in fits.note


@pytest.mark.parametrize("least", [0, -3])
def test_costs_that_are_not_positive_get_the_normal_law_alone(least):
    fits = fit_families([least, 1, 2, 5], 0)
    assert [fit.family for fit in fits.ranked] == ["normal"]
    assert "zero or negative" in fits.note


def test_positive_laws_put_no_mass_at_or_below_zero():
    fits = by_family([1, 2, 3, 5], 0)
    assert [family for family, fit in fits.items() if fit.p > 0] == ["normal"]


NUMBERS = st.floats(-1e100, 1e100) | st.floats(1e-100, 1e100) | st.integers(7542, 7545)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(NUMBERS, min_size=1, max_size=8), NUMBERS, st.booleans())
def test_every_figure_is_finite(costs, target, positive):
    costs = np.abs(np.array(costs, float)) if positive else costs
    for fit in fit_families(costs, target).ranked:
        figures = [*asdict(fit).values(), *fit.parameters.values()]
        assert all(math.isfinite(x) for x in figures if isinstance(x, float))
        p = np.append(bootstrap_probabilities(costs, target, fit.family, 50, 1), fit.p)
        assert np.all((p >= 0) & (p <= 1))
