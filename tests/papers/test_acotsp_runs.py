"""Each variant gives the tour lengths of ACOTSP 1.03, neither longer nor shorter."""

import csv

import numpy as np
import pytest
from scipy import stats

from mpiaco.colony.solver import Colony
from mpiaco.problems import load_instance
from mpiaco.team import Alone

SHARED = {"alpha": 1, "beta": 2, "candidates": 20, "ants": 25, "iterations": 200, "q": 1}
OWN = {"acs": {"ants": 10, "iterations": 500}}


@pytest.mark.parametrize("name", ["berlin52", "kroA100"])
@pytest.mark.parametrize("algorithm", ["as", "eas", "ras", "mmas", "acs"])
def test_best_lengths_match(corpus, name, algorithm):
    with (corpus / "reference" / "acotsp-runs.csv").open() as file:
        theirs = [float(row[2]) for row in csv.reader(file) if row[:2] == [name, algorithm]]
    colony = Colony(load_instance(corpus / "data" / "tsplib" / "tsp" / f"{name}.tsp"))
    parameters = {"algorithm": algorithm, **SHARED, **OWN.get(algorithm, {})}
    if algorithm == "as":  # the others start as ACOTSP's do by default
        parameters |= {"tau0": colony.settings({**parameters, "algorithm": "eas"}).tau0}
    ours = [colony.run(parameters, seed, Alone(), bool).cost for seed in range(200)]
    assert len(theirs) == 200
    assert stats.ttest_ind(ours, theirs, equal_var=False).pvalue > 0.001, np.mean(ours)
    assert stats.ks_2samp(ours, theirs).pvalue > 0.001
