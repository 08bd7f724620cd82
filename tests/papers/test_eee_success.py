"""The five tuples of the EEE paper's Table 5, judged by their real chance of success."""

import csv

import numpy as np
import pytest

import mpiaco


def test_the_estimates_agree_with_the_reference_and_tuple_43_wins(corpus, tmp_path):
    study, reference = tmp_path / "table5.h5", corpus / "reference"
    mpiaco.exploit(study=study, tuples=reference / "table5-tuples.csv", runs=300, confirm_runs=100)
    evaluation = mpiaco.evaluate(study=study, bootstrap=0)
    rows = {row.index: row for row in evaluation.tuples}
    with (reference / "table5-truth.csv").open() as file:
        for truth in csv.DictReader(file):
            sums = rows.pop(int(truth["index"])).sample.hazards
            error = np.hypot(sums.std() / np.sqrt(len(sums)), float(truth["p_hazard_se"]))
            assert abs(sums.mean() - float(truth["p_hazard"])) < 3.5 * error
    assert not rows and evaluation.winner == 43
    assert evaluation.success.method == "hazard" and evaluation.verdict.measured
    assert evaluation.success.p == pytest.approx(0.00351, rel=0.1)
