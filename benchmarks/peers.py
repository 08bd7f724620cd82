"""Run a peer's binary once, in a folder of its own, and read what it reports."""

import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple


class PeerRun(NamedTuple):
    cost: float
    seconds: float
    """By the peer's own clock, which starts after it has read the instance."""
    improvements: list[tuple[float, float]]
    """(seconds, cost) of each new best."""


def _run(binary, arguments, folder):
    command = [str(Path(binary).resolve()), *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def acotsp(binary, instance, *arguments):
    """One try of ACOTSP 1.03."""
    with tempfile.TemporaryDirectory() as folder:
        printed = _run(binary, ["-i", Path(instance).resolve(), "-r", 1, *arguments], folder)
    found = re.findall(r"^best (\d+), iteration: \d+, time ([\d.]+)", printed, re.MULTILINE)
    return PeerRun(
        float(re.search(r"try 0, Best (\d+)", printed)[1]),
        float(re.search(r"t_avgtotal = ([\d.]+)", printed)[1]),
        [(float(seconds), float(cost)) for cost, seconds in found],
    )


def faco(binary, instance, *arguments):
    """One trial of either FACO, on one thread."""
    own = ["-p", Path(instance).resolve(), "--threads", 1, "--picture=false", "--results-dir", "."]
    with tempfile.TemporaryDirectory() as folder:
        _run(binary, [*own, *arguments], folder)
        (log,) = Path(folder).glob("*.json")
        (trial,) = json.loads(log.read_text())["executions"]
    times, costs = (trial.get(f"best sol cost {column}", []) for column in ("times", "values"))
    return PeerRun(
        trial["final cost"], trial["execution time"], list(zip(times, costs, strict=True))
    )
