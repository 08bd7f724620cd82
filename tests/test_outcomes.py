import numpy as np
import pytest

from mpiaco import outcomes
from mpiaco.outcomes import Outcomes, Ragged
from tests.study.store.samples import assert_same, table


@pytest.mark.parametrize("value", [127, 128, -128, -129, 2**15, 2**31, 2**63 - 1])
def test_narrow_types_lose_nothing(value):
    assert Ragged.of([np.array([0, value])], np.int64).row(0).tolist() == [0, value]


def test_rows_come_back_in_the_solver_s_types():
    rows = table([1, 2])
    assert rows.solutions.values.itemsize == 1
    assert rows.solution(-1).dtype == np.int32
    assert rows.solution(-1).tolist() == [3, 4, 0, 1, 2]
    at, to = rows.improvements(1)
    assert (at.dtype, at.tolist(), to.tolist()) == (np.int64, [0, 4], [0, 1 / 7])
    assert rows.seed.tolist() == [2**64 - 2, 2**64 - 3]


@pytest.mark.parametrize("rows", [[4, 0, 4, -1], [], slice(1, None, 2), np.arange(6) % 3 == 0])
def test_select(rows, monkeypatch):
    monkeypatch.setattr(outcomes, "_GATHERED_AT_ONCE", 20)
    assert_same(table(range(6)).select(rows), table(np.arange(6)[rows].tolist()))


def test_tables_of_different_widths_are_joined_and_ordered():
    joined = Outcomes.concatenate([table([3, 0], 9), Outcomes.empty(), table([199, 39, 5], 2)])
    parts = {2: table([5, 39, 199], 2), 9: table([0, 3], 9)}
    assert_same(joined.sorted(), Outcomes.concatenate(parts.values()))
    assert list(joined.by_index()) == [2, 9]
    for index, part in joined.by_index().items():
        assert_same(part, parts[index])


def test_no_tables_make_an_empty_one():
    assert Outcomes.concatenate([]).sorted().by_index() == {}
