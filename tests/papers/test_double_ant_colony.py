"""The figures and claims of "Ant Colony Optimisation", the text of the Double Ant Colony."""

import numpy as np
import pytest
from scipy import stats

import mpiaco
from mpiaco.colony.solver import Colony
from mpiaco.study.markov import markov
from mpiaco.trap.chain import solve_chain
from mpiaco.trap.model import Trap

TRAP_TABLE = {
    0: (0.213676, 0.029844, 0.756480),
    1: (0.633061, 0.116180, 0.250759),
    2: (0.752071, 0.213867, 0.034062),
    5: (0.659121, 0.340787, 0.000091),
}
"""By full enumeration, for each alpha."""

A280 = {"ants": 50, "iterations": 100, "rho": 0.5, "q": 100, "tau0": 1, "candidates": 0}
CASTES = {"explorer_alpha": 0.5, "explorer_beta": 5, "forager_alpha": 3, "forager_beta": 2}
A280_TABLE = [
    ({"algorithm": "as", "alpha": 1, "beta": 2}, 3311, 69),
    ({"algorithm": "as", "alpha": 1, "beta": 5}, 3020, 33),
    ({"algorithm": "as", "alpha": 2, "beta": 5}, 2946, 51),
    ({"algorithm": "double", "explorer_share": 0.5, **CASTES}, 2994, 36),
]
"""The mean and standard deviation of 40 runs of a plain double-precision colony."""


def exact_sweep(parameter, **options):
    sweep = markov(sweep=parameter, trials=0, **options).sweep
    return np.array(sweep.values), *np.array([point.exact[:3] for point in sweep.points]).T


@pytest.mark.parametrize(("alpha", "expected"), TRAP_TABLE.items())
def test_the_chain_and_a_million_trials_give_the_table(alpha, expected):
    found = markov(alpha=alpha, beta=0.2, rho=0.3, q=10, horizon=12, trials=1_000_000)
    assert found.exact[:3] == pytest.approx(expected, abs=1e-6)
    assert found.monte_carlo[:3] == pytest.approx(expected, abs=2e-3)


def test_as_alpha_grows_undecided_falls_and_success_peaks_near_two():
    alpha, success, stagnation, undecided = exact_sweep("alpha")
    peak = success.argmax()
    assert 1.75 <= alpha[peak] <= 2.25
    assert (np.diff(success[: peak + 1]) > 0).all() and (np.diff(success[peak:]) < 0).all()
    assert (np.diff(undecided) < 0).all() and (np.diff(stagnation) > 0).all()
    assert (success > stagnation).all()


@pytest.mark.parametrize("alpha", [1, 2])
def test_as_beta_grows_success_falls_and_stagnation_rises(alpha):
    _, success, stagnation, _ = exact_sweep("beta", alpha=alpha)
    assert (np.diff(success) < 0).all() and (np.diff(stagnation) > 0).all()


def test_the_error_of_monte_carlo_falls_as_the_root_of_its_trials():
    curve = [error for error in markov(trials=1_000_000).errors if error.samples >= 30]
    trials, measured, _, expected = np.log(curve).T
    assert np.polyfit(trials, measured, 1)[0] == pytest.approx(-0.5, abs=0.04)
    assert np.mean(measured - expected) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(
    ("alpha", "colony"),
    [
        (0, {"algorithm": "as"}),
        (1, {"algorithm": "as"}),
        (2, {"algorithm": "as"}),
        (5, {"algorithm": "as"}),
        (2, {"algorithm": "double", "explorer_share": 0, "explorer_alpha": 0}),
        (2, {"algorithm": "double", "explorer_share": 1, "forager_alpha": 0}),
    ],
)
def test_the_real_colony_on_the_trap_has_the_chances_of_the_chain(alpha, colony):
    trap, runs = Trap.of(alpha=alpha), 10_000
    solver = Colony(trap.instance(), start=0)
    shared = {name: getattr(trap, name) for name in ("alpha", "beta", "rho", "q", "tau0")}
    parameters = {**shared, **colony, "ants": 1, "iterations": trap.horizon}
    trails = np.array([solver.final_trails(parameters, seed)[0, [1, 3]] for seed in range(runs)])
    share = trails[:, 0] / trails.sum(axis=1)
    met = [(share >= 0.8).sum(), (share <= 0.2).sum(), ((share > 0.2) & (share < 0.8)).sum()]
    for count, chance in zip(met, solve_chain(trap)[:3], strict=True):
        assert stats.binomtest(count, runs, chance).pvalue > 1e-4


@pytest.mark.parametrize("share", [0, 0.3, 0.5, 1])
@pytest.mark.parametrize("instance", ["berlin52", "a280"])
def test_equal_castes_are_ant_system_to_the_bit(instance, share):
    common = {"ants": 37, "iterations": 8, "rho": 0.3, "runs": 3}
    single = mpiaco.solve(instance, algorithm="as", alpha=1.5, beta=3.5, **common)
    castes = {name: 1.5 if name.endswith("alpha") else 3.5 for name in CASTES}
    double = mpiaco.solve(instance, algorithm="double", explorer_share=share, **castes, **common)
    assert double.costs.tolist() == single.costs.tolist()
    assert double.solution.tolist() == single.solution.tolist()


@pytest.mark.parametrize(("colony", "mean", "sd"), A280_TABLE)
def test_a280_gives_the_reference_rows(colony, mean, sd):
    costs = mpiaco.solve("a280", runs=40, **A280, **colony).costs
    ours = costs.mean(), costs.std(ddof=1), len(costs)
    assert stats.ttest_ind_from_stats(*ours, mean, sd, 40, equal_var=False).pvalue > 1e-3
    assert 0.55 < ours[1] / sd < 1 / 0.55
