"""The test gap that `tune`, irace and Optuna's TPE reach with the same budget of runs.

    python -m benchmarks.tuners.quality CORPUS --results FILE [--seconds N]

It needs Rscript with irace, and Optuna. CORPUS holds data/tsplib and data/qaplib. FILE collects one
line for each job, so the command can be repeated until nothing is left. It then prints the tables.
"""

import argparse
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np

import mpiaco
from benchmarks.tuners import peers
from benchmarks.tuners.jobs import add_arguments, collect, ratio
from benchmarks.tuners.scenarios import SCENARIOS, gap, solver_for

BUDGETS = [300, 600, 1200]
PEERS = ("irace", "optuna")
TEST_RUNS = 210


def ours(scenario, budgets, seed):
    answers = {}
    for budget in budgets:
        with tempfile.TemporaryDirectory() as folder:
            options = {"space": scenario.space, "study": Path(folder, "study.h5"), "check_runs": 2}
            found = mpiaco.tune(
                scenario.train, budget=budget, seed=seed, **options, **scenario.fixed
            )
        answers[budget] = {"parameters": found.parameters, "runs": found.runs}
    return answers


def test_gap(scenario, parameters, repeat):
    """Within a repeat, every tuner's answer meets the same seeds."""
    solvers = [solver_for(instance) for instance in scenario.test]
    each = TEST_RUNS // len(solvers)
    seeds = np.random.default_rng([repeat, 77]).integers(2**62, size=(len(solvers), each))
    complete = scenario.fixed | parameters
    return np.mean(
        [
            gap(s, complete, seed)
            for s, own in zip(solvers, seeds.tolist(), strict=True)
            for seed in own
        ]
    )


def summarise(lines, names, repeats):
    for name in names:
        gaps = {
            (tuner, budget): np.array([lines[name, tuner, r][str(budget)]["gap"] for r in repeats])
            for tuner in ("mpiaco", *PEERS)
            for budget in BUDGETS
        }
        default = np.mean([lines[name, "default", repeat]["0"]["gap"] for repeat in repeats])
        print(f"\n{name}: mean test H of {len(repeats)} repeats. The default has {default:.2%}.")
        print("| Budget | mpiaco | irace | Optuna | To the best peer | At half the budget |")
        for budget in BUDGETS:
            best = min((gaps[peer, budget] for peer in PEERS), key=np.mean)
            cells = [f"{gaps[tuner, budget].mean():.2%}" for tuner in ("mpiaco", *PEERS)]
            half = ratio(gaps["mpiaco", budget // 2], best) if budget // 2 in BUDGETS else ""
            print(
                "|",
                " | ".join([str(budget), *cells, ratio(gaps["mpiaco", budget], best), half]),
                "|",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--tuners", nargs="+", default=[*PEERS, "default", "mpiaco"])
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    given = parser.parse_args()
    tuners = {
        "irace": peers.irace,
        "optuna": peers.tpe,
        "default": lambda scenario, budgets, seed: {0: {"parameters": scenario.default}},
        "mpiaco": ours,
    }
    scenario_of = functools.cache(lambda name: SCENARIOS[name](given.corpus))

    def job(name, tuner, repeat):
        scenario = scenario_of(name)
        return {
            str(budget): {**answer, "gap": test_gap(scenario, answer["parameters"], repeat)}
            for budget, answer in tuners[tuner](scenario, BUDGETS, repeat).items()
        }

    repeats = range(1, given.repeats + 1)
    lines = collect(itertools.product(given.scenarios, given.tuners, repeats), job, given)
    if set(given.tuners) == set(tuners):
        summarise(lines, given.scenarios, repeats)


if __name__ == "__main__":
    main()
