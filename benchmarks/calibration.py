"""How often the headline's 95% interval covers the truth, beside the paper's bootstrap.

    python -m benchmarks.calibration --tsplib FOLDER --pools FOLDER

Each setting is one study, which resumes and may run under mpirun. Its exploitation is the pool that
replicates are drawn from, and its confirmation gives the truth, counted on other seeds.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mpiaco
from mpiaco import parallel
from mpiaco.stats.counting import count_hits
from mpiaco.study.collect import solver_for
from mpiaco.study.effort import Confirming
from mpiaco.study.evaluation import Resampling, TupleEvaluation
from mpiaco.study.precision import error
from mpiaco.study.protocol import DEFAULT, DEFAULT_PRECISION
from mpiaco.study.sample import Sample
from mpiaco.study.setup import Setup


class Setting(NamedTuple):
    instance: str
    target: float | None
    parameters: dict
    pool: int
    truth: int


def colony(alpha, beta, rho, ants, iterations=30):
    return {"alpha": alpha, "beta": beta, "rho": rho, "ants": ants, "iterations": iterations}


RANKED = {"algorithm": "ras", "candidates": 0}

SETTINGS = {
    "grid 6x6": Setting("6x6", 360, colony(1, 12, 0.5, 16, 3), 10_000, 100_000),
    "grid 4x5": Setting("4x5", 200, colony(1, 3, 0.5, 16, 3), 10_000, 100_000),
    "ftv33": Setting("ftv33", None, {**RANKED, **colony(1, 3, 0.5, 16)}, 10_000, 40_000),
    "eil51": Setting(
        "eil51", None, {**RANKED, "ranked": 10, **colony(0.9, 2.3, 0.2, 32, 60)}, 10_000, 30_000
    ),
    "berlin52 heavy": Setting("berlin52", None, colony(1.571, 1.246, 0.178, 232), 10_000, 30_000),
    "berlin52 7543": Setting("berlin52", 7543, colony(1.837, 3.141, 0.201, 155), 5000, 30_000),
    "berlin52 7600": Setting("berlin52", 7600, colony(1, 5, 0.3, 64), 10_000, 30_000),
}


def load(name, tsplib):
    if name[0].isdigit():
        points = 10 * np.indices(tuple(map(int, name.split("x")))).reshape(2, -1).T
        return mpiaco.Instance.from_coordinates(points, f"grid{name}", "EUC_2D")
    return mpiaco.load_instance(name if name == "berlin52" else next(tsplib.rglob(f"{name}.*tsp")))


def draw(pool, runs, generator):
    rows = generator.integers(len(pool.costs), size=runs)
    return Sample(pool.costs[rows], pool.hazards[rows])


def default_size(evaluation, instance, generator):
    """The confirmation that a default study would give this tuple, after a drawn exploitation."""
    pool = evaluation.winning_tuple
    solver = solver_for(Setup(instance, 1, None, None, {}), evaluation.known)
    seconds = solver.predicted_seconds(pool.parameters)
    earlier = draw(pool.sample, DEFAULT.exploit.runs(DEFAULT.top * seconds), generator)
    return Confirming().size(DEFAULT, seconds, earlier, pool.target, pool.complete)[0]


def calibrate(name, evaluation, instance, replicates):
    pool, truth = evaluation.winning_tuple, evaluation.confirmation
    p, mean = truth.counted.p, pool.estimate.p
    gap = pool.sample.hazards.mean() - p
    z = gap / np.sqrt(pool.sample.hazards.var() / pool.runs + p * (1 - p) / truth.runs)
    print(
        f"\n{name}: {evaluation.known.describe()}\n"
        f"counted {truth.hits:,} of {truth.runs:,} = {p:.3g}; pool of {pool.runs:,}: {mean:.3g}, "
        f"z = {z:.1f}, {p * (1 - p) / pool.sample.hazards.var():.3g} times less variance\n"
        f"{'runs':>8} {'covers count':>13} {'covers pool':>12} {'width / p':>10} "
        f"{'counting':>9} {'precise':>8} {'paper':>6}"
    )
    generator = np.random.default_rng(1)
    for size in (10, 100, None):
        rows = []
        for replicate in range(replicates):
            runs = size or default_size(evaluation, instance, generator)
            sample = draw(pool.sample, runs, generator)
            resampling = Resampling(400 if size else 0, 1, replicate)
            row = TupleEvaluation(0, None, sample, pool.target, resampling, pool.complete)
            _, low, high = estimate = row.estimate
            # The pool is the population here, and its own value depends on what is averaged.
            by_count = estimate == row.counted
            own = count_hits(pool.costs, pool.target) / pool.runs if by_count else gap + p
            paper = row.bootstrap.one.low <= p <= row.bootstrap.one.high if size else np.nan
            rows.append(
                (
                    low <= p <= high,
                    low <= own <= high,
                    error(estimate) <= DEFAULT_PRECISION,
                    paper,
                    runs,
                    (high - low) / p,
                    (row.counted.high - row.counted.low) / p,
                )
            )
        counted, pooled, precise, paper = np.mean(rows, axis=0)[:4]
        runs, width, counting = np.median(rows, axis=0)[4:]
        print(
            f"{runs:8,.0f} {counted:13.1%} {pooled:12.1%} {width:10.3g} {counting:9.3g} "
            f"{precise:8.0%} {f'{paper:.0%}' if size else '-':>6}",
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
        setting, study = SETTINGS[name], arguments.pools / f"{name.replace(' ', '-')}.h5"
        instance = load(setting.instance, arguments.tsplib)
        mpiaco.exploit(
            instance,
            study=study,
            target=setting.target,
            tuples={0: setting.parameters},
            runs=setting.pool,
            confirm_runs=setting.truth,
        )
        if arguments.replicates and parallel.world().rank == 0:
            calibrate(name, mpiaco.evaluate(study=study), instance, arguments.replicates)


if __name__ == "__main__":
    main()
