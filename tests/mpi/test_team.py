import numpy as np
import pytest

from mpiaco import parallel
from mpiaco.parallel.teams import Formation

pytestmark = pytest.mark.mpi(min_size=2)


@pytest.fixture(scope="module")
def team():
    world = parallel.world()
    return Formation(world, world.size).team


def test_sums_are_exact_beyond_the_reach_of_doubles(team):
    values = np.array([[2**60 + team.rank, -1], [0, team.rank]])
    team.add(values)
    ranks = sum(range(team.size))
    assert values.tolist() == [[team.size * 2**60 + ranks, -team.size], [0, ranks]]


def test_the_least_value_wins_and_a_tie_goes_to_the_least_index(team):
    assert team.least(-0.5 if team.rank == 1 else np.inf, 10 + team.rank) == (-0.5, 11)
    assert team.least(3.0, 100 - team.rank) == (3.0, 101 - team.size)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.float64])
def test_rows_are_joined_in_rank_order_though_rank_0_has_none(team, dtype):
    joined = team.join(np.full((team.rank, 6), team.rank, dtype)[:, ::2])
    assert joined.dtype == dtype
    assert joined.tolist() == [[rank] * 3 for rank in range(team.size) for _ in range(rank)]
    assert team.join(np.empty((0, 3), dtype)).shape == (0, 3)


def test_any_rank_can_share(team):
    for root in range(team.size):
        values = np.full(5, team.rank, np.int16)
        team.share(values, root)
        assert values.tolist() == [root] * 5
