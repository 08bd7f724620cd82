"""The solvers, spaces and instances on which the tuners meet."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mpiaco
from mpiaco.study.methods import method_for
from mpiaco.team import Alone
from mpiaco.tuning.target import Target, solver_of


class Knob(NamedTuple):
    """A parameter, in a form from which each tuner's own is made."""

    name: str
    domain: tuple
    log: bool = False
    algorithm: str | None = None
    """The one algorithm that has it, if not all do."""


class Scenario(NamedTuple):
    knobs: list[Knob]
    fixed: dict
    train: list
    test: list

    @property
    def default(self):
        """The configuration that `tune` starts from, which the peers are given too."""
        instances = self.train
        return Target(instances, len(instances), self.fixed, self.space, None).default

    @property
    def space(self):
        return space_of(self.knobs)


def space_of(knobs):
    return {knob.name: knob.domain + ("log",) * knob.log for knob in knobs}


def gap(solver, parameters, seed):
    """H of one run."""
    cost = solver.run(parameters, seed, Alone(), lambda: False).cost
    return (cost - solver.instance.optimum) / solver.instance.optimum


def solver_for(instance):
    return solver_of(method_for(instance), instance)


def uniform(cities, number):
    points = np.random.default_rng([cities, number]).integers(0, 100_000, (cities, 2))
    return mpiaco.Instance.from_coordinates(points, f"uniform{cities}-{number}", "EUC_2D")


def with_best_known(instance):
    """The instance with, for its optimum, the best of three long runs of the focused colony."""
    solver, long = solver_for(instance), {"algorithm": "focused", "evaluations": 2000}
    costs = [solver.run(long, seed, Alone(), lambda: False).cost for seed in range(3)]
    return dataclasses.replace(instance, optimum=min(costs))


def alternating(corpus, pattern, names):
    """Training and test instances, by turns."""
    instances = [mpiaco.load_instance(corpus / pattern.format(name)) for name in names.split()]
    return instances[::2], instances[1::2]


# The ranges of the ACOTSP example that comes with irace.
_SHARED = [
    Knob("alpha", (0.0, 5.0)),
    Knob("beta", (0.0, 10.0)),
    Knob("rho", (0.01, 1.0)),
    Knob("ants", (5, 100), log=True),
    Knob("candidates", (5, 50)),
]
FIVE_ALGORITHMS = [
    Knob("algorithm", ("as", "eas", "ras", "mmas", "acs")),
    *_SHARED,
    Knob("elitists", (1, 750), algorithm="eas"),
    Knob("ranked", (1, 100), algorithm="ras"),
    Knob("q0", (0.0, 1.0), algorithm="acs"),
]
_TSPLIB = "data/tsplib/tsp/{}.tsp"


def mmas(corpus: Path):
    """Five numbers of the MAX-MIN Ant System, on uniform instances of 50 cities."""
    instances = [with_best_known(uniform(50, number)) for number in range(30)]
    fixed = {"algorithm": "mmas", "local_search": "none", "evaluations": 1000}
    return Scenario(_SHARED, fixed, instances[:10], instances[10:])


def algorithms(corpus: Path):
    """Five algorithms and their conditional parameters, on TSPLIB files of 29 to 96 cities."""
    names = "bays29 bayg29 dantzig42 swiss42 att48 gr48 hk48 eil51 berlin52 brazil58 st70 eil76"
    fixed = {"local_search": "none", "evaluations": 800}
    return Scenario(FIVE_ALGORITHMS, fixed, *alternating(corpus, _TSPLIB, f"{names} pr76 gr96"))


def qap(corpus: Path):
    """Seven numbers of the QAP's colony and its tabu search, on QAPLIB files of 20 to 36 items."""
    names = "tai20a tai35a tai25a tai30a tai20b tai25b tai30b tai35b nug30 tho30 kra30a kra30b"
    names += " ste36a ste36c"
    knobs = [
        Knob("ants", (1, 30), log=True),
        Knob("rho", (0.02, 0.9), log=True),
        Knob("q0", (0.0, 0.95)),
        Knob("trail_floor", (0.05, 5.0), log=True),
        Knob("patience", (5, 500), log=True),
        Knob("tabu_moves", (0.1, 100.0), log=True),
        Knob("tenure", (0.02, 2.0), log=True),
    ]
    fixed = {"algorithm": "mmas", "local_search": "tabu", "evaluations": 1200}
    return Scenario(knobs, fixed, *alternating(corpus, "data/qaplib/{}.dat", names))


def double(corpus: Path):
    """Seven numbers of the Double Ant Colony, on asymmetric TSPLIB files of 34 to 71 cities."""
    names = "ftv33 ftv35 ftv38 ftv44 ftv47 ry48p ft53 ftv55 ftv64 ft70 ftv70 p43"
    knobs = [
        *(Knob(f"{caste}_alpha", (0.0, 5.0)) for caste in ("explorer", "forager")),
        *(Knob(f"{caste}_beta", (0.0, 10.0)) for caste in ("explorer", "forager")),
        Knob("explorer_share", (0.1, 0.9)),
        Knob("rho", (0.01, 1.0)),
        Knob("ants", (10, 100), log=True),
    ]
    fixed = {"algorithm": "double", "local_search": "none", "evaluations": 1000}
    return Scenario(knobs, fixed, *alternating(corpus, "data/tsplib/atsp/{}.atsp", names))


SCENARIOS = {each.__name__: each for each in (mmas, algorithms, qap, double)}
