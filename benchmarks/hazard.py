"""The CPU time that the hazard estimator saves on the five tuples of the EEE paper's Table 5.

    python -m benchmarks.hazard

An estimate's variance is that of one run over the number of runs. So at equal precision the CPU
time is in proportion to a run's variance times its time.
"""

import argparse
import time

import numpy as np

from mpiaco import load_instance
from mpiaco.colony.solver import Colony
from mpiaco.runs import run_seeds
from mpiaco.stats.counting import counted
from mpiaco.stats.hazard import from_hazards
from mpiaco.study.collect import collect, watched
from mpiaco.study.known import fixed_target
from mpiaco.study.precision import error
from mpiaco.team import Alone

TABLE_5 = {
    11: (1.837, 3.141, 0.201, 155),
    17: (1.526, 4.193, 0.626, 247),
    31: (1.387, 3.376, 0.499, 185),
    35: (1.387, 3.589, 0.485, 148),
    43: (1.009, 4.984, 0.281, 244),
}
PRECISION = 0.1
_BLOCK = 20


def timed(colony, parameters, seeds):
    started = time.process_time()
    outcomes = [colony.run(parameters, seed, Alone(), lambda: False) for seed in seeds.tolist()]
    return (time.process_time() - started) / len(seeds), outcomes


def fewest_runs(interval):
    """The runs at which `interval(runs)` is within the precision, to 1%."""
    runs = 10.0
    while error(interval(round(runs))) > PRECISION:
        runs *= 1.01
    return round(runs)


def compare(index, plain, watching, runs):
    parameters = dict(zip(("alpha", "beta", "rho", "ants"), TABLE_5[index], strict=True))
    parameters["iterations"] = 30
    sums, times = [], []
    for number, seeds in enumerate(run_seeds(1, str(index), np.arange(runs)).reshape(-1, _BLOCK)):
        seconds, outcomes = timed(watching, parameters, seeds)
        sums += [outcome.hazard for outcome in outcomes]
        if number % 4 == 0:
            times.append((timed(plain, parameters, seeds)[0], seconds))
    sums, (without, with_hazard) = np.array(sums), np.transpose(times)
    p, low, high = from_hazards(sums, True)
    slower = np.median(with_hazard / without)
    ours = fewest_runs(lambda runs: from_hazards(sums, True, copies=runs / len(sums)))
    theirs = fewest_runs(lambda runs: counted(p * runs, runs))
    print(
        f"{index:5} {p:9.6f} [{low:.6f}, {high:.6f}] {1e3 * np.median(without):7.2f} "
        f"{slower - 1:7.0%} {p * (1 - p) / sums.var() / slower:12,.0f} "
        f"{ours:8,} {theirs:9,} {theirs / ours / slower:8,.0f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000, help=f"a multiple of {_BLOCK}")
    runs = parser.parse_args().runs
    instance = load_instance("berlin52")
    known = collect(instance, fixed_target(None, instance), [instance.optimal_tour], "embedded")
    assert known.complete
    plain, watching = Colony(instance), Colony(instance, known=watched(instance, known))
    plain.compile({})
    print(
        f"{runs:,} runs a tuple. The last three columns are for an interval within {PRECISION:.0%}."
    )
    print(
        f"tuple {'p [95%]':>30} {'ms/run':>7} {'hazard':>7} {'by variance':>12} "
        f"{'runs':>8} {'counting':>9} {'less CPU':>8}"
    )
    for index in TABLE_5:
        compare(index, plain, watching, runs)


if __name__ == "__main__":
    main()
