"""Time each command, and the Python API, as whole processes: at a usual size, and at ten times it.

    python benchmarks/commands.py [--repeats N] [--folder DIR] [PATTERN]

The inputs are random, and no default was tuned to them. Jobs are chosen by a regular expression.
"Runs" is the command's own `search_seconds`. The rest is start-up, reading, statistics, saving
and plotting.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mpiaco.parallel.local import launcher


def stops(count: int, seed: int = 0) -> Iterator[str]:
    """Addresses in towns of about 30."""
    rng = np.random.default_rng([count, seed])
    towns = rng.uniform(45, 50, (count // 30 + 1, 2))
    places = rng.choice(towns, count) + rng.normal(0, 0.1, (count, 2))
    yield "name,address,lat,lon"
    for i, (lat, lon) in enumerate(places.tolist()):
        yield f"Stop {i},{i} High Street,{lat:.6f},{lon:.6f}"


def matrix(count: int) -> Iterator[str]:
    """Driving times, which differ a little by direction."""
    rng = np.random.default_rng(count)
    places = rng.uniform(0, 500, (count, 2))
    yield "," + ",".join(f"Stop {i}" for i in range(count))
    for i, place in enumerate(places):
        times = np.hypot(*(places - place).T) * rng.uniform(1, 1.2, count)
        yield f"Stop {i}," + ",".join(map(str, times.round(2).tolist()))


def roads(count: int) -> Iterator[str]:
    """An edge from each place to its 12 nearest, and no others."""
    places = np.random.default_rng(count).uniform(0, 500, (count, 2))
    lengths, ends = KDTree(places).query(places, 13)
    yield "source,destination,distance"
    for a, k in np.ndindex(count, 12):
        yield f"Stop {a},Stop {ends[a, k + 1]},{lengths[a, k + 1]:.2f}"


def costs(count: int) -> Iterator[str]:
    yield "index,cost"
    for i, cost in enumerate(np.random.default_rng(count).gamma(4, 50, count).tolist()):
        yield f"{i % 10},{7000 + cost:.0f}"


def qap(count: int) -> Iterator[str]:
    yield str(count)
    for row in np.random.default_rng(count).integers(0, 100, (2 * count, count)).tolist():
        yield " ".join(map(str, row))


MAKERS: dict[str, Callable[..., Iterator[str]]] = {
    make.__name__: make for make in (stops, matrix, roads, costs, qap)
}
SHORT = "--ants 10 --iterations 5"
STUDIES = {
    "runs": f"eee stops40.csv {SHORT} --top 5 --runs {{tenth}} --confirm-runs {{half}} --no-report",
    "tuples": f"eee stops40.csv {SHORT} --sampler sobol --samples {{n}} --explore-runs 2 "
    "--runs 20 --confirm-runs 20 --no-report",
    "tuning": "tune set{n}.d --mode cluster --algorithm mmas --iterations 5 --budget {n}0",
}


class Job(NamedTuple):
    title: str
    line: str
    """`{n}` is the size. Its inputs, such as stops{n}.csv and runs{n}.h5, are made on demand."""
    sizes: tuple[int, ...] = (0,)
    ranks: int = 1


API = "python -c 'import mpiaco, numpy; points = numpy.random.default_rng(0).random(({n}, 2)); "
RUNS, TUPLES = (20_000, 200_000), (1024, 10_240)
JOBS = [
    Job("`--help`", "--help"),
    Job("`solve --help`", "solve --help"),
    Job("`status`, runs", "status --study runs{n}.h5", RUNS),
    Job("`score`, stops", "score stops{n}.csv", (30, 100_000, 1_000_000)),
    Job("`score`, matrix", "score matrix{n}.csv", (300, 3000)),
    Job("`solve`, stops", "solve stops{n}.csv --output out.csv", (30, 300, 3000)),
    Job("`solve`, stops, 2 ranks", "solve stops{n}.csv --runs 2", (30,), ranks=2),
    Job(
        "`solve --time 1 --plot`, stops",
        "solve stops{n}.csv --time 1 --output out.csv --plot out.png",
        (20_000, 200_000),
    ),
    Job("`solve --open`, stops", "solve stops{n}.csv --start 'Stop 1' --open", (300, 3000)),
    Job("`solve`, asymmetric matrix", "solve matrix{n}.csv", (100, 1000)),
    Job("`solve`, sparse edge table", "solve roads{n}.csv", (300, 3000)),
    Job(
        "`solve --save-trails`, stops",
        "solve stops{n}.csv --iterations 20 --save-trails out.csv",
        (100, 1000),
    ),
    Job("`solve`, QAP items", "solve qap{n}.dat --iterations 20", (20, 200)),
    Job("`explore`, tuples", f"explore stops40.csv {SHORT} --sampler sobol --samples {{n}} "
        "--runs 2 --study new.h5", TUPLES),
    Job("`exploit`, runs", f"exploit stops40.csv {SHORT} --tuples five.csv --runs {{tenth}} "
        "--confirm-runs {half} --study new.h5", (10_000, 100_000)),
    Job("`evaluate`, runs", "evaluate --study runs{n}.h5", RUNS),
    Job("`evaluate --costs`, rows", "evaluate --costs costs{n}.csv --target 7020", RUNS),
    Job("`report`, runs", "report --study runs{n}.h5 --output out.html", RUNS),
    Job("`report`, tuples", "report --study tuples{n}.h5 --output out.html", TUPLES),
    Job("`export`, runs", "export --study runs{n}.h5 --output out.csv", RUNS),
    Job("`eee --preset paper`, stops", "eee stops{n}.csv --preset paper --study new.h5", (40, 400)),
    Job("`compare`, runs", f"compare stops40.csv -c as -c mmas -c acs {SHORT} --runs {{n}} "
        "--study new.h5", (400, 4000)),
    Job("`markov`, trials", "markov --trials {n}", (100_000, 1_000_000)),
    Job("`tune`, instances", STUDIES["tuning"] + " --study new.h5", (20, 200)),
    Job("`recommend`, instances", "recommend stops300.csv --study tuning{n}.h5", (20, 200)),
    Job("`import mpiaco`", "python -c 'import mpiaco'"),
    Job("`mpiaco.solve`, points", API + "print(mpiaco.solve(points).as_json())'", (30, 3000)),
]  # fmt: skip

# A child's peak memory starts at its parent's, so the parent must be a small process.
STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(status != 0)
"""


