import numpy as np
import pytest

import mpiaco
from mpiaco.tuning.clustering import cluster, nearest
from mpiaco.tuning.features import matrix, structure


def described(instances):
    return matrix(list(map(structure, instances)))


@pytest.mark.parametrize("kind", ["uniform", "clumped"])
def test_instances_of_one_kind_are_one_cluster(cities, kind):
    for first in range(0, 40, 8):
        features = described(cities(kind, first + n, 60 + 10 * n) for n in range(8))
        assert cluster(features, 10) == [0] * 8


def test_two_kinds_are_two_clusters_which_new_instances_join(cities):
    kinds = ["uniform", "clumped"] * 5
    features = described(cities(kind, n, 50 + 10 * n) for n, kind in enumerate(kinds))
    assert cluster(features, 10) == [0, 1] * 5
    assert cluster(features, 1) == [0] * 10 and max(cluster(features, 1, count=3)) == 2
    line = mpiaco.Instance.from_coordinates([[x, 0] for x in range(60)])
    near, unlike = nearest(
        features, described([cities("clumped", 50), cities("uniform", 51), line])
    )
    assert [each % 2 for each in near[:2]] == [1, 0] and unlike == [False, False, True]


def test_features_do_not_depend_on_the_unit_or_on_the_order_of_a_qaps_matrices():
    rng = np.random.default_rng(0)
    points, flows, distances = rng.random((40, 2)), rng.random((9, 9)) ** 4, rng.random((9, 9))
    tours = described(mpiaco.Instance.from_coordinates(points * unit) for unit in (1, 1e6))
    pairs = [(flows, distances), (1000 * distances, flows)]
    assignments = described(mpiaco.Qap.from_matrices(*pair) for pair in pairs)
    assert tours[0] == pytest.approx(tours[1]) and assignments[0] == pytest.approx(assignments[1])


@pytest.mark.parametrize("points", [[[0, 0]], [[1, 1]] * 5, [[0, 0], [0, 0], [3, 4]]])
def test_degenerate_instances_have_finite_features(points):
    assert np.isfinite(described([mpiaco.Instance.from_coordinates(points)])).all()
