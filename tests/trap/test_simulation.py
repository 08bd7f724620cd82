import numpy as np
import pytest
from scipy import stats

from mpiaco.outcomes import Outcomes
from mpiaco.team import Alone
from mpiaco.trap.chain import solve_chain
from mpiaco.trap.model import Trap
from mpiaco.trap.simulation import Simulator, block_size, counts_of, simulate, tally


def never():
    return False


@pytest.mark.parametrize(
    "options",
    [{}, {"first_crossing": True}, {"alpha": 0.5, "beta": 1, "rho": 0.6, "horizon": 5, "q": 3}],
)
def test_trials_follow_the_chain(options):
    trap, trials = Trap.of(**options), 200_000
    met = np.bincount(simulate(trap, trials, 1, never), minlength=3)
    assert stats.chisquare(met, trials * np.array(solve_chain(trap)[:3])).pvalue > 1e-3


def test_a_tally_has_exactly_the_trials_that_were_asked_for():
    trap = Trap.of()
    runs = [Simulator().run(trap.as_parameters(), seed, Alone(), never) for seed in range(3)]
    counts, block = counts_of(Outcomes.of(runs, index=0, run=range(3), seed=0)), block_size(trap)
    for trials in (1, 2, 3, 1000, block - 1, block, block + 1, 2 * block + 777, 3 * block):
        assert tally(counts, trials).sum() == trials
    assert tally(counts, block).tolist() == np.bincount(simulate(trap, block, 0, never)).tolist()


def test_a_tick_ends_a_long_block():
    parameters = Trap.of(horizon=1_000_000).as_parameters()
    assert not Simulator().run(parameters, 1, Alone(), lambda: True).finished
