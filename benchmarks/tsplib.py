"""TSPLIB's instances with their optima, and the default solve on one of them."""

import csv
import importlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mpiaco.colony import focused
from mpiaco.colony.settings import strongest
from mpiaco.colony.solver import Colony
from mpiaco.problems import Instance, load_instance
from mpiaco.team import Alone


def listing(folder):
    """The rows of optima.csv, which has the columns name, type, dimension and optimum."""
    with (folder / "optima.csv").open(newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


class Case(NamedTuple):
    path: Path
    instance: Instance
    optimum: float

    @classmethod
    def read(cls, folder, name):
        row = listing(folder)[name]
        kind = row["type"].lower()
        path = folder / kind / f"{name}.{kind}"
        return cls(path, load_instance(path), float(row["optimum"]))

    def gap(self, cost):
        return 100 * (cost / self.optimum - 1)


def cold_run(instance, seed, target=None, **options):
    """One run with nothing kept from the runs before it, but imports and compiled code."""
    for module in ("scipy.spatial", "scipy.optimize"):
        importlib.import_module(module)
    colony, parameters = Colony(replace(instance), target), strongest(instance, options)
    colony.compile(parameters)
    focused.ground_of.cache_clear()
    return colony.run(parameters, seed, Alone(), bool)
