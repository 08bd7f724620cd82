"""Studies whose every value follows from (index, run)."""

import numpy as np

from mpiaco.outcomes import COLUMNS, RAGGED_COLUMNS, Outcomes
from mpiaco.problems import Instance
from mpiaco.runs import Outcome
from mpiaco.study.store import Stage, claim_study

STAGE = Stage("explore", {"seed": 1, "note": "Zürich"}, {7: {"alpha": 0.1, "ants": 5}, 2: {}})


def table(runs, index=7):
    runs = list(runs)
    outcomes = [
        Outcome(
            cost=run / 3,
            solution=np.roll(np.arange(3 + run % 200, dtype=np.int32), run),
            improved_at=np.arange(run % 4) << (run % 40),
            improved_to=np.arange(run % 4) / 7,
            evaluations=10 * run,
            seconds=0.5,
            unknown_hit=run % 3 == 1,
        )
        for run in runs
    ]
    return Outcomes.of(outcomes, index=index, run=runs, seed=[2**64 - 1 - run for run in runs])


def assert_same(left, right):
    for name in COLUMNS:
        one, other = getattr(left, name), getattr(right, name)
        if name in RAGGED_COLUMNS:
            np.testing.assert_array_equal(one.offsets, other.offsets)
            one, other = one.values, other.values
        np.testing.assert_array_equal(one, other)


def write_study(path, runs=range(5)):
    with claim_study(path) as study:
        study.set_instances([Instance.from_coordinates([[0, 0], [3, 0], [3, 4]], name="três")])
        study.put_stage(STAGE)
        with study.recording("explore") as receive:
            receive(table(runs))
    return path
