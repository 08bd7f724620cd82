"""Time the reading of users' files at two sizes, beside numpy.loadtxt on the same file.

loadtxt is told the layout, and reads only the numbers: it is a floor, not a peer.
"""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from mpiaco.problems import load_instance


def stops(count: int) -> Iterator[str]:
    yield "name,address,lat,lon"
    for i, (lat, lon) in enumerate(np.random.default_rng(0).uniform(40, 50, (count, 2)).tolist()):
        yield f"Stop {i},{i} High Street,{lat:.6f},{lon:.6f}"


def matrix(count: int) -> Iterator[str]:
    yield "," + ",".join(f"Stop {i}" for i in range(count))
    numerals = np.array([f"{hundredths / 100}" for hundredths in range(100_000)], object)
    rng = np.random.default_rng(0)
    for i in range(count):
        yield f"Stop {i}," + ",".join(rng.choice(numerals, count))


def edges(count: int) -> Iterator[str]:
    yield "source,destination,distance"
    for a in range(count):
        for b in range(a):
            yield f"Stop {a},Stop {b},{a * b % 9973 / 100}"


def seconds(read: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        read()
        times.append(time.process_time() - started)
    return statistics.median(times)


def report(title: str, lines: Iterable[str], numbers: range) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "instance.csv")
        path.write_text("\n".join(lines))
        ours = seconds(partial(load_instance, path))
        floor = seconds(partial(np.loadtxt, path, delimiter=",", skiprows=1, usecols=numbers))
        print(
            f"| {title} | {path.stat().st_size / 1e6:.1f} | {ours:.2f} | {floor:.2f} |", flush=True
        )


if __name__ == "__main__":
    print("| File | MB | mpiaco, s | loadtxt, s |\n|---|---|---|---|")
    for count in 100_000, 1_000_000:
        report(f"{count:,} stops", stops(count), range(2, 4))
    for count in 1000, 3000:
        report(f"{count:,} x {count:,} matrix", matrix(count), range(1, count + 1))
    for count in 450, 1415:
        report(f"{count * (count - 1) // 2:,} edges", edges(count), range(2, 3))
