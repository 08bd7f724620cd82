"""Cluster instances by their features, map new ones, and score both against known classes."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mpiaco.arrays import Floats

MOST_CLUSTERS = 12
"""That are tried when the number is not given."""
_APART = 0.35
"""The least root-mean-square difference of features that sets two kinds of instance apart."""
_LEAST_SILHOUETTE = 0.5
"""Kaufman and Rousseeuw's bound for a reasonable structure."""


class Quality(NamedTuple):
    """Q_train and Q_test are Definitions 7 and 8, and Q_c is their mean."""

    q_train: float
    q_test: float | None
    q_c: float | None
    adjusted_rand: float
    """Of the training instances. Unlike Q_train, it falls when a class is split up."""


def cluster(features: Floats, most: int, count: int | None = None) -> list[int]:
    """Each row's cluster under Ward's linkage, numbered in order of first appearance.

    Without a `count`, take the cut with the best silhouette among those whose clusters lie apart.
    If none is good enough, there is one cluster.
    """
    from scipy.cluster.hierarchy import fcluster, linkage

    best, least = np.zeros(len(features), np.intp), _LEAST_SILHOUETTE
    if len(features) > 1:
        tree = linkage(features, "ward")
        if count:
            best = fcluster(tree, count, "maxclust")
        between = distances(features, features)
        for tried in () if count else range(2, min(most, MOST_CLUSTERS, len(features) - 1) + 1):
            labels = fcluster(tree, tried, "maxclust") - 1
            members = labels == np.arange(labels.max() + 1)[:, None]
            centres = np.array([features[own].mean(axis=0) for own in members])
            gaps = distances(centres, centres)[np.triu_indices(len(centres), 1)]
            if (
                len(gaps)
                and gaps.min() >= _APART
                and (score := _silhouette(between, labels)) > least
            ):
                best, least = labels, score
    numbers: dict[int, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in best.tolist()]


def distances(a: Floats, b: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return np.round(cdist(a, b) / math.sqrt(a.shape[1]), 6)


def nearest(train: Floats, new: Floats) -> tuple[list[int], list[bool]]:
    """For each new row, the nearest training row, and whether even that one is unlike it."""
    reach = _APART
    if len(train) > 2:
        neighbours = np.partition(distances(train, train), 1, axis=1)[:, 1]
        reach = max(reach, min(3 * float(np.median(neighbours)), 2 * _APART))
    between = distances(new, train)
    return between.argmin(axis=1).tolist(), (between.min(axis=1) > reach).tolist()


def quality(
    clusters: Sequence[int], labels: Sequence[str], mapped: Sequence[int], truth: Sequence[str]
) -> Quality:
    """A cluster's home is the class that it overlaps most. `mapped` and `truth` are the tests'."""
    homes: dict[int, tuple[str, int]] = {}
    for (number, label), count in Counter(zip(clusters, labels, strict=True)).most_common():
        homes.setdefault(number, (label, count))
    q_train = sum(count for _, count in homes.values()) / len(clusters)
    index = adjusted_rand(clusters, labels)
    if not mapped:
        return Quality(q_train, None, None, index)
    q_test = sum(homes[n][0] == label for n, label in zip(mapped, truth, strict=True)) / len(mapped)
    return Quality(q_train, q_test, (q_train + q_test) / 2, index)


def adjusted_rand(first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
    """Hubert and Arabie's index: 1 for equal partitions, and 0 on average for unrelated ones."""

    def pairs(labels: Iterable[Hashable]) -> int:
        return sum(math.comb(count, 2) for count in Counter(labels).values())

    a, b, together = pairs(first), pairs(second), pairs(zip(first, second, strict=True))
    expected = a * b / max(math.comb(len(first), 2), 1)
    return 1.0 if a == b == together else (together - expected) / ((a + b) / 2 - expected)


def _silhouette(between: Floats, labels: np.ndarray) -> float:
    sizes, rows = np.bincount(labels), np.arange(len(labels))
    totals = np.column_stack([between[:, labels == own].sum(axis=1) for own in range(len(sizes))])
    within = totals[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    totals[rows, labels] = np.inf
    other = (totals / sizes).min(axis=1)
    widths = (other - within) / np.maximum(np.maximum(other, within), 1e-9)
    return round(float(np.where(sizes[labels] > 1, widths, 0.0).mean()), 6)
