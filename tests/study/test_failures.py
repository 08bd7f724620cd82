import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Batch, Outcome, run_seeds
from mpiaco.study.failures import Gate, probes_first


def design(tuples, runs):
    numbers = np.arange(runs)
    return [Batch(i, {}, numbers, run_seeds(1, str(i), numbers)) for i in range(tuples)]


def runs_of(batches):
    return [(b.index, *pair) for b in batches for pair in zip(b.runs, b.seeds, strict=True)]


def ended(run, cost=None):
    outcome = Outcome.failed("no licence", 0.0)
    outcome = outcome if cost is None else outcome._replace(cost=cost, failure="")
    return Outcomes.of([outcome], index=[run[0]], run=[run[1]], seed=[run[2]])


@pytest.mark.parametrize(("tuples", "runs"), [(1, 1), (1, 50), (3, 2), (7, 9), (500, 3)])
def test_probes_change_only_the_order(tuples, runs):
    ordered = runs_of(probes_first(design(tuples, runs)))
    assert sorted(ordered) == runs_of(design(tuples, runs))
    first = {index for index, *_ in ordered[:20]}
    assert len(first) == min(tuples, 20) and max(first) >= tuples // 2


def test_quick_failures_do_not_outvote_a_slow_success():
    batches, received = probes_first(design(100, 2)), []
    gate, (slow, *quick) = Gate(received.append, batches), runs_of(batches)
    for run in quick:
        gate(ended(run))
    assert not received
    gate(ended(slow, 1.0))
    gate.close()
    assert sum(map(len, received)) == 200


def test_twenty_failed_probes_end_the_study():
    batches = probes_first(design(100, 2))
    gate, runs = Gate(pytest.fail, batches), runs_of(batches)
    for run in runs[:19]:
        gate(ended(run))
    with pytest.raises(InputError, match=r"first 20 runs.*no licence"):
        gate(ended(runs[19]))
