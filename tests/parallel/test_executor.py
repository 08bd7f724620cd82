import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from mpiaco import parallel
from mpiaco.errors import InputError, Stopped
from mpiaco.outcomes import Outcomes
from tests.parallel.toys import Toy, assert_right, batch, outcomes_of, race

SIGNALS = [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT]


def test_one_process_makes_every_run_whatever_the_team_size():
    batches = [batch(4, 9000), batch(1, 0), batch(2, 3, solver=1, predicted=float("nan"))]
    outcomes = outcomes_of(batches, [Toy(), Toy(5)], ranks_per_colony=4)
    assert_right(outcomes, batches, offsets=(0, 5))


def test_no_runs_take_no_time():
    assert parallel.execute([Toy()], [batch(0, 0)], pytest.fail) == 0


def test_a_team_needs_a_rank():
    with pytest.raises(InputError, match="not 0"):
        outcomes_of([batch(0, 1)], ranks_per_colony=0)


def test_every_tuple_is_checked_before_any_run():
    with pytest.raises(InputError, match="no room for 1"):
        parallel.execute([Toy()], [batch(0, 1, mishap="crash"), batch(1, 1, room=0)], pytest.fail)


def test_compiling_is_not_search_time():
    class Slow(Toy):
        def compile(self, parameters):
            super().compile(parameters)
            time.sleep(0.3)

    began = time.perf_counter()
    seconds = parallel.execute([Slow()], [batch(0, 1, seconds=0.02)], len)
    assert 0.02 <= seconds <= time.perf_counter() - began - 0.3


def test_a_finished_run_arrives_during_the_next_and_progress_follows_predictions():
    fractions = []

    def progress(fraction):
        fractions.append(fraction)
        if fraction:
            os.kill(os.getpid(), signal.SIGUSR1)

    received, cut_short = [], []
    batches = [batch(0, 1, predicted=3), batch(1, 1, predicted=1, seconds=600)]
    with pytest.raises(Stopped, match="SIGUSR1"):
        parallel.execute(
            [Toy()], batches, received.append, progress=progress, interrupted=cut_short.append
        )
    assert_right(Outcomes.concatenate(received), batches[:1])
    assert 0.75 <= fractions[-1] < 1
    assert [outcome.finished for outcome in cut_short] == [False]


def test_progress_ends_at_one():
    fractions = []
    outcomes_of([batch(0, 7, predicted=0.1)], progress=fractions.append)
    assert fractions[-1] == 1


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_delivers_the_finished_runs_and_handlers_are_restored(number):
    before = list(map(signal.getsignal, SIGNALS))
    received = []
    batches = [batch(0, 5, predicted=3), batch(1, 9, predicted=2, mishap=number.name)]
    with pytest.raises(Stopped, match=number.name):
        parallel.execute([Toy()], batches, received.append)
    assert_right(Outcomes.concatenate(received).sorted(), [batch(0, 5), batch(1, 1)])
    assert list(map(signal.getsignal, SIGNALS)) == before
    assert len(outcomes_of([batch(0, 2)])) == 2


def test_a_signal_waits_for_an_uninterrupted_block_and_is_raised_once():
    steps = []

    @parallel.collective
    def body():
        try:
            with parallel.uninterrupted():
                signal.raise_signal(signal.SIGTERM)
                steps.append("saved")
            steps.append("went on")
        finally:
            signal.raise_signal(signal.SIGINT)
            steps.append("cleaned up")

    with pytest.raises(Stopped, match="SIGTERM"):
        body()
    assert steps == ["saved", "cleaned up"]


def test_a_signal_before_the_collective_stops_it():
    with parallel.stop_signals(), pytest.raises(Stopped):
        signal.raise_signal(signal.SIGUSR1)
        parallel.collective(pytest.fail)("the body ran")


def test_a_stop_that_a_library_wraps_is_still_a_stop():
    @parallel.collective
    def body():
        try:
            signal.raise_signal(signal.SIGINT)
        except Stopped as error:
            raise ImportError("initialization failed") from error

    with pytest.raises(Stopped):
        body()


def test_a_crash_in_one_process_is_an_ordinary_exception_and_loses_no_run():
    received = []
    batches = [batch(0, 2, predicted=1), batch(1, 9, predicted=1, mishap="crash")]
    with pytest.raises(ZeroDivisionError):
        parallel.execute([Toy()], batches, received.append)
    assert_right(Outcomes.concatenate(received).sorted(), batches[:1])


def test_threads_run_their_own_jobs():
    jobs = [[batch(index, 5, seconds=0.01)] for index in range(3)]
    with ThreadPoolExecutor(3) as pool:
        for outcomes, batches in zip(pool.map(outcomes_of, jobs), jobs, strict=True):
            assert_right(outcomes, batches)


@pytest.mark.parametrize("ahead", [1, 7])
def test_more_is_asked_until_it_has_nothing(ahead):
    outcomes, batches = race(50, ahead)
    assert len(batches) == 50
    assert_right(outcomes, batches)


def test_with_more_runs_start_in_the_order_given():
    received = []
    batches = [batch(index, 1, predicted=1 + index) for index in range(5)]
    parallel.execute([Toy()], batches, received.append, more=list)
    assert Outcomes.concatenate(received).index.tolist() == list(range(5))


def test_a_batch_of_no_runs_is_checked():
    with pytest.raises(InputError, match="no room"):
        parallel.execute([Toy()], [batch(0, 1), batch(1, 0, room=0)], pytest.fail, more=list)


@pytest.mark.parametrize(("told", "low", "high"), [(None, 0.0005, 0.2), (0.6, 0.6, 0.6)])
def test_progress_advances_within_a_run(told, low, high):
    fractions = []

    def progress(fraction):
        fractions.append(fraction)
        if fraction:
            signal.raise_signal(signal.SIGUSR1)

    with pytest.raises(Stopped):
        work = [batch(0, 1, predicted=512, seconds=60, fraction=told)]
        parallel.execute([Toy()], work, len, progress=progress)
    assert low <= max(fractions) <= high


@pytest.mark.parametrize(("predicted", "warnings"), [(1, 0), (50_000, 1)])
def test_a_run_that_would_outlast_the_job_is_named_once(predicted, warnings, monkeypatch, caplog):
    monkeypatch.setenv("SLURM_JOB_END_TIME", str(int(time.time()) + 3600))
    parallel.collective(
        lambda: [len(outcomes_of([batch(0, 2, predicted=predicted)])) for _ in "ab"]
    )()
    assert caplog.text.count("One run will take about") == warnings
