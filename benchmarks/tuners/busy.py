"""How busy a race keeps its ranks when run times vary tenfold.

    python -m benchmarks.tuners.busy [RANKS[:WIDTH]]...

The solver sleeps, so that a small machine can stand in for many cores. A run's length depends on
the parameters, the instance and the seed. The share is that of the whole search and check. It
is also given from the first run on, since ranks that share cores start their solvers in turn.
"""

import functools
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import mpiaco
from mpiaco.parallel import world
from mpiaco.parallel.local import launcher
from mpiaco.study.store import read_study

SHORTEST = 0.04


def solver(marker, instance, seed, x, y):
    os.close(os.open(marker, os.O_CREAT))  # Its date stays that of the first run.
    luck = random.Random(seed + int(1e6 * x)).random()
    cost = 10 + (x - 0.3) ** 2 + (y - 0.6) ** 2 + 0.05 * luck
    stretch = 0.5 + 0.6 * (x + int(instance) / 9 + luck - 1.5)
    seconds = SHORTEST * math.pow(10, min(max(stretch, 0), 1))
    time.sleep(seconds)
    return cost, seconds


def measure(folder, width=None):
    marker, moments = f"{folder}/first", []
    outside = mpiaco.Outside(functools.partial(solver, marker), {"x": (0.0, 1.0), "y": (0.0, 1.0)})
    ranks, study = world().size, Path(folder, "study.h5")
    budget = 100 * ranks
    found = mpiaco.tune(
        list("0123456789"),
        solver=outside,
        budget=budget,
        width=width and int(width),
        study=study,
        progress=lambda stage, fraction: moments.append(time.time()),
    )
    if not world().rank:
        seconds = [
            s for name in ("tune", "check") for s in read_study(study).outcomes(name).seconds
        ]
        share = sum(seconds) / (ranks * found.search_seconds)
        spread = f"{min(seconds):.2f} to {max(seconds):.2f} s"
        later = sum(seconds) / (ranks * (moments[-1] - Path(marker).stat().st_mtime))
        print(
            f"{ranks} ranks, budget {budget}, width {width}, runs of {spread}: "
            f"busy {share:.1%}, and {later:.1%} from the first run on"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--in"]:
        measure(*sys.argv[2:])
    else:
        for word in sys.argv[1:] or ["2", "8", "16"]:
            ranks, *width = word.split(":")
            with tempfile.TemporaryDirectory() as folder:
                inner = [sys.executable, "-m", __spec__.name, "--in", folder, *width]
                subprocess.run([*launcher(int(ranks)), *inner], check=True)
