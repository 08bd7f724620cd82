"""The time that `tune` and irace spend outside the solver, with one target-runner for both.

    python -m benchmarks.tuners.overhead [BUDGET]...

The space is that of irace's ACOTSP example, and the runner only does a sum. From each command's
whole time, start-up included, is taken what as many calls of the runner take by themselves.
Both tuners run from bytecode, as installed programs do. A row is the median of three repeats.
"""

import contextlib
import functools
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mpiaco.study.store import count_runs

RUNNER = """#!/bin/sh
search=$7 alpha=${9%.*} beta=${11%.*} ants=${15}
noise=$(( ($3 % 1009) * (ants + beta + 1) % 101 ))
echo $(( 1000 + 20 * ((alpha - 1) * (alpha - 1) + ${#5} - search) + 5 * beta + ants / 4 + noise ))
"""


def timed(work):
    """Wall and CPU seconds, and what the work gave."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    result = work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu, result


def output(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return done.stdout


def bare_calls(count):
    words = "./runner 1 1 1 1 --as --localsearch 1 --alpha 1 --beta 1 --rho 0.5 --ants 9"
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    for _ in range(count):
        os.waitpid(os.posix_spawn("./runner", words.split(), os.environ, file_actions=quiet), 0)


def irace(home, parameters, budget):
    printed = output(
        *(home / "bin/irace", "--target-runner", "./runner", "--parameter-file", parameters),
        *("--train-instances-dir", "instances", "--max-experiments", budget, "--seed", 1),
    )
    return int(re.findall(r"experimentsUsed\w*: (\d+)", printed)[-1])


def ours(home, parameters, budget):
    Path("study.h5").unlink(missing_ok=True)
    command = sys.executable, "-m", "mpiaco", "tune", "instances", "--solver", "./runner"
    output(*command, "--parameters", parameters, "--budget", budget, "--study", "study.h5")
    return sum(count_runs("study.h5").values())


def outside(work, bare_count=500):
    """Wall and CPU seconds, less those of the runner, which is timed afresh as the load varies."""
    *bare, _ = timed(lambda: bare_calls(bare_count))
    *spent, runs = timed(work)
    return runs, *(whole - runs * own / bare_count for whole, own in zip(spent, bare, strict=True))


def main(budgets):
    home = Path(output("Rscript", "-e", "cat(system.file(package = 'irace'))"))
    parameters = home / "examples/acotsp/parameters-acotsp.txt"
    Path("runner").write_text(RUNNER)
    Path("runner").chmod(0o755)
    Path("scenario.txt").touch()
    Path("instances").mkdir()
    for number in range(10):
        Path("instances", str(number)).write_text(str(number))
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(Path("bytecode").absolute())
    ours(home, parameters, 20)
    print("| Budget | Tuner | Runs | Wall s outside | CPU s outside |")
    for budget in budgets:
        for name, work in {"irace": irace, "mpiaco": ours}.items():
            repeats = [outside(functools.partial(work, home, parameters, budget)) for _ in range(3)]
            runs, wall, cpu = map(statistics.median, zip(*repeats, strict=True))
            print(f"| {budget} | {name} | {runs} | {wall:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main([int(word) for word in sys.argv[1:]] or [1000, 5000])
