"""Tuning for each cluster against one configuration, at one total budget, on held-out instances.

    python -m benchmarks.tuners.mixed CORPUS --results FILE [--sets NAME...] [--seconds N]
    python -m benchmarks.tuners.mixed CORPUS --sets NAME --study FILE

CORPUS holds data/qaplib. The first form tunes each set in both modes, once for each seed, and can
be repeated until nothing is left. The second makes a study like those in results/mixed.
"""

import argparse
import functools
import itertools
import tempfile
from pathlib import Path

import numpy as np

import mpiaco
from benchmarks.tuners.jobs import add_arguments, collect, ratio
from benchmarks.tuners.scenarios import FIVE_ALGORITHMS, space_of, uniform, with_best_known

BUDGET = 1000
MODES = ("single", "cluster")


def clumped(cities, number):
    """Normal clumps of about 20 cities, around uniform centres."""
    rng = np.random.default_rng([cities, number, 1])
    centres = rng.random((cities // 20, 2))
    points = centres[rng.integers(len(centres), size=cities)] + rng.normal(0, 0.02, (cities, 2))
    name = f"clumped{cities}-{number}"
    return mpiaco.Instance.from_coordinates(np.rint(100_000 * points), name, "EUC_2D")


def taillard(corpus):
    train, test = (
        [corpus / f"data/qaplib/tai{size}{kind}.dat" for size in sizes for kind in "ab"]
        for sizes in ((20, 25, 30, 35, 50), (40, 60))
    )
    labels = {file.stem: file.stem[-1] for file in train + test}
    return {"instances": train, "test": test, "labels": labels, "evaluations": 5000}


def generated(corpus, kinds, cities, count, **options):
    made = [with_best_known(make(cities, n)) for n in range(count // len(kinds)) for make in kinds]
    train, test = made[: count // 2], made[count // 2 :]
    labels = {each.name: each.name[:7] for each in made}
    return {"instances": train, "test": test, "labels": labels, **options}


_MMAS = {
    **{"cities": 100, "count": 24, "algorithm": "mmas", "evaluations": 1000},
    "space": {
        "alpha": (0.0, 5.0),
        "beta": (0.0, 10.0),
        "rho": (0.01, 1.0),
        "ants": (5, 100, "log"),
    },
}
_FIVE = {
    **{"cities": 60, "count": 48, "local_search": "none", "evaluations": 2000, "budget": 3000},
    "space": space_of(FIVE_ALGORITHMS),
}
SETS = {
    "tai-a+b": taillard,
    "uniform+clumped": functools.partial(generated, kinds=(uniform, clumped), **_FIVE),
    "uniform+clumped-mmas": functools.partial(generated, kinds=(uniform, clumped), **_MMAS),
    "uniform": functools.partial(generated, kinds=(uniform,), **_MMAS),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--study", type=Path)
    given = parser.parse_args()
    options = functools.cache(lambda name: {"budget": BUDGET, **SETS[name](given.corpus)})
    if given.study:
        (name,) = given.sets
        found = mpiaco.tune(**options(name), mode="cluster", check_runs=20, study=given.study)
        print(found.clustering, found.verdict)
        return

    def job(name, mode, seed):
        with tempfile.TemporaryDirectory() as folder:
            own = {"mode": mode, "seed": seed, "check_runs": 8, "study": Path(folder, "study.h5")}
            found = mpiaco.tune(**options(name), **own)
        gaps = {"gap": found.test_gap, "default": found.default_test_gap}
        return {**gaps, "clusters": len(found.clusters), **found.quality._asdict()}

    seeds = range(1, given.repeats + 1)
    lines = collect(itertools.product(given.sets, MODES, seeds), job, given)
    print("| Set | Clusters | Q_c | Rand | Default | One | By cluster | By cluster / one |")
    for name in given.sets:
        single, cluster = ([lines[name, mode, seed] for seed in seeds] for mode in MODES)
        one, each = (np.array([line["gap"] for line in own]) for own in (single, cluster))
        found = [
            f"{np.mean([c[n] for c in cluster]):.2f}" for n in ("clusters", "q_c", "adjusted_rand")
        ]
        gaps = [f"{np.mean(h):.2%}" for h in ([line["default"] for line in single], one, each)]
        print("|", " | ".join([name, *found, *gaps, ratio(each, one)]), "|")


if __name__ == "__main__":
    main()
