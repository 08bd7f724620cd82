"""The exact chain, against a plain enumeration in fractions and against dense algebra."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.trap.chain import Chain, solve_chain
from mpiaco.trap.model import Trap

TRAPS = [
    {"alpha": 2, "beta": 1, "horizon": 8},
    {"alpha": 1, "beta": 0, "horizon": 9, "first_crossing": True, "rho": 0.5},
    {"alpha": 3, "beta": 2, "horizon": 6, "optimal_length": 12, "trap_length": 9, "tau0": 0.25},
    {"alpha": 1, "beta": 1, "horizon": 7, "optimal_edge": 1, "trap_edge": 3, "q": 50},
    {"alpha": 1, "beta": 1, "horizon": 7, "success_threshold": 0.9, "stagnation_threshold": 0.6},
    {"alpha": 0, "beta": 1, "horizon": 3, "rho": 1},
    {"alpha": 2, "beta": 1, "horizon": 3, "rho": 1},
    # Five deposits of 0.1 on 1 bring the share to 0.4 exactly, but not in floating point.
    {"alpha": 1, "beta": 1, "horizon": 5, "rho": 0, "stagnation_threshold": 0.4},
    {"alpha": 1, "beta": 1, "horizon": 2, "rho": 0, "success_threshold": 0.6},
    {"alpha": 1, "beta": 1, "horizon": 1},
]


def enumerate_fates(trap):
    """For whole powers, in exact arithmetic."""
    v = {name: Fraction(str(float(value))) for name, value in vars(trap).items()}
    total = [Fraction(0)] * 3

    def walk(optimal, other, depth, chance):
        share = optimal / (optimal + other)
        fate = 0 if share >= v["success_threshold"] else 2 - (share <= v["stagnation_threshold"])
        if depth == trap.horizon or (depth and trap.first_crossing and fate < 2):
            total[fate] += chance
            return
        good = optimal ** v["alpha"] / v["optimal_edge"] ** v["beta"]
        p = good / (good + other ** v["alpha"] / v["trap_edge"] ** v["beta"])
        optimal, other = optimal * (1 - v["rho"]), other * (1 - v["rho"])
        walk(optimal + v["q"] / v["optimal_length"], other, depth + 1, chance * p)
        walk(optimal, other + v["q"] / v["trap_length"], depth + 1, chance * (1 - p))

    walk(v["tau0"], v["tau0"], 0, Fraction(1))
    return [float(chance) for chance in total]


@pytest.mark.parametrize("options", TRAPS)
def test_the_chain_agrees_with_exact_enumeration(options):
    trap = Trap.of(**options)
    assert solve_chain(trap)[:3] == pytest.approx(enumerate_fates(trap), abs=1e-13)


@pytest.mark.parametrize("options", TRAPS)
def test_the_sparse_matrices_are_those_of_the_canonical_form(options):
    trap = Trap.of(**options)
    chain, exact = Chain.of(trap), solve_chain(trap)
    assert chain.Q.sum(axis=1) + chain.R.sum(axis=1) == pytest.approx(np.ones(exact.states))
    inverse = np.linalg.inv(np.eye(exact.states) - chain.Q.toarray())
    np.testing.assert_allclose(chain.fundamental().toarray(), inverse, atol=1e-13)
    np.testing.assert_allclose(chain.absorption(), inverse @ chain.R.toarray(), atol=1e-13)
    assert exact[:3] == pytest.approx(chain.absorption()[0], abs=1e-13)
    assert exact.iterations == pytest.approx(inverse[0].sum())


@pytest.mark.parametrize("first_crossing", [False, True])
def test_a_tree_of_many_blocks_gives_what_the_whole_matrices_give(first_crossing):
    trap = Trap.of(first_crossing, horizon=18, rho=0.1)
    assert solve_chain(trap).states > 100_000
    assert solve_chain(trap)[:3] == pytest.approx(Chain.of(trap).absorption()[0], abs=1e-12)


def test_memory_does_not_grow_with_the_tree():
    tracemalloc.start()
    exact = solve_chain(Trap.of(horizon=22))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert exact.states == 2**22 - 1 and sum(exact[:3]) == pytest.approx(1)
    assert peak < exact.states * 4


@pytest.mark.filterwarnings("error")
def test_extreme_powers_give_certainty_and_no_nan():
    assert solve_chain(Trap.of(alpha=1e6, beta=1e6, rho=1))[:3] == (0, 1, 0)
    assert solve_chain(Trap.of(alpha=0, beta=1e6, optimal_edge=1))[:3] == (1, 0, 0)


def test_matrices_that_are_too_large_are_refused():
    with pytest.raises(InputError, match="up to a horizon of 22"):
        Chain.of(Trap.of(horizon=23))
