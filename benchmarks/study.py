"""Whole studies as a user starts them: the wall time, the forecast of it, and the verdict.

    python -m benchmarks.study --seeds 1 2 3
    python -m benchmarks.study --ranks 1 -- --preset paper --no-report

What follows the options goes to `eee`. The kernels should be compiled already.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time

from mpiaco.parallel.local import launcher
from mpiaco.stats.counting import Estimate
from mpiaco.study.precision import error
from mpiaco.words import interval


def eee(ranks, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [*launcher(ranks), sys.executable, "-m", "mpiaco", "eee", "--json", *arguments]
        started = time.perf_counter()
        printed = subprocess.check_output([*command, "--study", f"{folder}/study.h5"])
        return time.perf_counter() - started, json.loads(printed)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--seeds", nargs="+", default=["1"])
    parser.add_argument("--forecast", action="store_true", help="make a dry run first")
    parser.add_argument("eee", nargs="*")
    arguments = parser.parse_args()
    for seed in arguments.seeds:
        study = arguments.ranks, *arguments.eee, "--seed", seed
        if arguments.forecast:
            seconds, forecast = eee(*study, "--dry-run")
            least, most = forecast["least_wall_seconds"], forecast["wall_seconds"]
            print(f"seed {seed}: a dry run of {seconds:.1f} s says {least:.1f} to {most:.1f} s")
        seconds, answer = eee(*study)
        success = answer["success"]
        estimate = Estimate(success["p"], success["low"], success["high"])
        print(
            f"seed {seed}: {seconds:.1f} s, tuple {answer['winner']}, p = {interval(estimate)}, "
            f"within {error(estimate):.0%}, from {success['runs']:,} runs",
            flush=True,
        )


if __name__ == "__main__":
    main()
