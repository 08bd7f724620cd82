"""What `solve` gives with no options.

    python -m benchmarks.default_solve TSPLIB_FOLDER [GROUP...]

small    How many of 10 seeds find the optimum, on each TSP of up to 200 cities.
atsp     The same on each ATSP, with the worst gap.
large    pla85900, as a whole process: its gap, time and memory.
start    berlin52, as a whole process: with an empty cache of compiled code, then a warm one.
ranks    pr2392 on one rank and on two.

In the first two, a run ends if it reaches the optimum. That saves time, and changes no result.
TSPLIB_FOLDER has tsp/, atsp/ and optima.csv.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import mpiaco
from benchmarks.tsplib import Case, listing
from mpiaco.parallel.local import launcher

SEEDS = range(1, 11)


def reliability(folder, kind, most_cities):
    rows = [row for row in listing(folder).values() if row["type"] == kind]
    names = [row["name"] for row in rows if int(row["dimension"]) <= most_cities]
    hits, worst = [], 0.0
    for name in names:
        case = Case.read(folder, name)
        solved = [mpiaco.solve(case.instance, seed=seed, target=case.optimum) for seed in SEEDS]
        gaps = [case.gap(each.best) for each in solved]
        hits.append(gaps.count(0))
        worst = max(worst, *gaps)
        if any(gaps):
            print(f"  {name}: {hits[-1]} of {len(SEEDS)}, at worst {max(gaps):.3f}%", flush=True)
    print(
        f"  {len(names)} instances: the optimum in {sum(hits)} of {len(SEEDS) * len(names)} runs, "
        f"and in at least {min(hits)} of {len(SEEDS)} on each; the worst gap is {worst:.3f}%"
    )


class Process(NamedTuple):
    result: dict
    seconds: float
    megabytes: float


def process(*arguments, ranks=1, **environment):
    command = [*launcher(ranks), sys.executable, "-m", "mpiaco", "solve", "--json", *arguments]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as job:
        printed, usage = job.stdout.read(), os.wait4(job.pid, 0)[2]
    return Process(json.loads(printed), time.perf_counter() - started, usage.ru_maxrss * 1024e-6)


def large(folder):
    case = Case.read(folder, "pla85900")
    process(folder / "tsp/pr1002.tsp", "--iterations", "1")  # fills the cache
    for options in ([], ["--time", "5"]):
        done = process(case.path, *options)
        print(
            f"  pla85900 {' '.join(options)}: {case.gap(done.result['best']):.2f}% "
            f"in {done.seconds:.1f} s and {done.megabytes:.0f} MB",
            flush=True,
        )


def start(folder):
    with tempfile.TemporaryDirectory() as cache:
        cold, *warm = (process("berlin52", NUMBA_CACHE_DIR=cache).seconds for _ in range(6))
    print(f"  berlin52: {cold:.1f} s the first time, then {median(warm):.2f} s")


def ranks(folder):
    one, two = (process(folder / "tsp/pr2392.tsp", ranks=count).result for count in (1, 2))
    same = "the same tour" if one["solution"] == two["solution"] else "ANOTHER TOUR"
    print(f"  pr2392: {one['search_seconds']:.2f} s, and {two['search_seconds']:.2f} s for {same}")


GROUPS = {
    "small": lambda folder: reliability(folder, "TSP", 200),
    "atsp": lambda folder: reliability(folder, "ATSP", sys.maxsize),
    "large": large,
    "start": start,
    "ranks": ranks,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}")
    given = parser.parse_args()
    for group in given.groups or GROUPS:
        print(group, flush=True)
        GROUPS[group](given.folder)


if __name__ == "__main__":
    main()
