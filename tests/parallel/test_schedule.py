"""The schedule, played out on simulated teams whose messages take no time."""

import heapq
from collections import deque

import numpy as np
import pytest

from mpiaco.parallel.messages import ROW
from mpiaco.parallel.schedule import Schedule


def rows_of(predicted):
    rows = np.zeros(len(predicted), ROW)
    rows["predicted"], rows["run"] = predicted, np.arange(len(predicted))
    return rows


def play(predicted, actual, teams):
    """The fraction of the time that the teams were busy, and the parcels that it took."""
    rows = rows_of(predicted)
    schedule = Schedule(rows, teams)
    backlogs = [deque(parcel["run"].tolist()) for parcel in schedule.scatter()]
    running, idle, made, now, parcels = [], set(range(teams)), [], 0.0, teams
    while True:
        for team in schedule.recalls():
            half = [backlogs[team].pop() for _ in range((len(backlogs[team]) + 1) // 2)]
            schedule.account(team, 0, 0.0, rows[half])
            schedule.answered_recall(team)
        for team, parcel in schedule.parcels():
            backlogs[team].extend(parcel["run"].tolist())
            parcels += 1
        for team in [team for team in idle if backlogs[team]]:
            idle.remove(team)
            run = backlogs[team].popleft()
            heapq.heappush(running, (now + actual[run], team, run))
            if not backlogs[team]:
                schedule.ask(team, 0.0)
        if not running:
            assert schedule.all_idle
            assert sorted(made) == list(range(len(rows)))
            return actual.sum() / (teams * now), parcels
        now, team, run = heapq.heappop(running)
        schedule.account(team, 1, predicted[run], rows[:0])
        made.append(run)
        idle.add(team)


def test_five_tuples_are_scattered_evenly_over_sixteen_teams():
    predicted = np.repeat([1.0, 2, 3, 4, 5], 320)
    shares = [rows["predicted"].sum() for rows in Schedule(rows_of(predicted), 16).scatter()]
    assert shares == pytest.approx([predicted.sum() / 32] * 16, abs=5)


def test_each_team_gets_a_run_when_there_are_just_enough():
    assert list(map(len, Schedule(rows_of([100.0, 1, 1, 1]), 4).scatter())) == [1] * 4


def test_parcels_grow_in_number_with_the_logarithm_of_the_work():
    seconds = np.random.default_rng(1).uniform(0.2, 5, 20000)
    busy, parcels = play(seconds, seconds, 16)
    assert busy > 0.995
    # Each round of parcels takes at least a third of what is left.
    assert parcels < 16 * np.log(seconds.sum() / seconds.min()) / np.log(3 / 2)


@pytest.mark.parametrize("teams", [2, 16, 256])
def test_teams_stay_busy_when_one_tuple_is_a_hundred_times_slower_than_predicted(teams):
    actual = np.repeat([100.0, 1, 1, 1, 1], 12 * teams)
    assert play(np.ones(len(actual)), actual, teams)[0] > 0.95


def test_teams_stay_busy_when_run_times_vary_tenfold():
    actual = 10 ** np.random.default_rng(2).random(16 * 20)
    assert play(np.ones(len(actual)), actual, 16)[0] > 0.9


def test_long_runs_go_first_and_brief_ones_keep_their_order():
    predicted = np.random.default_rng(3).uniform(0.01, 0.05, 20000)
    predicted[[700, 9000]] = 20, 30
    schedule = Schedule(rows_of(predicted), 2)
    parcels = schedule.scatter()
    while schedule.unassigned:
        schedule.ask(0, 0.0)
        parcels += [rows for _, rows in schedule.parcels()]
    brief = np.delete(np.arange(20000), [700, 9000])
    assert np.concatenate(parcels)["run"].tolist() == [9000, 700, *brief]
    assert max(map(len, parcels)) < 200
