"""How often the headline's 95% interval covers the truth, beside the paper's bootstrap.

    python -m benchmarks.calibration --tsplib FOLDER --pools FOLDER

Each setting is one study, a large pool of runs, which resumes and may run on several ranks. A
replicate draws a few of those runs, and its truth is counted on all the others.
"""

import argparse
import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mpiaco
from mpiaco import parallel
from mpiaco.study.collect import solver_for
from mpiaco.study.effort import Confirming
from mpiaco.study.evaluation import Resampling, TupleEvaluation
from mpiaco.study.precision import error
from mpiaco.study.protocol import DEFAULT, DEFAULT_PRECISION
from mpiaco.study.sample import Sample
from mpiaco.study.setup import Setup

_DRAWS, _MOST_BOOTSTRAPPED = 400, 100


class Setting(NamedTuple):
    instance: str
    target: float | None
    parameters: dict
    runs: int


def colony(alpha, beta, rho, ants, iterations=30, **others):
    return dict(
        alpha=alpha, beta=beta, rho=rho, ants=ants, iterations=iterations, candidates=0, **others
    )


ELITIST = {"algorithm": "eas", "elitists": 24}

SETTINGS = {
    "plentiful": Setting("3x4", 120, colony(1, 5, 0.5, 8, 3), 60_000),
    "grid-4x5": Setting("4x5", 200, colony(1, 3, 0.5, 16, 3), 300_000),
    "grid-6x6": Setting("6x6", 360, colony(1, 12, 0.5, 16, 3), 150_000),
    "ftv33": Setting("ftv33", None, colony(1, 3, 0.5, 16, algorithm="ras"), 100_000),
    "eil51": Setting("eil51", None, colony(1, 3, 0.4, 32, 50, **ELITIST), 160_000),
    "7543-elitist": Setting("berlin52", 7543, colony(1, 4, 0.4, 32, 20, **ELITIST), 80_000),
    "7600": Setting("berlin52", 7600, colony(1, 5, 0.3, 64), 60_000),
    "heavy-tail": Setting("berlin52", None, colony(1.571, 1.246, 0.178, 232), 80_000),
}


class Replicate(NamedTuple):
    covers: bool
    covers_pool: bool
    """The pool's own value, by a sample drawn with replacement. That truth has no error."""
    precise: bool
    by_hazard: bool
    paper_covers: bool
    runs: int
    width: float
    counting_width: float


def load(name, tsplib):
    if name[0].isdigit():
        points = 10 * np.indices(tuple(map(int, name.split("x")))).reshape(2, -1).T
        return mpiaco.Instance.from_coordinates(points, f"grid{name}", "EUC_2D")
    return mpiaco.load_instance(name if name == "berlin52" else next(tsplib.rglob(f"{name}.*tsp")))


def draw(pool, runs, generator, replace=False):
    rows = generator.choice(pool.runs, runs, replace)
    return Sample(pool.sample.costs[rows], pool.sample.hazards[rows])


def default_size(pool, seconds, generator):
    """The confirmation that a default study would give this tuple, after a drawn exploitation."""
    earlier = draw(pool, DEFAULT.exploit.runs(DEFAULT.top * seconds), generator)
    return Confirming().size(DEFAULT, seconds, earlier, pool.target, pool.complete)[0]


def covers_pool(pool, runs, generator):
    row = dataclasses.replace(pool, sample=draw(pool, runs, generator, replace=True))
    own = pool.counted if row.estimate == row.counted else pool.hazard
    return row.estimate.low <= own.p <= row.estimate.high


def replicate(pool, runs, generator):
    sample = draw(pool, runs, generator)
    resampling = Resampling(
        _DRAWS * (runs <= _MOST_BOOTSTRAPPED), 1, int(generator.integers(2**32))
    )
    row = TupleEvaluation(0, None, sample, pool.target, resampling, pool.complete)
    _, low, high = estimate = row.estimate
    truth = (pool.hits - row.hits) / (pool.runs - runs)
    return Replicate(
        low <= truth <= high,
        covers_pool(pool, runs, generator),
        error(estimate) <= DEFAULT_PRECISION,
        estimate != row.counted,
        row.bootstrap.one.low <= truth <= row.bootstrap.one.high if row.bootstrap else np.nan,
        runs,
        (high - low) / truth,
        (row.counted.high - row.counted.low) / truth,
    )


def calibrate(name, evaluation, instance, replicates):
    pool, known = evaluation.winning_tuple, evaluation.known
    p, sums = pool.counted.p, pool.sample.hazards
    surplus = (pool.sample.costs <= pool.target) - sums
    print(
        f"\n{name}: {known.describe()}\n"
        f"{pool.hits:,} hits in {pool.runs:,} runs = {p:.4g} +- {pool.hits**-0.5:.1%}; "
        f"hazard {sums.mean():.4g}, z = {surplus.mean() / surplus.std() * pool.runs**0.5:.1f}, "
        f"{p * (1 - p) / sums.var():.3g} times less variance\n"
        "  runs  covers resampled  width / p  counting's  by hazard  within 20%  paper's covers"
    )
    solver = solver_for(Setup(instance, 1, None, None, {}), known)
    seconds, generator = solver.predicted_seconds(pool.parameters), np.random.default_rng(1)
    for size in (10, 100, None):
        rows = [
            replicate(pool, size or default_size(pool, seconds, generator), generator)
            for _ in range(replicates)
        ]
        share, median = (Replicate(*summary(rows, axis=0)) for summary in (np.mean, np.median))
        print(
            f"{median.runs:6,.0f} {share.covers:7.1%} {share.covers_pool:9.1%} "
            f"{median.width:10.3g} {median.counting_width:11.3g} {share.by_hazard:10.0%} "
            f"{share.precise:11.0%} {f'{share.paper_covers:.0%}' if size else '-':>15}",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsplib", type=Path, required=True, help="holds eil51 and ftv33")
    parser.add_argument("--pools", type=Path, required=True, help="where the studies are kept")
    parser.add_argument("--replicates", type=int, default=1000, help="0 to make the pools only")
    parser.add_argument("settings", nargs="*", default=list(SETTINGS))
    arguments = parser.parse_args()
    for name in arguments.settings:
        setting, study = SETTINGS[name], arguments.pools / f"{name}.h5"
        instance = load(setting.instance, arguments.tsplib)
        mpiaco.exploit(
            instance,
            study=study,
            target=setting.target,
            tuples={0: setting.parameters},
            runs=setting.runs,
            confirm_runs=1,
        )
        if arguments.replicates and parallel.world().rank == 0:
            calibrate(name, mpiaco.evaluate(study=study), instance, arguments.replicates)


if __name__ == "__main__":
    main()
