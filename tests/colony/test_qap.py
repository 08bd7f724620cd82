import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from mpiaco.colony.kernels.qap import ants, state
from mpiaco.colony.qap.run import rules_of
from mpiaco.colony.qap.settings import resolve
from mpiaco.colony.qap.solver import QapColony
from mpiaco.errors import InputError
from mpiaco.problems import Qap, load_instance
from mpiaco.study.methods import method_for
from mpiaco.team import Alone

KINDS = {
    "symmetric": (lambda a, b: (a + a.T, b + b.T), np.int32, 1),
    "symmetric flows": (lambda a, b: (a + a.T, b), np.int32, 1),
    "symmetric distances": (lambda a, b: (a, b + b.T), np.int32, 1),
    "asymmetric": (lambda a, b: (a, b), np.int32, 2),
    "negative": (lambda a, b: (a - 50, b - 70), np.int32, 2),
    "sums that wrap": (lambda a, b: (a, b + 10**8), np.int32, 2),
    "large": (lambda a, b: (a * 1001, b * 10007), np.float64, 2),
    "real": (lambda a, b: (a / 7, b / 3 - 9), np.float64, 2),
}


def instance_of(kind, size, seed=0):
    """Both matrices have a diagonal."""
    matrices = np.random.default_rng(seed).integers(0, 100, (2, size, size))
    return Qap.from_matrices(*KINDS[kind][0](*matrices))


def run(instance, seed=1, stop_at=None, tick=lambda: False, **parameters):
    return QapColony(instance, stop_at).run(parameters, seed, Alone(), tick)


class Stepper:
    """The kernel's state, to be advanced a step at a time."""

    def __init__(self, instance, seed=1, **parameters):
        n = instance.size
        self.matrices = state.matrices_of(instance)
        self.search, self.colony = state.search_for(self.matrices), state.colony_for(n)
        self.rules = rules_of(resolve(parameters, n), n, None, seed)
        self.progress = np.zeros(1, state.PROGRESS)

    def advance(self, steps=1):
        ants.advance(self.matrices, self.search, self.colony, self.rules, self.progress, steps)
        return self.progress[0]


