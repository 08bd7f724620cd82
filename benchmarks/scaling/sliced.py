"""One colony on many ranks, from the time and the messages of half of its ants."""

import math

import numpy as np

from benchmarks.scaling.costs import BYTES_A_SECOND, MESSAGE_SECONDS, cpu_seconds
from mpiaco.colony.solver import Colony
from mpiaco.problems import load_instance
from mpiaco.team import Alone


class Recorder(Alone):
    """A team of two that builds the first half of the ants, and notes what it would send."""

    size = 2

    def __init__(self):
        self.dense = self.sparse = 0

    def add(self, values):
        self.dense += values.nbytes
        values *= 2

    def join(self, rows):
        self.sparse += 2 * rows.nbytes
        return np.concatenate([rows, rows])


def colony_model(path, iterations=100):
    """An iteration's time at any number of ranks, from one rank's for all ants and for half."""
    colony, team = Colony(load_instance(path)), Recorder()
    options = {"algorithm": "as", "ants": 500, "iterations": iterations}
    colony.run({**options, "iterations": 1}, 0, Recorder(), bool)
    whole = cpu_seconds(lambda: colony.run(options, 1, Alone(), bool)) / iterations
    half = cpu_seconds(lambda: colony.run(options, 1, team, bool)) / iterations
    shared, size = 2 * (whole - half), (2 * team.dense + team.sparse) / iterations

    def seconds(ranks):
        # Five collectives, of which the Allreduce goes down a tree and up again.
        network = 6 * math.log2(ranks) * MESSAGE_SECONDS + size * (1 - 1 / ranks) / BYTES_A_SECOND
        return whole - shared + shared * math.ceil(500 / ranks) / 500 + network

    return whole, size, seconds
