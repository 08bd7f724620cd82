import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.problems import load_instance
from mpiaco.study import winner
from mpiaco.study.known import fixed_target
from mpiaco.study.sample import Sample
from mpiaco.study.winner import choose_target

STEADY = [100, 100, 101, 101, 101, 101, 101, 101, 101, 101]
WILD = [101, 101, 101, 102, 102, 102, 103, 104, 150, 190]


def rank_tuples(costs, target, preset):
    samples = {index: Sample(np.array(part, float)) for index, part in costs.items()}
    return winner.rank_tuples(samples, target, preset)


def pick_winner(costs, target, preset):
    return rank_tuples(costs, target, preset)[0]


def test_hits_decide_and_then_the_mean_and_then_the_index():
    costs = {4: [101, 102], 3: [101, 102], 2: [101, 109], 1: [100, 900], 0: []}
    assert rank_tuples(costs, 100, None) == [1, 3, 4, 2]


def test_one_lucky_run_does_not_beat_many():
    assert pick_winner({0: [100], 1: [100] * 90 + [105] * 10}, 100, None) == 1


def test_only_the_paper_preset_lets_the_fit_choose():
    costs = {0: STEADY, 1: WILD}
    assert pick_winner(costs, 100, None) == 0
    assert pick_winner(costs, 100, "paper") == 1


def test_the_paper_preset_prefers_a_tuple_that_always_hits():
    assert pick_winner({0: WILD, 1: [100] * 10}, 100, "paper") == 1


def test_the_target_is_given_or_the_optimum_or_the_best_found():
    berlin = load_instance("berlin52")
    costs = [np.array([9.0, 8.0]), np.array([]), np.array([7.0])]
    assert choose_target(fixed_target(0, berlin), costs) == (0, "given")
    assert choose_target(fixed_target(None, berlin), costs) == (7542, "known optimum")
    assert choose_target(None, costs) == (7, "best found")
    with pytest.raises(InputError, match="no target"):
        choose_target(None, [])


def test_the_hazard_outranks_a_lucky_hit_and_a_low_mean_unless_it_is_negligible():
    def sample(cost, hazard, hits=0):
        return Sample(np.array([100.0] * hits + [cost] * (10 - hits)), np.full(10, hazard))

    samples = [sample(101, 1e-4, 1), sample(120, 1e-3), sample(110, 1e-40), sample(109, 1e-50)]
    assert winner.rank_tuples(dict(enumerate(samples)), 100, None) == [1, 0, 3, 2]


def hazardous(*sums):
    return Sample(np.full(len(sums), 101.0), np.array(sums))


def test_a_lucky_hazard_does_not_beat_a_steady_one():
    lucky, steady = hazardous(0.9, *[1e-3] * 99), hazardous(*[5e-3] * 100)
    assert winner.chance(lucky, 100).p > winner.chance(steady, 100).p
    assert winner.rank_tuples({0: lucky, 1: steady}, 100, None) == [1, 0]


def test_an_exploration_puts_forward_the_surest_and_the_most_promising_in_turn():
    steady = [hazardous(*[p] * 12) for p in (5e-3, 4e-3, 3e-3)]
    lucky = [hazardous(spike, *[1e-5] * 11) for spike in (0.5, 0.3, 0.1)]
    samples = dict(enumerate(steady + lucky))
    chances = {index: winner.chance(sample, 100) for index, sample in samples.items()}
    assert winner.rank_explored(samples, chances) == [0, 3, 1, 4, 2, 5]


@pytest.mark.parametrize("preset", [None, "paper"])
def test_failures_rank_last(preset):
    costs = {0: [np.inf] * 3, 1: [101, 101, np.inf], 2: [150, 150, 150]}
    assert rank_tuples(costs, 100, preset) == [2, 1, 0]
