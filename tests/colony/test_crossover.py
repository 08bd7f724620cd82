import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.colony.crossover import cross
from mpiaco.colony.search import prepare_search
from mpiaco.problems import Instance
from tests.colony.test_search import KINDS, random_instance


def edges(tour, directed):
    pairs = zip(tour.tolist(), np.roll(tour, -1).tolist(), strict=True)
    return set(pairs if directed else map(frozenset, pairs))


@settings(deadline=None, max_examples=100, derandomize=True, database=None)
@given(st.sampled_from(KINDS), st.integers(3, 350), st.integers(1, 350), st.integers(0, 2**32))
def test_a_child_has_its_parents_edges_and_is_no_longer_than_either(kind, size, blur, seed):
    rng = np.random.default_rng(seed)
    instance = random_instance(kind, size, rng)
    blurred = np.arange(size) + rng.random((2, size)) * (1 + blur**3 / 350**2)
    parents = blurred.argsort().astype(np.int32)
    child, length = cross(prepare_search(instance, "none", 1), *parents)
    assert length == pytest.approx(instance.cost(child), rel=1e-13)
    assert length <= min(map(instance.cost, parents)) * (1 + 1e-13)
    first, second, own = (edges(tour, not instance.symmetric) for tour in (*parents, child))
    assert first & second <= own <= first | second


@pytest.mark.parametrize("directed", [False, True])
def test_each_parent_mends_the_faults_of_the_other(directed):
    size = 1200
    steps = (np.arange(size) - np.arange(size)[:, None]) % size
    instance = Instance.from_matrix(steps if directed else np.minimum(steps, size - steps))
    first, second = np.tile(np.arange(size, dtype=np.int32), (2, 1))
    for parent, at in ((first, np.arange(1, size, 10)), (second, np.arange(6, size, 10))):
        parent[at], parent[at + 1] = at + 1, at
    second = np.roll(second if directed else second[::-1], 77)
    assert cross(prepare_search(instance, "none", 1), first, second)[1] == size
