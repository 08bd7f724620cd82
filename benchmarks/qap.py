"""The default `solve` on QAPLIB: python benchmarks/qap.py FOLDER {small,tai,large}

small  every instance of up to 30 items: how often, and how soon, a run finds the best known cost
tai    tai40a, tai60a, tai40b and tai60b: the gap after --time seconds, or as soon as it is 0
large  every instance of over 30 items, likewise
"""

import argparse
from pathlib import Path

import numpy as np

import mpiaco

GROUPS = {
    "small": lambda instance: instance.size <= 30,
    "tai": lambda instance: instance.name in ("tai40a", "tai60a", "tai40b", "tai60b"),
    "large": lambda instance: instance.size > 30,
}


def measure(instance, seeds, seconds):
    """Each run's gap in percent, and its seconds."""
    for seed in range(1, seeds + 1):
        found = mpiaco.solve(instance, seed=seed, target=instance.optimum, time=seconds)
        assert instance.cost(found.solution) == found.best
        excess = found.best - instance.optimum
        yield 100 * excess / (instance.optimum or 1), found.search_seconds


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path, help="QAPLIB's .dat files")
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--time", type=float, help="in place of the default budget")
    given = parser.parse_args()
    print("| Instance | Proven | Hits | Median gap, % | Worst gap, % | Median s | Longest s |")
    print("|---|---|---|---|---|---|---|")
    for instance in map(mpiaco.load_instance, sorted(given.folder.glob("*.dat"))):
        if instance.optimum is not None and GROUPS[given.group](instance):
            gaps, seconds = np.array([*measure(instance, given.seeds, given.time)]).T
            print(
                f"| {instance.name} | {'yes' if instance.proven else 'no'} "
                f"| {(gaps <= 0).sum()}/{len(gaps)} | {np.median(gaps):.2f} | {gaps.max():.2f} "
                f"| {np.median(seconds):.3f} | {seconds.max():.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
