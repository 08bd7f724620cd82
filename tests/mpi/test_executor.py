import os
import signal
import time

import numpy as np
import pytest

from mpiaco import parallel
from mpiaco.errors import InputError, Stopped
from mpiaco.outcomes import Outcomes
from tests.parallel.toys import Toy, assert_right, batch, outcomes_of, race

pytestmark = pytest.mark.mpi(min_size=2)


@pytest.fixture
def size():
    return parallel.world().size


def leaders(outcomes):
    return outcomes.evaluations // 1000


def team_sizes(outcomes):
    return outcomes.evaluations % 1000


def test_the_body_runs_on_rank_0_and_its_result_reaches_all():
    calls = []

    @parallel.collective
    def body():
        calls.append(1)
        return parallel.collective(lambda: parallel.world().rank)(), "done"

    assert body() == (0, "done")
    assert len(calls) == (parallel.world().rank == 0)


@pytest.mark.parametrize("ranks_per_colony", [None, 1, 2, 3, 50])
def test_every_run_is_made_once_at_any_team_size(ranks_per_colony, size):
    batches = [batch(index, 1 + 3 * index, index % 2, predicted=index + 1) for index in range(5)]
    outcomes = outcomes_of(batches, [Toy(), Toy(1000)], ranks_per_colony=ranks_per_colony)
    assert_right(outcomes, batches, offsets=(0, 1000))
    team = min(ranks_per_colony or 1, size)
    assert team_sizes(outcomes).max() == team
    assert set(leaders(outcomes)) == set(range(0, size, team))


def test_runs_are_sliced_by_default_only_if_cores_would_idle(size):
    cores = parallel.world().cores
    assert team_sizes(outcomes_of([batch(0, 1, useful=64)])).tolist() == [cores]
    assert team_sizes(outcomes_of([batch(0, 1, useful=1)])).tolist() == [1]
    assert set(team_sizes(outcomes_of([batch(0, size, useful=64)]))) == {1}


def test_slow_runs_that_were_predicted_to_be_quick_are_spread_over_the_ranks(size):
    slow = batch(0, 4 * size, seconds=0.05)
    outcomes = outcomes_of([slow, batch(1, 400)])
    assert_right(outcomes, [slow, batch(1, 400)])
    assert set(leaders(outcomes.by_index()[0])) == set(range(size))


def test_solvers_are_sent_once_however_many_calls_use_them():
    @parallel.collective
    def race():
        solvers = [Toy()]
        rounds = [outcomes_of([batch(step, 6, step=step)], solvers) for step in range(30)]
        return Outcomes.concatenate(rounds)

    outcomes = race()
    assert_right(outcomes, [batch(step, 6) for step in range(30)])
    theirs = np.flatnonzero(leaders(outcomes) == 1)
    assert len(theirs) >= 30
    assert len({outcomes.improvements(row)[0][0] for row in theirs}) == 1


def test_the_check_counts_the_working_ranks_of_the_node(size):
    with pytest.raises(InputError, match=f"no room for {size}"):
        outcomes_of([batch(0, 10), batch(1, 10, room=1)])
    assert len(outcomes_of([batch(0, 1, room=1)])) == 1


@pytest.mark.parametrize(
    ("where", "ranks_per_colony"),
    [
        ({"victim": 0}, 1),
        ({"victim": 1}, 1),
        ({"victim": 1, "during": "compile"}, 1),
        ({}, 2),
    ],
)
def test_a_refusal_reaches_every_rank_and_the_job_goes_on(where, ranks_per_colony):
    with pytest.raises(InputError, match="the toy refuses"):
        outcomes_of([batch(0, 20, mishap="refusal", **where)], ranks_per_colony=ranks_per_colony)
    assert_right(outcomes_of([batch(0, 20)]), [batch(0, 20)])


def test_a_receiver_that_refuses_does_not_split_a_team(size):
    def receive(outcomes):
        raise InputError("the disk is full")

    with pytest.raises(InputError, match="the disk is full"):
        parallel.execute([Toy()], [batch(0, 900, seconds=0.03)], receive, ranks_per_colony=size)


@pytest.mark.parametrize("ranks_per_colony", [1, 2])
@pytest.mark.parametrize(("victim", "name"), [(0, "SIGINT"), (1, "SIGUSR1"), (1, "SIGTERM")])
def test_a_signal_to_one_rank_stops_all(victim, name, ranks_per_colony, size):
    received, cut_short = [], []
    endless = batch(0, 20, seconds=600, mishap=name, victim=victim)
    with pytest.raises(Stopped, match=name):
        parallel.execute(
            [Toy()],
            [endless],
            received.append,
            ranks_per_colony=ranks_per_colony,
            interrupted=cut_short.append,
        )
    assert not received
    if parallel.world().rank == 0:
        assert cut_short
        assert not any(outcome.finished for outcome in cut_short)
    assert_right(outcomes_of([batch(0, 20)]), [batch(0, 20)])


def test_a_signal_outside_execute_stops_all():
    @parallel.collective
    def analyse():
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(600)

    with pytest.raises(Stopped, match="SIGTERM"):
        analyse()


def test_a_signal_while_compiling_stops_all():
    with pytest.raises(Stopped, match="SIGUSR1"):
        outcomes_of([batch(0, 9, mishap="SIGUSR1", victim=1, during="compile")])


def test_ranks_sleep_while_they_wait(monkeypatch):
    sleep, naps = time.sleep, []
    monkeypatch.setattr(time, "sleep", lambda seconds: (naps.append(seconds), sleep(seconds)))
    parallel.collective(sleep)(0.5)
    assert parallel.world().rank == 0 or any(naps)


@pytest.mark.parametrize("ranks_per_colony", [None, 2])
def test_runs_that_depend_on_outcomes_reach_every_team(ranks_per_colony, size):
    outcomes, batches = race(60, ahead=2 * size, seconds=0.01, ranks_per_colony=ranks_per_colony)
    assert_right(outcomes, batches)
    assert set(leaders(outcomes)) == set(range(0, size, ranks_per_colony or 1))


def test_a_race_that_starts_with_one_run_or_ends_in_a_refusal():
    assert_right(*race(9, ahead=1))
    with pytest.raises(InputError, match="the toy refuses"):
        parallel.execute([Toy()], [batch(0, 1)], len, more=lambda: [batch(1, 5, mishap="refusal")])
    assert_right(outcomes_of([batch(0, 20)]), [batch(0, 20)])


def test_long_lists_of_tuples_and_long_results_reach_every_rank():
    batches = [batch(index, 1, note=f"{index:01000}") for index in range(1000)]
    for _ in range(2):
        assert_right(outcomes_of(batches), batches)
