import numpy as np
import pytest
from scipy.special import stdtrit

from mpiaco.stats.student import student_95


def test_the_quantile_is_scipys():
    for freedom in [*range(1, 12), *np.geomspace(1.001, 50_000, 60)]:
        assert student_95(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-8)
