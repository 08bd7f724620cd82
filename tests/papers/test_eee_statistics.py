"""The statistics that the EEE paper publishes for its winner, tuple 11, on berlin52."""

import pytest

from mpiaco.stats.bootstrap import bootstrap_probabilities, summarise
from mpiaco.stats.fitting import fit_families

LENGTHS = [7547, 7662, 7677, 7679, 7768, 7774, 7774, 7806, 7878, 7901]
OPTIMUM = 7542


@pytest.mark.parametrize(
    ("family", "log_likelihood", "aicc", "p"),
    [
        ("normal", -60.389, 126.492, 0.022),
        ("lognormal", -60.409, 126.532, 0.021),
        ("gamma", -60.402, 126.518, 0.021),
        ("weibull", -60.407, 126.528, 0.054),
    ],
)
def test_each_fit_rounds_to_the_published_figures(family, log_likelihood, aicc, p):
    (fit,) = (fit for fit in fit_families(LENGTHS, OPTIMUM).ranked if fit.family == family)
    assert (fit.log_likelihood, fit.aicc, fit.p) == pytest.approx(
        (log_likelihood, aicc, p), abs=5e-4
    )


def test_the_normal_law_fits_best():
    assert fit_families(LENGTHS, OPTIMUM).best.family == "normal"


@pytest.mark.parametrize(
    ("k", "published", "noise"),
    [
        (1, (0.0256, 0.0000, 0.0983), (3e-4, 5e-5, 1.5e-3)),
        (10, (0.2024, 0.0002, 0.6445), (2e-3, 5e-5, 6e-3)),
    ],
)
def test_the_bootstrap_gives_the_published_mean_and_interval(k, published, noise):
    """`noise` is the standard error, or the rounding, of a figure made from 10,000 draws."""
    ours = summarise(bootstrap_probabilities(LENGTHS, OPTIMUM, "normal", 400_000, seed=1), k)
    for value, expected, error in zip(ours, published, noise, strict=True):
        assert value == pytest.approx(expected, abs=3 * error)
