"""What more ranks gain and take, with the real colony and through the command line.

python -m benchmarks.ranks [--pr1002 FILE] [sweep | crowd | sliced | groups | memory]...
"""

import argparse
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time

import psutil

from mpiaco.parallel.local import launcher

SWEEP = "explore berlin52 --sampler sobol --samples 64 --runs 30 --iterations 30"
GROUPS = """
import mpiaco, mpiaco.parallel
here = mpiaco.parallel.world()
for size in range(1, here.size + 1):
    found = mpiaco.solve(algorithm="as", ants=13, iterations=4, runs=3, ranks_per_colony=size)
    here.rank or print(*map(found.as_json().get, ("costs", "solution")))
"""


def command(ranks, line):
    return [*launcher(ranks), sys.executable, "-m", "mpiaco", *line.split(), "--json"]


def search_seconds(ranks, line):
    with tempfile.TemporaryDirectory() as folder:
        line = command(ranks, f"{line} --study {folder}/study.h5")
        done = subprocess.run(line, capture_output=True, check=True)
    return json.loads(done.stdout)["search_seconds"]


def medians(line, counts, repeats):
    """The rank counts take turns, so that a change in the machine's load falls on all alike."""
    rounds = [[search_seconds(ranks, line) for ranks in counts] for _ in range(repeats)]
    return map(statistics.median, zip(*rounds, strict=True))


def sweep(options):
    one, two = medians(SWEEP, (1, 2), options.repeats)
    print(f"A sweep: {one:.2f} s on one rank, {two:.2f} s on two: {one / two:.2f}x")


def crowd(options):
    two, sixteen = medians(SWEEP, (2, 16), options.repeats)
    print(f"A sweep: {two:.2f} s on two ranks, {sixteen:.2f} s on sixteen: {sixteen / two:.2f}x")


def sliced(options):
    if not options.pr1002:
        print("The sliced colony was not measured: give --pr1002.")
        return
    for iterations in (100, 400):
        line = f"solve {options.pr1002} --algorithm as --ants 500 --iterations {iterations}"
        one, two = medians(line, (1, 2), options.repeats)
        print(
            f"{iterations} iterations: {one:.2f} s on one rank, {two:.2f} on two: {one / two:.2f}x"
        )


def groups(options):
    found = [
        subprocess.check_output([*launcher(ranks), sys.executable, "-c", GROUPS]).splitlines()
        for ranks in (1, 2, 3, 16)
    ]
    answers = [answer for job in found for answer in job]
    print(f"{len(answers)} pairs of rank count and group size: {len(set(answers))} distinct result")


def memory(options):
    peaks = {}
    with tempfile.TemporaryDirectory() as folder:
        line = command(2, f"eee --study {folder}/study.h5")
        with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            while job.poll() is None:
                with contextlib.suppress(psutil.Error):
                    for process in job.children(recursive=True):
                        if rank := process.environ().get("PMI_RANK"):
                            peaks[rank] = max(peaks.get(rank, 0), process.memory_info().rss / 1e6)
                time.sleep(0.05)
    first = peaks.pop("0")
    print(f"eee on berlin52, resident: rank 0 {first:.0f} MB, others {max(peaks.values()):.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", default=["sweep", "crowd", "sliced", "groups", "memory"]
    )
    parser.add_argument("--pr1002", help="TSPLIB's pr1002.tsp")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    search_seconds(1, "solve --algorithm as --iterations 1")  # Compile.
    for name in options.names:
        globals()[name](options)
