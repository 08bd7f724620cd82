"""The time that `tune` and irace spend outside the solver, with one target-runner for both.

    python -m benchmarks.tuners.overhead [BUDGET]...

The space is that of irace's ACOTSP example, and the runner only does a sum. From each command's
whole time, start-up included, is taken what as many calls of the runner take by themselves.
"""

import contextlib
import os
import re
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
    command = sys.executable, "-m", "mpiaco", "tune", "instances", "--solver", "./runner"
    output(*command, "--parameters", parameters, "--budget", budget, "--study", f"{budget}.h5")
    return sum(count_runs(f"{budget}.h5").values())


def main(budgets):
    home = Path(output("Rscript", "-e", "cat(system.file(package = 'irace'))"))
    parameters = home / "examples/acotsp/parameters-acotsp.txt"
    Path("runner").write_text(RUNNER)
    Path("runner").chmod(0o755)
    Path("scenario.txt").touch()
    Path("instances").mkdir()
    for number in range(10):
        Path("instances", str(number)).write_text(str(number))
    *bare, _ = timed(lambda: bare_calls(1000))
    print(f"One call of the runner takes {bare[0]:.2f} ms.")
    print("| Budget | Tuner | Runs | Wall s outside | CPU s outside |")
    for budget in budgets:
        for name, work in {"irace": irace, "mpiaco": ours}.items():
            *spent, runs = timed(lambda: work(home, parameters, budget))  # noqa: B023
            wall, cpu = (whole - runs * own / 1000 for whole, own in zip(spent, bare, strict=True))
            print(f"| {budget} | {name} | {runs} | {wall:.2f} | {cpu:.2f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main([int(word) for word in sys.argv[1:]] or [1000, 5000])
