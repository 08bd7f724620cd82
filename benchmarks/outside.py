"""What a run of an outside solver costs beyond the solver: python benchmarks/outside.py"""

import statistics
import subprocess
import time

import mpiaco

COMMAND = ["sh", "-c", "echo 1"]
RUNS = 300


def bare():
    started = time.perf_counter()
    for _ in range(RUNS):
        subprocess.run(COMMAND, capture_output=True, check=True)
    return time.perf_counter() - started


def solved(solver, runs=RUNS):
    return mpiaco.solve("any", solver=solver, runs=runs).search_seconds * RUNS / runs


if __name__ == "__main__":
    ways = {
        "the command, by subprocess.run": bare,
        "the command, by solve": lambda: solved(COMMAND),
        "a function, by solve": lambda: solved(lambda instance, seed: 1, 10 * RUNS),
    }
    for name, way in ways.items():
        print(f"{name}: {1000 * statistics.median(way() for _ in range(3)) / RUNS:.2f} ms a run")
