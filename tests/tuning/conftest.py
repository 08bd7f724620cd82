import numpy as np
import pytest

import mpiaco


@pytest.fixture(scope="session")
def cities():
    """Makes an instance whose cities are uniform, or lie in four clumps."""

    def make(kind, number, size=60):
        rng = np.random.default_rng([number, size])
        points = rng.random((size, 2))
        if kind == "clumped":
            points = rng.random((4, 2))[np.arange(size) % 4] + rng.normal(0, 0.01, (size, 2))
        return mpiaco.Instance.from_coordinates(np.rint(1e5 * points), f"{kind}{number}", "EUC_2D")

    return make
