"""Repeating, extending, narrowing and contradicting a stored study."""

import dataclasses
import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest

import mpiaco
from mpiaco import InputError, Stopped, parallel
from mpiaco.colony.algorithms import ALGORITHMS
from mpiaco.study.eee import eee
from mpiaco.study.store import Writer, read_study

pytestmark = pytest.mark.usefixtures("in_tmp_path")

STUDY = Path("results/berlin52.h5")
FIRST = {"sampler": "random", "samples": 6, "ants": 10, "iterations": 3, "target": 11000}
WHOLE = {**FIRST, "explore_runs": 2, "top": 3, "runs": 4, "confirm_runs": 5, "bootstrap": 0}


@pytest.fixture
def made(monkeypatch):
    """The number of runs that each call has made."""
    counts, execute = [], parallel.execute

    def counting(solvers, batches, *args, **kwargs):
        counts.append(sum(len(batch.runs) for batch in batches))
        return execute(solvers, batches, *args, **kwargs)

    monkeypatch.setattr(parallel, "execute", counting)
    return counts


def answer(**arguments):
    """A whole study's result, but for its one measured time."""
    result = eee(**arguments).as_json()
    del result["needed"]["seconds"]
    return result


def contents(path=STUDY):
    study = read_study(Path(path))
    return {
        name: (stage, study.outcomes(name).seed.tolist(), study.outcomes(name).cost.tolist())
        for name, stage in study.stages.items()
        if not name.startswith("spare_")
    }


def test_the_same_command_again_runs_nothing_and_writes_nothing(made):
    first = answer(**WHOLE)
    stored = STUDY.stat().st_mtime_ns
    assert answer(**WHOLE, overwrite=True) == first
    assert made == [12, 12, 5] and STUDY.stat().st_mtime_ns == stored


@pytest.mark.parametrize(
    "change",
    [
        {"samples": 30},
        {"samples": 2},
        {"explore_runs": 9},
        {"explore_runs": 1},
        {"rank_by": "min"},
        {"top": 6},
        {"top": 1},
        {"runs": 20},
        {"runs": 1},
        {"confirm_runs": 9},
        {"confirm_runs": 2},
    ],
    ids=str,
)
def test_more_or_less_ends_as_one_unbroken_command_and_loses_nothing(change, made):
    first, before = answer(**WHOLE), contents()
    changed = answer(**WHOLE | change)
    assert changed == answer(study="unbroken.h5", **WHOLE | change)
    assert contents() == contents("unbroken.h5")
    made.clear()
    assert (answer(**WHOLE), contents(), made) == (first, before, [])


def test_an_extension_makes_only_the_new_runs(made):
    mpiaco.explore(**FIRST, runs=2)
    mpiaco.explore(**FIRST | {"samples": 7}, runs=3)
    assert made == [12, 9]


def test_a_changed_exploration_leaves_no_stale_winner():
    eee(**WHOLE)
    mpiaco.explore(**FIRST, runs=5)
    evaluation = mpiaco.evaluate(bootstrap=0)
    assert (evaluation.stage, evaluation.confirmation) == ("explore", None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seed": 2}, "seed was 1, now 2"),
        ({"target": 9000}, "target was 11000.0, now 9000.0"),
        ({"preset": "paper"}, "preset was not set, now paper"),
        ({"iterations": 4}, "iterations was 3, now 4"),
        ({"evaluations": 20}, "evaluations was not set, now 20"),
        ({"q": 5}, "q was 1000.0, now 5.0"),
        ({"sampler": "lhs"}, "sampler was random, now lhs"),
        ({"instance": "a280"}, "the instance was berlin52, now a280"),
    ],
    ids=str,
)
def test_changed_settings_are_refused_by_name_unless_overwriting(change, words):
    eee(**WHOLE)
    stored = STUDY.read_bytes()
    with pytest.raises(InputError, match=words):
        mpiaco.explore(study=STUDY, **FIRST | change, runs=2)
    assert STUDY.read_bytes() == stored
    mpiaco.explore(study=STUDY, **FIRST | change, runs=2, overwrite=True)
    mpiaco.explore(study="fresh.h5", **FIRST | change, runs=2)
    assert list(read_study(STUDY).stages) == ["explore"] and contents() == contents("fresh.h5")


def test_runs_that_were_set_aside_never_mix_with_other_settings():
    eee(**WHOLE)
    mpiaco.explore(**FIRST, runs=3)
    with pytest.raises(InputError, match="iterations was 3, now 8"):
        mpiaco.exploit(iterations=8, top=6)


def test_an_edited_instance_of_the_same_name_is_another_instance():
    points = mpiaco.load_instance("berlin52").coordinates + np.eye(52, 2) * 100
    mpiaco.explore(**FIRST, runs=1)
    with pytest.raises(InputError, match="berlin52 with other data"):
        mpiaco.exploit(mpiaco.Instance.from_coordinates(points, name="berlin52"))


def test_a_changed_default_is_a_changed_setting(monkeypatch):
    mpiaco.explore(**FIRST, runs=1)
    usual = ALGORITHMS["as"]
    changed = dataclasses.replace(usual, defaults={**usual.defaults, "candidates": 10})
    monkeypatch.setitem(ALGORITHMS, "as", changed)
    with pytest.raises(InputError, match="candidates was 0, now 10"):
        mpiaco.explore(**FIRST, runs=2)
    assert len(mpiaco.explore(**FIRST, runs=2, candidates=0).tuples[0].costs) == 2


@pytest.mark.parametrize("bad", [{"rho": 2}, {"ranks_per_colony": 0}, {"output": "results"}])
def test_bad_input_discards_nothing_even_when_overwriting(bad):
    mpiaco.explore(**FIRST, runs=1)
    stored = STUDY.read_bytes()
    with pytest.raises(InputError):
        mpiaco.explore("a280", study=STUDY, overwrite=True, sampler="random", **bad)
    assert STUDY.read_bytes() == stored


def test_exploit_refuses_an_unfinished_exploration(monkeypatch):
    def stop(*args, **kwargs):
        raise Stopped

    mpiaco.explore(**FIRST, runs=1)
    monkeypatch.setattr(parallel, "execute", stop)
    with pytest.raises(Stopped):
        mpiaco.explore(**FIRST, runs=2)
    with pytest.raises(InputError, match="lacks 6 runs"):
        mpiaco.exploit()


def test_a_stop_after_any_step_of_a_revision_loses_no_run(monkeypatch, made):
    eee(**WHOLE)
    before = contents()
    shutil.copy(STUDY, "before.h5")

    def stopping(method, steps, last):
        def step(*args):
            method(*args)
            if next(steps) == last:
                raise Stopped

        return step

    for last in itertools.count():
        shutil.copy("before.h5", STUDY)
        steps = itertools.count()
        with monkeypatch.context() as patch:
            for name in ("put_stage", "drop_stage"):
                patch.setattr(Writer, name, stopping(getattr(Writer, name), steps, last))
            try:
                mpiaco.explore(**FIRST, runs=1)
                break
            except Stopped:
                made.clear()
        eee(**WHOLE)
        assert (contents(), made) == (before, [])
    assert last >= 6
