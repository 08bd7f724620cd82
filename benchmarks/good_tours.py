"""The time that the default solve takes to a good tour on one core, beside the best ACO codes.

    python -m benchmarks.good_tours TSPLIB_FOLDER [--acotsp BINARY] [--faco BINARY]
        [--faco2024 BINARY] [GROUP | GROUP:INSTANCE]...

acotsp  The time to 0.5% above the optimum, beside ACOTSP's MMAS with the better of 2-opt and 3-opt.
faco    The time to the length that the better FACO has after about 10 s.
lkh     The default budget's tour, beside one run of LKH. This needs the package elkai.

Figures are medians over the seeds. Our clock includes all set-up but reading the file; ACOTSP's
and FACO's leave out their neighbour lists too. TSPLIB_FOLDER has tsp/, atsp/ and optima.csv.
"""

import argparse
import importlib.util
import math
import time
from pathlib import Path
from statistics import median

from benchmarks import peers
from benchmarks.tsplib import Case, cold_run

GROUPS = {
    "acotsp": ["lin318", "pcb442", "rat783", "pr1002", "fl417", "d657", "u724"],
    "faco": ["pr1002", "pr2392", "fnl4461", "d18512", "fl1577", "fl3795"],
    "lkh": ["pcb442", "rat783", "pr1002", "pr2392", "fnl4461", "fl1577", "fl3795"],
}
GOOD = 1.005
SECONDS = 10


def our_seconds(case, target, seeds):
    runs = [cold_run(case.instance, seed, target, time=SECONDS) for seed in seeds]
    return median(run.seconds if run.cost <= target else math.inf for run in runs)


def versus(ours, theirs, limit=SECONDS):
    if ours == math.inf:
        return f"ours not within {SECONDS} s"
    ratio = f"{theirs / ours:.0f}x" if theirs < math.inf else f"over {limit / ours:.0f}x"
    return f"ours {ours:.3f} s   {ratio}"


def acotsp_seconds(binary, case, search, target, seeds, limit):
    """The median, or inf if that is beyond the limit."""
    times = []
    for seed in seeds:
        if times.count(math.inf) > len(seeds) / 2:
            return math.inf
        arguments = ["--mmas", "-l", search, "-o", target, "-t", limit, "-s", 1, "--seed", seed]
        run = peers.acotsp(binary, case.path, *arguments)
        times.append(run.seconds if run.cost <= target else math.inf)
    return median(times)


def beside_acotsp(case, given, seeds):
    target = math.floor(GOOD * case.optimum)
    ours = our_seconds(case, target, seeds)
    if not given.acotsp:
        return f"ours {ours:.3f} s   (no binary of the peer was given)"
    three = acotsp_seconds(given.acotsp, case, 3, target, seeds, SECONDS)
    two = acotsp_seconds(given.acotsp, case, 1, target, seeds, min(three, SECONDS))
    theirs, search = min((three, "3-opt"), (two, "2-opt"))
    peer = f"{theirs:.2f} s with {search}" if theirs < math.inf else f"not within {SECONDS} s"
    return f"ACOTSP {peer}   {versus(ours, theirs)}"


class Faco:
    """FACO counts only iterations, so each run sets the next one's from its own pace."""

    def __init__(self, name, binary, algorithm, case):
        self.name, self.runs, self._iterations = name, [], 1 + 200_000 // case.instance.size
        self._command = binary, case.path, "--alg", algorithm
        self._run(1, SECONDS / 8)
        self._run(1, SECONDS)

    def _run(self, seed, next_seconds):
        run = peers.faco(*self._command, "--seed", seed, "-i", self._iterations)
        self._iterations = math.ceil(self._iterations * next_seconds / run.seconds)
        return run

    def run(self, seed):
        self.runs.append(self._run(seed, SECONDS))
        return self.runs[-1].cost


def beside_faco(case, given, seeds):
    known = ("FACO 2022", given.faco, "faco"), ("FACO 2024", given.faco2024, "faco_apt")
    facos = [Faco(name, binary, algorithm, case) for name, binary, algorithm in known if binary]
    if not facos:
        return "(no binary of a peer was given)"
    for seed in seeds:
        for faco in facos:
            faco.run(seed)
        if given.quick:
            facos = [min(facos, key=lambda faco: faco.runs[0].cost)]
    better = min(facos, key=lambda faco: median(run.cost for run in faco.runs))
    cost, theirs = (median(getattr(run, key) for run in better.runs) for key in ("cost", "seconds"))
    ours = our_seconds(case, cost, seeds)
    return f"{better.name} {case.gap(cost):.2f}% in {theirs:.1f} s   {versus(ours, theirs)}"


def beside_lkh(case, given, seeds):
    runs = [cold_run(case.instance, seed, case.optimum) for seed in seeds]
    gap, seconds = median(case.gap(run.cost) for run in runs), median(run.seconds for run in runs)
    line = f"ours {gap:.3f}% in {seconds:.2f} s"
    if not importlib.util.find_spec("elkai"):
        return f"{line}   (elkai is not installed)"
    from elkai import _elkai  # its public calls take no limit of time, and no optimum to stop at

    settings = {"RUNS": 1, "OPTIMUM": int(case.optimum), "TIME_LIMIT": SECONDS}
    text = "".join(f"{key} = {value}\n" for key, value in settings.items())
    started = time.perf_counter()
    tour = _elkai.solve_problem(f"{text}PROBLEM_FILE = :stdin:\n", case.path.read_text())
    seconds, cost = time.perf_counter() - started, case.instance.cost([city - 1 for city in tour])
    return f"{line}   LKH {case.gap(cost):.3f}% in {seconds:.2f} s"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("groups", nargs="*", help="such as faco, or faco:pr1002,fl1577")
    parser.add_argument("--acotsp", help="ACOTSP 1.03")
    parser.add_argument("--faco", help="FACO (2022)")
    parser.add_argument("--faco2024", help="FACO with adaptive tuning (2024)")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="pick the better FACO on one seed")
    given = parser.parse_intermixed_args()
    measures = {"acotsp": beside_acotsp, "faco": beside_faco, "lkh": beside_lkh}
    for group, _, names in (each.partition(":") for each in given.groups or GROUPS):
        print(group)
        for name in names.split(",") if names else GROUPS[group]:
            line = measures[group](Case.read(given.folder, name), given, range(1, given.seeds + 1))
            print(f"  {name:9}{line}", flush=True)


if __name__ == "__main__":
    main()
