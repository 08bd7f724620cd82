"""The definitions of the text on parameter tuning, and its example of the QAP."""

import numpy as np
import pytest

import mpiaco
from mpiaco.tuning.clustering import adjusted_rand, quality
from mpiaco.tuning.objective import gaps


def test_definition_3_is_the_relative_distance_from_the_best():
    found = gaps([110, 100, -90, 0, 3, np.inf], [100, 100, -100, 0, 0, 100])
    assert found.tolist() == pytest.approx([0.1, 0, 0.1, 0, 3, np.inf])


def test_definitions_7_and_8_count_the_instances_that_are_at_home():
    found = quality([0, 0, 0, 1, 1], list("aabbb"), [0, 0, 1, 1], list("abbb"))
    assert found[:3] == pytest.approx((4 / 5, 3 / 4, 31 / 40))


def test_singletons_have_a_perfect_q_train_which_the_rand_index_exposes():
    assert quality([0, 1, 2, 3], list("aabb"), [], []) == (1, None, None, 0)


def test_the_adjusted_rand_index_of_a_worked_example():
    # Pairs: 2 together in both, 6 in the first, 3 in the second, of 15.
    assert adjusted_rand([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]) == pytest.approx(0.8 / 3.3)
    assert adjusted_rand("aabb", "yyxx") == 1


def test_the_instances_of_table_2_2_fall_into_their_two_families(corpus, tmp_path):
    def files(*sizes):
        return [corpus / f"data/qaplib/tai{size}{kind}.dat" for size in sizes for kind in "ab"]

    train, test = files(20, 25, 30), files(40, 60)
    labels = {file.stem: file.stem[-1] for file in train + test}
    options = {"budget": 60, "evaluations": 100, "study": tmp_path / "qap.h5"}
    found = mpiaco.tune(train, test=test, mode="cluster", labels=labels, **options)
    assert found.clusters == [["tai20a", "tai25a", "tai30a"], ["tai20b", "tai25b", "tai30b"]]
    assert found.quality == (1, 1, 1, 1)
    with pytest.raises(mpiaco.InputError, match="for the QAP"):
        mpiaco.recommend("berlin52", study=found.study)
