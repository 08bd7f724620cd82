"""How often `compare` claims a difference that is not there, and finds one that is.

python -m benchmarks.verdicts [--repeats 1000]

Each repeat is a whole `compare` of real colonies on berlin52, with its own seed and default runs.
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np

import mpiaco
from mpiaco.comparing.compare import compare
from mpiaco.stats.counting import counted

COLONY = {"algorithm": "as", "ants": 10, "iterations": 5}
BETA = 3.0
PILOT_RUNS = 5000


def separation(first, second):
    """By how many standard deviations the second's mean cost is the lower."""
    return (np.mean(first) - np.mean(second)) / math.sqrt((np.var(first) + np.var(second)) / 2)


def beta_one_deviation_better(instance):
    def pilot(beta):
        return mpiaco.solve(instance, runs=PILOT_RUNS, beta=beta, **COLONY).costs

    base, low, high = pilot(BETA), BETA, BETA + 2
    for _ in range(8):
        middle = (low + high) / 2
        low, high = (middle, high) if separation(base, pilot(middle)) < 1 else (low, middle)
    return low


def repeat(instance, beta, seeds):
    """The winner of each comparison, and the separation over all their runs."""
    rivals, winners, costs = {"first": {"beta": BETA}, "second": {"beta": beta}}, [], []
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            found = compare(instance, rivals, seed=seed, study=Path(folder, "s.h5"), **COLONY)
        winners.append(found.winner)
        costs.append([entry.costs for entry in found.contests[0].entries])
    return winners, separation(*np.swapaxes(costs, 0, 1))


def show(what, count, repeats):
    p, low, high = counted(count, repeats)
    print(f"{what}: {count:,} of {repeats:,}, {p:.1%} [{low:.1%}, {high:.1%}]", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    repeats, berlin52 = parser.parse_args().repeats, mpiaco.load_instance("berlin52")

    winners, _ = repeat(berlin52, BETA, range(repeats))
    show("Identical configurations, a difference claimed", repeats - winners.count(None), repeats)
    beta = beta_one_deviation_better(berlin52)
    winners, apart = repeat(berlin52, beta, range(repeats, 2 * repeats))
    print(f"Beta {beta:.4g} against {BETA:g} is {apart:.3f} standard deviations better.")
    show("The better one named", winners.count("second"), repeats)
    show("The worse one named", winners.count("first"), repeats)
