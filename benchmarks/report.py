"""The time and size of a report and an export, as a study grows.

python -m benchmarks.report [COPIES ...]

A larger study is a small real one with its explored tuples and its fresh runs repeated.
"""

import dataclasses
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import mpiaco
from mpiaco.study.store import Stage, claim_study, read_study

SMALL = {"samples": 32, "explore_runs": 5, "runs": 20, "confirm_runs": 100, "iterations": 5}


def repeat(source, path, copies):
    """Write the larger study, and return its numbers of tuples and runs."""
    small, total = read_study(source), 0
    with claim_study(path) as large:
        large.set_instances(small.instances)
        for name, stage in small.stages.items():
            runs, settings, tuples = small.outcomes(name), dict(stage.settings), stage.tuples
            if name != "exploit":
                copy = np.repeat(np.arange(copies), len(runs))
                runs = runs.select(np.tile(np.arange(len(runs)), copies))
            if name == "explore":
                runs = dataclasses.replace(runs, index=runs.index + copy * len(tuples))
                tuples = dict(enumerate([*tuples.values()] * copies))
                settings["samples"] *= copies
            elif name == "confirm":
                runs = dataclasses.replace(runs, run=runs.run + copy * settings["runs"])
                settings["runs"] *= copies
            large.put_stage(Stage(name, settings, tuples))
            with large.recording(name) as receive:
                receive(runs)
            total += len(runs)
        return len(large.stages["explore"].tuples), total


def timed(function, **arguments):
    start = time.perf_counter()
    return function(**arguments), time.perf_counter() - start


def main(sizes):
    print("| Tuples | Runs | Report | Page | Export |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        small = Path(folder, "small.h5")
        mpiaco.eee(study=small, target=8000, **SMALL)  # Its report pays for the imports.
        for copies in sizes:
            path = Path(folder, f"{copies}.h5")
            tuples, runs = repeat(small, path, copies)
            report, reporting = timed(mpiaco.write_report, study=path)
            _, exporting = timed(mpiaco.export, study=path)
            size = report.page.stat().st_size / 1e6
            print(
                f"| {tuples:,} | {runs:,} | {reporting:.1f} s | {size:.1f} MB | {exporting:.2f} s |"
            )


if __name__ == "__main__":
    main([int(each) for each in sys.argv[1:]] or [1, 10, 100])
