"""Repeats of a benchmark, which are kept in a file as they finish."""

import json
import math
import time
from pathlib import Path

import numpy as np
from scipy import stats


def add_arguments(parser):
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--results", type=Path, default=Path("results/tuners.jsonl"))
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no job after this")


def collect(keys, job, given):
    """The result of `job(*key)` for each key, from the file or else made now."""
    given.results.parent.mkdir(parents=True, exist_ok=True)
    given.results.touch()
    lines = {tuple(key): found for key, found in map(json.loads, given.results.open())}
    began = time.monotonic()
    for key in keys:
        if key not in lines:
            if time.monotonic() - began > given.seconds:
                raise SystemExit(f"{key} and the rest are next")
            lines[key] = job(*key)
            with given.results.open("a") as file:
                print(json.dumps([key, lines[key]]), file=file)
    return lines


def ratio(first, second):
    """The ratio of the means, with the paired 95% interval of their difference on that scale."""
    if (first == second).all():
        return "identical"
    low, high = stats.ttest_rel(first, second).confidence_interval()
    ends = 1 + np.array([first.mean() - second.mean(), low, high]) / second.mean()
    return "{:.2f} [{:.2f}, {:.2f}]".format(*ends)
