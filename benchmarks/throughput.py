"""Nanoseconds for each city step on one core, trail updates included, beside the fastest peer.

    python -m benchmarks.throughput TSPLIB_FOLDER [--acotsp BINARY] [--faco BINARY] [GROUP...]

The two programs take turns, a seed at a time, and each figure is the median over the seeds.
Both clocks cover a whole run with its first trails, but not reading or listing neighbours.
"""

import argparse
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import peers
from mpiaco.colony.goal import KnownTours
from mpiaco.colony.solver import Colony
from mpiaco.problems import load_instance
from mpiaco.team import Alone

TUPLE_11 = {"algorithm": "as", "alpha": 1.837, "beta": 3.141, "rho": 0.201, "ants": 155}
PLAIN = {"algorithm": "as", "alpha": 1.0, "beta": 3.0, "rho": 0.5, "ants": 100}
LISTED = {"alpha": 1.0, "beta": 2.0, "candidates": 20}
MMAS = {**LISTED, "algorithm": "mmas", "ants": 25, "rho": 0.02, "iterations": 1000}
ACS = {**LISTED, "algorithm": "acs", "ants": 10, "rho": 0.1, "q0": 0.9, "iterations": 2500}


class Row(NamedTuple):
    instance: str
    parameters: dict
    aim: float | None = None


ALL_CITIES = [
    Row("berlin52", {**TUPLE_11, "iterations": 30}, 25),
    Row("a280", {**PLAIN, "iterations": 50}, 25),
    Row("pr1002", {**PLAIN, "iterations": 10}, 50),
]
GROUPS = {
    "all-cities": ALL_CITIES,
    "sizes": [Row(f"random{n}", {**PLAIN, "iterations": 30}) for n in (65, 130, 255, 257, 500)],
    "candidates": [
        Row(row.instance, {**row.parameters, "candidates": 20}, 6) for row in ALL_CITIES
    ],
    "mmas": [Row(name, MMAS, 2.5) for name in ("kroA100", "a280", "pr1002")],
    "acs": [Row(name, ACS, 4) for name in ("kroA100", "a280", "pr1002")],
}


def instance_file(name, folder, scratch):
    if not name.startswith("random"):
        return folder / f"{name}.tsp"
    size = int(name.removeprefix("random"))
    points = np.random.default_rng(size).integers(0, 2000, (size, 2))
    lines = [f"NAME : {name}", "TYPE : TSP", f"DIMENSION : {size}", "EDGE_WEIGHT_TYPE : EUC_2D"]
    lines += ["NODE_COORD_SECTION", *(f"{i + 1} {x} {y}" for i, (x, y) in enumerate(points)), "EOF"]
    (path := scratch / f"{name}.tsp").write_text("\n".join(lines) + "\n")
    return path


def our_seconds(colony, parameters, seed):
    """The mean of as many runs as fill a twentieth of a second, like one run of a peer."""
    times = []
    while sum(times) < 0.05:
        times.append(colony.run(parameters, 1000 * seed + len(times), Alone(), bool).seconds)
    return statistics.mean(times)


def peer_seconds(binary, path, size, parameters, seed):
    algorithm, ants, iterations = (parameters[key] for key in ("algorithm", "ants", "iterations"))
    candidates = parameters.get("candidates", size - 1)
    if algorithm == "mmas":
        return peers.faco(
            *(binary, path, "--alg", "mmas", "--local-search", 0, "--seed", seed, "-i", iterations),
            *("--ants", ants, "--beta", parameters["beta"], "--rho", 1 - parameters["rho"]),
            *("--cand-list-size", candidates),
        ).seconds
    return peers.acotsp(
        *(binary, path, f"--{algorithm}", "-l", 0, "-g", candidates, "-m", ants, "--seed", seed),
        *("-a", parameters["alpha"], "-b", parameters["beta"], "-e", parameters["rho"]),
        *("-q", parameters.get("q0", 0), "-t", 0, "-s", ants * iterations),
    ).seconds


def measure(row, path, binary, seeds):
    instance = load_instance(path)
    colony = Colony(instance)
    our_seconds(colony, row.parameters, 0)
    ours, theirs = [], []
    for seed in seeds:
        ours.append(our_seconds(colony, row.parameters, seed))
        if binary:
            theirs.append(peer_seconds(binary, path, instance.size, row.parameters, seed))
    step = 1e9 / (instance.size * row.parameters["ants"] * row.parameters["iterations"])
    line = f"  {row.instance:10} ours {statistics.median(ours) * step:6.1f} ns"
    if not binary:
        return f"{line}   (no binary of the peer was given)"
    ratio = statistics.median(theirs) / statistics.median(ours)
    line += f"   peer {statistics.median(theirs) * step:7.1f} ns   {ratio:5.1f}x"
    return line + (f"   (aim {row.aim}x)" if row.aim else "")


def extras(seeds):
    """What the hazard and the second caste cost, against the same run without them."""
    berlin, a280 = load_instance("berlin52"), load_instance("a280")
    known = KnownTours.of(berlin, [berlin.optimal_tour], berlin.optimum)
    short, long = ALL_CITIES[0].parameters, {"ants": 50, "iterations": 100, "q": 100}
    pairs = {"hazard, berlin52": ((Colony(berlin, known=known), short), (Colony(berlin), short))}
    for alpha, beta in ((1, 2), (1, 3), (1, 5), (2, 5)):
        pairs[f"double against as ({alpha}, {beta}), a280"] = (
            (Colony(a280), {**long, "algorithm": "double"}),
            (Colony(a280), {**long, "algorithm": "as", "alpha": alpha, "beta": beta}),
        )
    equal = {**long, "alpha": 1, "beta": 5}
    pairs["double with equal castes against as, (1, 5), a280"] = (
        (Colony(a280), {**equal, "algorithm": "double"}),
        (Colony(a280), {**equal, "algorithm": "as"}),
    )
    for title, (dear, plain) in pairs.items():
        ratios = [our_seconds(*dear, seed) / our_seconds(*plain, seed) for seed in seeds]
        print(f"  {title}: {statistics.median(ratios):.2f}x the time", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="the folder of TSPLIB's .tsp files")
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)} and extras")
    parser.add_argument("--acotsp", help="ACOTSP 1.03, with its cap on candidates lifted")
    parser.add_argument("--faco", help="FACO (2022)")
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_intermixed_args()
    seeds = range(1, given.seeds + 1)
    with tempfile.TemporaryDirectory() as scratch:
        for group in given.groups or [*GROUPS, "extras"]:
            print(group)
            if group == "extras":
                extras(seeds)
                continue
            binary = given.faco if group == "mmas" else given.acotsp
            for row in GROUPS[group]:
                path = instance_file(row.instance, given.folder, Path(scratch))
                print(measure(row, path, binary, seeds), flush=True)


if __name__ == "__main__":
    main()
