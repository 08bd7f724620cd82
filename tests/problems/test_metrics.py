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


@pytest.mark.parametrize("metric", [name for name in METRICS if name != "GREAT_CIRCLE"])
def test_the_matrix_follows_the_definition_across_tiles(metric):
    points = scattered(metric, 270).tolist()
    definition = DEFINITIONS[metric.split("_")[0]]
    expected = [[0 if p is q else definition(p, q) for q in points] for p in points]
    instance = Instance.from_coordinates(points, metric=metric)
    np.testing.assert_array_equal(instance.distances(), expected)
    np.testing.assert_array_equal(instance.between(*np.indices((270, 270))), expected)


@pytest.mark.parametrize("metric", [name for name in METRICS if name != "GREAT_CIRCLE"])
def test_numba_compiles_the_same_function_to_the_same_bits(metric):
    points = scattered(metric, 400)
    a, b = points[:200], points[200:]
    compiled = numba.njit(METRICS[metric].distance)
    one_by_one = [compiled(*p, *q) for p, q in zip(a, b, strict=True)]
    assert one_by_one == METRICS[metric].distance(*a.T, *b.T).tolist()


def test_geo_handles_equal_and_opposite_places():
    places = [[10.3, 20.3], [10.3, 20.3], [-10.3, -159.3]]
    assert Instance.from_coordinates(places, metric="GEO").distances()[0].tolist() == [0, 1, 20039]


def test_great_circles_follow_the_haversine_formula():
    rng = np.random.default_rng(3)
    degrees = rng.uniform((-90, -180), (90, 360), (300, 2))
    degrees[100:200] = degrees[0] + rng.uniform(-0.01, 0.01, (100, 2))
    lat, lon = np.radians(degrees).T
    across = np.cos(lat) * np.cos(lat[:, None]) * np.sin((lon - lon[:, None]) / 2) ** 2
    expected = 2 * 6371.0088 * np.arcsin(np.sqrt(np.sin((lat - lat[:, None]) / 2) ** 2 + across))
    found = Instance.from_degrees(degrees).distances()
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-10)


def test_the_poles_and_the_date_line_are_not_special():
    globe = Instance.from_degrees([[90, 10], [90, -70], [-90, 0], [12, 180], [12, -180]])
    assert globe.between([0, 3], [1, 4]).tolist() == [0, 0]
    assert globe.between(0, 2) == pytest.approx(np.pi * 6371.0088, rel=1e-14)
