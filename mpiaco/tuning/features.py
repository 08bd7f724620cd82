"""Describe an instance by a few numbers that depend on neither its unit nor its size.

Each feature is scaled once and for all, most as a logarithm, and never by the set at hand. So a
distance between two instances means the same in every set, and a set can be found to be uniform.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.problems import Instance, Opaque, Problem, Qap, load_instance

MOST_CITIES = 1000
"""A larger instance is described by a sample of so many."""

TSP_FEATURES = (
    "spread of distances",
    "nearest neighbour",
    "spread of nearest neighbours",
    "spanning tree",
    "spread of tree edges",
    "clumping",
    "asymmetry",
)
QAP_FEATURES = (
    "flow dominance",
    "distance dominance",
    "flow sparsity",
    "distance sparsity",
    "asymmetry",
)


def matrix(described: Sequence[Mapping[str, float]]) -> Floats:
    return np.array([[each[name] for name in sorted(each)] for each in described])


def structure(problem: Problem) -> dict[str, float]:
    """An outside solver's instance must be in a format that we can read too."""
    problem = load_instance(problem.text) if isinstance(problem, Opaque) else problem
    names, values = (
        (QAP_FEATURES, _of_qap(problem))
        if isinstance(problem, Qap)
        else (TSP_FEATURES, _of_tsp(problem))
    )
    return {name: round(float(value), 4) for name, value in zip(names, values, strict=True)}


def _of_tsp(instance: Instance) -> list[float]:
    from scipy.cluster.hierarchy import linkage

    cities = np.arange(instance.size)
    if instance.size > MOST_CITIES:
        cities = np.random.default_rng(0).choice(instance.size, MOST_CITIES, replace=False)
    n, directed = len(cities), instance.between(cities[:, None], cities)
    present = np.isfinite(directed)
    longest = directed.max(where=present, initial=0.0)
    if n < 3 or not longest:
        return [0.0] * len(TSP_FEATURES)
    directed = np.where(present, directed / longest, 1.0)
    distances = (directed + directed.T) / 2
    pairs = distances[np.triu_indices(n, 1)]
    np.fill_diagonal(distances, np.inf)
    nearest = distances.min(axis=1)
    tree = linkage(pairs, "single")[:, 2]  # Single linkage merges along the spanning tree.
    usual = pairs.mean() / math.sqrt(n)
    # The scale of a neighbourhood of sqrt(n) cities, which is small where they lie in clumps.
    near = np.quantile(pairs, 1 / math.sqrt(n)) / pairs.mean() * n**0.25
    return [
        2 * _log(_variation(pairs)),
        2 * _log(nearest.mean() / usual),
        _log(_variation(nearest)),
        2 * _log(tree.mean() / usual),
        _log(_variation(tree)),
        2 * _log(near),
        3 * _asymmetry(directed),
    ]


def _of_qap(instance: Qap) -> list[float]:
    if instance.size < 2:
        return [0.0] * len(QAP_FEATURES)
    matrices = [each / (np.abs(each).max() or 1.0) for each in (instance.flows, instance.distances)]
    apart = ~np.eye(instance.size, dtype=bool)
    # The cost is the same with the matrices swapped, and files differ in which comes first.
    flows, distances = sorted((each[apart] for each in matrices), key=_variation, reverse=True)
    return [
        _log(_variation(flows)),
        _log(_variation(distances)),
        2 * float(np.mean(flows == 0)),
        2 * float(np.mean(distances == 0)),
        max(map(_asymmetry, matrices)),
    ]


def _variation(values: Floats) -> float:
    return float(values.std() / (np.abs(values).mean() or 1.0))


def _asymmetry(values: Floats) -> float:
    return float(np.abs(values - values.T).sum() / (2 * np.abs(values).sum() or 1.0))


def _log(ratio: float) -> float:
    """The offset keeps a ratio near zero, such as a lattice's spread, from outweighing the rest."""
    return math.log(ratio + 0.1)
