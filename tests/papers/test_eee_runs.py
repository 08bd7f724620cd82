"""Our Ant System against the EEE paper's published means, and against a plain one's runs."""

import numpy as np
import pytest
from scipy import stats

from mpiaco.colony.solver import Colony
from mpiaco.problems import load_instance
from mpiaco.team import Alone

BERLIN = Colony(load_instance("berlin52"))


def reference(corpus, name):
    return np.genfromtxt(corpus / "reference" / name, delimiter=",", names=True)


def costs(row, runs, **options):
    parameters = {name: row[name] for name in ("alpha", "beta", "rho")}
    parameters |= {"ants": int(row["ants"]), **options}
    seeds = range(int(row["index"]) * runs, int(row["index"] + 1) * runs)
    return np.array([BERLIN.run(parameters, seed, Alone(), bool).cost for seed in seeds])


@pytest.mark.parametrize(("trails", "matches"), [("directed", True), ("symmetric", False)])
def test_the_48_published_means_are_those_of_directed_trails(corpus, trails, matches):
    tuples = reference(corpus, "paper-tuples.csv")
    ours = np.array([costs(row, 60, iterations=10, trails=trails) for row in tuples])
    published = reference(corpus, "paper-exploration.csv")["mean"]
    scores = (published - ours.mean(axis=1)) / (ours.std(axis=1, ddof=1) * np.sqrt(1 / 3 + 1 / 60))
    assert (stats.chi2.sf((scores**2).sum(), len(scores)) > 0.001) == matches


def test_table_5_has_the_means_and_hits_of_a_plain_ant_system(corpus):
    table, runs, hits = reference(corpus, "table5-truth.csv"), 1200, 0
    for row in table:
        ours = costs(row, runs, iterations=30)
        error = row["sd"] * np.sqrt(1 / runs + 1 / row["runs"])
        assert abs(ours.mean() - row["mean"]) < 3.5 * error
        assert ours.std() == pytest.approx(row["sd"], rel=0.1)
        hits += np.count_nonzero(ours == 7542)
    share = runs / (runs + table["runs"][0])
    assert stats.binomtest(hits, hits + int(table["hits"].sum()), share).pvalue > 0.001