def arguments(line: str, size: int) -> list[str]:
    """The command for this size, once its inputs exist."""
    words = shlex.split(line.format(n=size, half=size // 2, tenth=size // 10))
    for word in words:
        if (match := re.fullmatch(r"([a-z]+)(\d+)\.\w+", word)) and not Path(word).exists():
            make(Path(word), match[1], int(match[2]))
    if words[0] == "python":
        return [sys.executable, *words[1:]]
    return [sys.executable, "-m", "mpiaco", *words, *["--json"] * ("--help" not in words)]


def make(path: Path, kind: str, size: int) -> None:
    if kind in STUDIES:
        measure([*arguments(STUDIES[kind], size), "--study", str(path)])
    elif kind == "set":
        path.mkdir()
        for seed in range(size):
            (path / f"{seed}.csv").write_text("\n".join(stops(40 + seed % 40, seed)))
    else:
        with path.open("w") as file:
            file.writelines(line + "\n" for line in MAKERS[kind](size))


def measure(command: list[str]) -> tuple[float, float, float, float]:
    """Wall seconds, seconds of runs, CPU seconds, and the largest process's peak megabytes."""
    Path("new.h5").unlink(missing_ok=True)
    done = subprocess.run(
        [sys.executable, "-c", STOPWATCH, *command],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    *printed, usage = done.stdout.splitlines()
    wall, cpu, kilobytes = map(float, usage.split())
    runs = sum(map(float, re.findall(r"search_seconds\W+([\d.e-]+)", "".join(printed))))
    return wall, runs, cpu, kilobytes / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--repeats", type=int, default=3, help="0 only makes the inputs")
    parser.add_argument("--folder", type=Path, help="keep the inputs here, for the next time")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        (given.folder or Path(temporary)).mkdir(parents=True, exist_ok=True)
        os.chdir(given.folder or temporary)
        Path("five.csv").write_text("alpha\n0.8\n1\n1.2\n1.5\n2\n")
        print("| Job | Size | Wall, s | Runs, s | CPU, s | Peak, MB |\n|---|--:|--:|--:|--:|--:|")
        for job in JOBS:
            for size in job.sizes:
                row = f"| {job.title} | {f'{size:,}' if size else ''} |"
                if re.search(given.pattern, row):
                    command = [*launcher(job.ranks), *arguments(job.line, size)]
                    if trials := [measure(command) for _ in range(given.repeats)]:
                        wall, runs, cpu, peak = map(statistics.median, zip(*trials, strict=True))
                        shown = f"{runs:.2f}" if runs else ""
                        print(f"{row} {wall:.2f} | {shown} | {cpu:.2f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    main()
