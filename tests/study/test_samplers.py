from collections import Counter

import numpy as np
import pytest
from SALib.sample import sobol

from mpiaco.errors import InputError
from mpiaco.study.samplers import SAMPLERS, sample, tuple_count
from mpiaco.study.space import Space

BOUNDS = {"alpha": (0.5, 2.0), "beta": (1.0, 5.0), "rho": (0.1, 0.9), "ants": (50, 250)}
PAPER = Space.from_bounds(BOUNDS)
MIXED = Space.from_bounds({"q": (1.0, 1e4, "log"), "depth": (1, 4), "rule": list("abcd")})
SEEDED = [name for name in SAMPLERS if name != "grid"]

pytestmark = pytest.mark.filterwarnings("error")


def column(tuples, name):
    return [parameters[name] for parameters in tuples.values()]


@pytest.mark.parametrize("seed", [0, 7])
def test_saltelli_is_salibs_with_the_ants_truncated(seed):
    problem = {"num_vars": 4, "names": list(BOUNDS), "bounds": list(map(list, BOUNDS.values()))}
    expected = sobol.sample(problem, 8, calc_second_order=False, seed=seed)
    expected[:, 3] = np.trunc(expected[:, 3])
    tuples = sample(PAPER, "saltelli", 8, seed)
    assert list(tuples) == list(range(48))
    assert [list(each.values()) for each in tuples.values()] == expected.tolist()
    assert list(map(type, tuples[0].values())) == [float, float, float, int]


@pytest.mark.parametrize("sampler", SEEDED)
def test_the_seed_decides_the_tuples(sampler):
    first = sample(MIXED, sampler, 5, 0)
    assert first == sample(MIXED, sampler, 5, 0) != sample(MIXED, sampler, 5, 1)
    assert len(first) == tuple_count(MIXED, sampler, 5)


@pytest.mark.parametrize("sampler", ["saltelli", "sobol", "random"])
def test_more_samples_keep_the_earlier_ones(sampler):
    few, more = sample(MIXED, sampler, 5, 3), sample(MIXED, sampler, 12, 3)
    assert len(more) > len(few)
    assert few == {index: more[index] for index in few}


@pytest.mark.parametrize("sampler", SEEDED)
def test_each_decade_integer_and_choice_gets_an_equal_share(sampler):
    tuples = sample(MIXED, sampler, 2048, 0)
    decades = np.log10(column(tuples, "q")).astype(int).tolist()
    # Four standard errors for random draws; the others are stratified exactly.
    tolerance = 4 * np.sqrt(0.25 * 0.75 / 2048) if sampler == "random" else 0
    for values, levels in [
        (decades, [0, 1, 2, 3]),
        (column(tuples, "depth"), [1, 2, 3, 4]),
        (column(tuples, "rule"), list("abcd")),
    ]:
        shares = {value: count / len(tuples) for value, count in Counter(values).items()}
        assert shares == pytest.approx(dict.fromkeys(levels, 0.25), abs=tolerance)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_fixed_parameter_changes_nothing_else(sampler):
    fixed = sample(Space.from_bounds({"q": (7.0, 7.0), **BOUNDS}), sampler, 16, 0)
    assert fixed == {i: {"q": 7.0, **each} for i, each in sample(PAPER, sampler, 16, 0).items()}
    assert sample(Space.from_bounds({"q": (7, 7)}), sampler, 16, 0) == {0: {"q": 7}}


@pytest.mark.parametrize(
    ("samples", "shape"),
    [(81, [3, 3, 3, 3]), (48, [4, 3, 2, 2]), (17, [2, 2, 2, 2]), (8, [2, 2, 2, 1])],
)
def test_a_grid_is_full_and_within_the_samples(samples, shape):
    tuples = sample(PAPER, "grid", samples, 0)
    assert [len(set(column(tuples, name))) for name in PAPER.names] == shape
    assert len({tuple(each.values()) for each in tuples.values()}) == len(tuples) == np.prod(shape)
    assert (min(column(tuples, "rho")), max(column(tuples, "rho"))) == (0.1, 0.9)


def test_grid_levels_follow_the_scale_and_never_repeat():
    tuples = sample(MIXED, "grid", 80, 0)
    assert sorted(set(column(tuples, "q"))) == pytest.approx([1, 10, 100, 1000, 10000])
    crowded = Space.from_bounds({"ants": (1, 10, "log")})
    assert column(sample(crowded, "grid", 50, 0), "ants") == list(range(1, 11))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("grid", 10**12, 0), "limit is 1,000,000"),
        (("saltelli", 200_001, 0), "1,000,005 tuples"),
        (("grid", 3, 0), "needs 4 samples"),
    ],
)
def test_bad_requests_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        sample(MIXED, *arguments)
