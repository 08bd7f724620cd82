"""Each metric against TSPLIB's definition, worked out with Python's own arithmetic."""

import math

import numba
import numpy as np
import pytest

from mpiaco.problems import Instance
from mpiaco.problems.metrics import METRICS


def nint(x):
    return int(x + 0.5)


def gaps(p, q):
    return [abs(a - b) for a, b in zip(p, q, strict=True)]


def squared(p, q):
    return sum(gap * gap for gap in gaps(p, q))


def att(p, q):
    r = math.sqrt(squared(p, q) / 10)
    return nint(r) + (nint(r) < r)


def geo(p, q):
    a, b, c, d = (3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in (*p, *q))
    q1, q2, q3 = math.cos(b - d), math.cos(a - c), math.cos(a + c)
    return int(6378.388 * math.acos(0.5 * ((1 + q1) * q2 - (1 - q1) * q3)) + 1)


def xray(p, q, speeds):
    x, y, z = gaps(p, q)
    return nint(100 * max(min(x, abs(x - 360)) / speeds[0], y / speeds[1], z / speeds[2]))


DEFINITIONS = {
    "EUC": lambda p, q: nint(math.sqrt(squared(p, q))),
    "CEIL": lambda p, q: math.ceil(math.sqrt(squared(p, q))),
    "MAN": lambda p, q: nint(sum(gaps(p, q))),
    "MAX": lambda p, q: max(map(nint, gaps(p, q))),
    "ATT": att,
    "GEO": geo,
    "XRAY1": lambda p, q: xray(p, q, (1, 1, 1)),
    "XRAY2": lambda p, q: xray(p, q, (1.25, 1.5, 1.15)),
    "EUCLIDEAN": lambda p, q: math.sqrt(squared(p, q)),
}


def scattered(metric, count):
    """Quarters give many exact halves to round."""
    return np.random.default_rng(1).integers(-720, 720, (count, METRICS[metric].axes)) / 4


@pytest.mark.parametrize("metric", METRICS)
def test_the_matrix_follows_the_definition_across_tiles(metric):
    points = scattered(metric, 270).tolist()
    definition = DEFINITIONS[metric.split("_")[0]]
    expected = [[0 if p is q else definition(p, q) for q in points] for p in points]
    instance = Instance.from_coordinates(points, metric=metric)
    np.testing.assert_array_equal(instance.distances(), expected)
    np.testing.assert_array_equal(instance.between(*np.indices((270, 270))), expected)


@pytest.mark.parametrize("metric", METRICS)
def test_numba_compiles_the_same_function_to_the_same_bits(metric):
    points = scattered(metric, 400)
    a, b = points[:200], points[200:]
    compiled = numba.njit(METRICS[metric].distance)
    one_by_one = [compiled(*p, *q) for p, q in zip(a, b, strict=True)]
    assert one_by_one == METRICS[metric].distance(*a.T, *b.T).tolist()


def test_geo_handles_equal_and_opposite_places():
    places = [[10.3, 20.3], [10.3, 20.3], [-10.3, -159.3]]
    assert Instance.from_coordinates(places, metric="GEO").distances()[0].tolist() == [0, 1, 20039]