def changes(instance, place):
    found = {}
    for i, j in itertools.combinations(range(instance.size), 2):
        other = place.copy()
        other[[i, j]] = place[[j, i]]
        found[i, j] = instance.cost(other) - instance.cost(place)
    return found


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [8, 17])
def test_each_move_leaves_true_changes_and_picks_the_best_allowed(kind, size):
    instance = instance_of(kind, size)
    stepper, checked = Stepper(instance, local_search="tabu", tabu_moves=1.2, tenure=0.5), 0
    search, width = stepper.search, stepper.matrices.width
    assert (stepper.matrices.flow.dtype, stepper.matrices.layers) == KINDS[kind][1:]
    while (now := stepper.advance())["ant"] < 2:
        if now["phase"] != ants.SEARCH or now["move"] % (size // 4 - 1):
            continue
        true, place = changes(instance, search.place), search.place
        assert now["cost"] == pytest.approx(instance.cost(place), abs=1e-7, rel=0)
        assert [search.change[pair] for pair in true] == pytest.approx(
            [*true.values()], abs=1e-7, rel=0
        )
        allowed = [
            change
            for (i, j), change in true.items()
            if min(search.barred[i, place[j]], search.barred[j, place[i]]) <= now["move"]
            or now["cost"] + change < now["best_of_ant"] - 1e-7
        ]
        assert true[divmod(now["pair"], width)] == pytest.approx(min(allowed))
        checked += 1
    assert checked > 10


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_the_optimum_of_a_small_instance_is_found(kind, size):
    instance = instance_of(kind, size, seed=size)
    outcome = run(instance, evaluations=3000)
    least = min(instance.cost(p) for p in itertools.permutations(range(size)))
    assert outcome.cost == instance.cost(outcome.solution) == outcome.improved_to[-1] == least
    assert outcome.evaluations == 3000
    assert (np.diff(outcome.improved_to) < 0).all() and (np.diff(outcome.improved_at) > 0).all()


@pytest.mark.parametrize("kind", ["asymmetric", "real"])
def test_a_descent_ends_where_no_exchange_helps(kind):
    instance = instance_of(kind, 21)
    outcome = run(instance, local_search="2-opt", ants=1, iterations=1)
    assert min(changes(instance, outcome.solution).values()) >= 0
    assert len(outcome.improved_to) == outcome.evaluations > 5


def test_where_the_kernel_pauses_changes_nothing():
    instance = instance_of("real", 13)
    whole, pieces = (Stepper(instance, evaluations=2000) for _ in range(2))
    whole.advance(10**6)
    while pieces.advance(7)["phase"] != ants.OVER:
        pass
    assert whole.progress.tobytes() == pieces.progress.tobytes()
    assert np.array_equal(whole.colony.trail, pieces.colony.trail)


@pytest.mark.parametrize("q0", [0.0, 0.4])
def test_ants_choose_in_proportion_to_the_trails(q0):
    trail = np.random.default_rng(0).uniform(0.1, 1, (4, 4))
    orders = list(itertools.permutations(range(4)))
    expected = dict.fromkeys(orders, 0.0)
    for place, order in itertools.product(orders, orders):
        chance = 1 / len(orders)
        for step, item in enumerate(order):
            free = trail[item, [place[later] for later in order[step:]]]
            chance *= (1 - q0) * free[0] / free.sum() + q0 * (free[0] == free.max())
        expected[place] += chance
    options = {"local_search": "none", "ants": 10**6, "iterations": 1, "q0": q0}
    stepper, seen = Stepper(instance_of("symmetric", 4), **options), Counter()
    stepper.advance()
    stepper.colony.trail[:] = trail
    for _ in range(20_000):
        stepper.advance(2)
        seen[tuple(stepper.search.place.tolist())] += 1
    assert (
        chisquare([seen[p] for p in orders], [20_000 * expected[p] for p in orders]).pvalue > 1e-3
    )


def test_trails_evaporate_to_their_floor_and_are_reset():
    options = {"ants": 1, "rho": 0.5, "trail_floor": 1.0, "patience": 4, "tabu_moves": 50}
    options |= {"local_search": "tabu", "iterations": 9}
    stepper, levels = Stepper(instance_of("symmetric", 5), **options), []
    for iteration in range(1, 6):
        while stepper.advance()["iteration"] < iteration:
            pass
        levels.append(np.unique(stepper.colony.trail).tolist())
    assert levels == [[0.5, 1.0], [0.25, 1.0], [0.2, 1.0], [0.2, 1.0], [1.0]]


def test_a_run_ends_at_its_target_its_time_or_a_tick():
    instance = instance_of("asymmetric", 30)
    full = run(instance, evaluations=5000)
    early = run(instance, stop_at=full.improved_to[-3], evaluations=5000)
    assert (early.cost, early.evaluations) == (full.improved_to[-3], full.improved_at[-3])
    assert run(instance, time=0.01).finished
    stopped = run(instance, tick=lambda: True, iterations=10**9)
    assert not stopped.finished and stopped.cost == instance.cost(stopped.solution)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"beta": 2}, "beta is not an option for the QAP"),
        ({"algorithm": "acs"}, "one of mmas"),
        ({"local_search": "2-opt", "tenure": 1}, "needs the local search tabu"),
    ],
)
def test_options_that_mean_nothing_are_refused(parameters, message):
    with pytest.raises(InputError, match=message):
        resolve(parameters, 10)


def test_the_default_finds_every_proven_optimum_up_to_30_items(corpus):
    instances = map(load_instance, sorted((corpus / "data/qaplib").glob("*.dat")))
    small = [each for each in instances if each.proven and each.size <= 30]
    assert len(small) > 20
    for instance in small:
        outcome = run(instance, stop_at=instance.optimum, **method_for(instance).strongest({}))
        assert instance.cost(outcome.solution) == instance.optimum, instance.name
