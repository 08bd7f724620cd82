import math

import numpy as np
import pytest

from mpiaco.stats.sensitivity import sobol_indices
from mpiaco.study.samplers import sample
from mpiaco.study.space import Space

# Ishigami's function, and its indices in closed form.
SPACE = Space.from_bounds(dict.fromkeys("xyz", (-math.pi, math.pi)))
PARTS = np.array([(1 + 0.1 * math.pi**4 / 5) ** 2 / 2, 49 / 8, 0.01 * math.pi**8 * 8 / 225])
FIRST = np.array([PARTS[0], PARTS[1], 0]) / PARTS.sum()
TOTAL = np.array([PARTS[0] + PARTS[2], PARTS[1], PARTS[2]]) / PARTS.sum()


def design(samples):
    return np.array(
        [list(row.values()) for row in sample(SPACE, "saltelli", samples, 1).values()]
    ).T


def ishigami(samples):
    x, y, z = design(samples)
    return np.sin(x) + 7 * np.sin(y) ** 2 + 0.1 * z**4 * np.sin(x)


def test_the_indices_of_ishigamis_function():
    indices = sobol_indices(ishigami(2048), 3)
    assert indices.first == pytest.approx(FIRST, abs=0.02)
    assert indices.total == pytest.approx(TOTAL, abs=0.02)
    assert not indices.too_small


def test_a_small_sample_is_called_so_and_a_sufficient_one_is_named():
    indices = sobol_indices(ishigami(16), 3)
    assert indices.too_small
    assert sobol_indices(ishigami(indices.samples_needed), 3).margin < 0.15


def test_noise_is_the_total_index_of_an_idle_parameter():
    x, _, _ = design(2048)
    response = x + np.random.default_rng(1).normal(0, 1, len(x))
    indices = sobol_indices(response, 3, np.ones(len(x)))
    assert indices.noise == pytest.approx(1 / (1 + math.pi**2 / 3), rel=0.05)
    assert indices.total[1:] == pytest.approx([indices.noise] * 2, abs=0.02)


def test_a_missing_response_costs_just_its_own_sample():
    response = ishigami(64)
    holed = np.where(np.arange(len(response)) == 7, np.nan, response)
    expected = sobol_indices(np.delete(response, range(5, 10)), 3)
    assert sobol_indices(holed, 3).samples == 63
    assert np.array_equal(sobol_indices(holed, 3).total, expected.total)


@pytest.mark.parametrize("response", [np.ones(80), np.arange(15.0), np.full(80, np.nan)])
def test_there_are_no_indices_without_variance_or_samples(response):
    assert sobol_indices(response, 3) is None
