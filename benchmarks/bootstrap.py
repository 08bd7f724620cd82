"""The bootstrap beside a loop over SciPy's `fit`, on the same resamples, and at scale.

python -m benchmarks.bootstrap
"""

import argparse
import statistics
import time
import tracemalloc

import numpy as np
from scipy import stats

from mpiaco.stats.bootstrap import bootstrap_probabilities, resamples
from mpiaco.stats.fitting import fit_families

TUPLE_11 = [7547, 7662, 7677, 7679, 7768, 7774, 7774, 7806, 7878, 7901]
TARGET = 7542
DRAWS = 10_000

SCIPY_LAWS = {
    "normal": stats.norm,
    "lognormal": stats.lognorm,
    "gamma": stats.gamma,
    "weibull": stats.weibull_min,
}


def scipy_fit(family, sample):
    """SciPy's law for the family, and its maximum-likelihood arguments."""
    law = SCIPY_LAWS[family]
    return law, law.fit(sample) if family == "normal" else law.fit(sample, floc=0)


def scipy_loop(costs, target, family, draws, seed):
    """What `bootstrap_probabilities` gives, one resample at a time."""
    probabilities = []
    for values, weights in resamples(costs, draws, seed):
        for counts in np.rint(weights.T * len(costs)).astype(int):
            law, arguments = scipy_fit(family, np.repeat(values, counts))
            probabilities.append(law.cdf(target, *arguments))
    return np.array(probabilities)


def seconds(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return time.process_time() - started, result


def beside_scipy(loop_draws):
    print(f"{DRAWS:,} draws of 10 runs, CPU time; SciPy's is scaled up from {loop_draws:,} draws")
    print(f"{'family':10} {'mpiaco ms':>10} {'SciPy s':>8} {'ratio':>7} {'largest |dp|':>13}")
    for family in SCIPY_LAWS:
        job = (TUPLE_11, TARGET, family)
        # Each repeat has its own seed, so it pays for drawing its resamples.
        seeds = np.random.default_rng(list(family.encode())).integers(2**32, size=9).tolist()
        ours = statistics.median(seconds(bootstrap_probabilities, *job, DRAWS, s)[0] for s in seeds)
        theirs, expected = seconds(scipy_loop, *job, loop_draws, 1)
        theirs *= DRAWS / loop_draws
        gap = np.abs(bootstrap_probabilities(*job, loop_draws, 1) - expected).max()
        print(f"{family:10} {ours * 1e3:10.1f} {theirs:8.2f} {theirs / ours:7.0f} {gap:13.1e}")


def fit_and_bootstrap(table):
    for costs in table:
        bootstrap_probabilities(costs, TARGET, fit_families(costs, TARGET).best.family, DRAWS, 1)


def at_scale():
    print(f"\n{'tuples':>7} {'runs':>8} {'CPU s':>7} {'peak MB':>8}")
    for tuples, runs in [(1, 100_000), (5, 500), (2000, 10)]:
        table = np.random.default_rng(1).normal(7800, 100, (tuples, runs))
        tracemalloc.start()
        fit_and_bootstrap(table[:20])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(
            f"{tuples:7,} {runs:8,} {seconds(fit_and_bootstrap, table)[0]:7.2f} {peak / 1e6:8.1f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--loop-draws", type=int, default=2000)
    beside_scipy(parser.parse_args().loop_draws)
    at_scale()
