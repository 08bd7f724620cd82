"""The study file that is written while a stage runs."""

import errno
import shutil

import numpy as np
import pytest

from mpiaco.outcomes import RAGGED_COLUMNS, Outcomes
from mpiaco.study.store import Stage, claim_study, draft, hdf, read_study, writer
from tests.study.store.samples import assert_same, table, write_study

RUNS, INDICES = 150, (2, 7, 40)
SWEEP = Stage("sweep", {"runs": RUNS}, {index: {} for index in reversed(INDICES)})
WHOLE = Outcomes.concatenate(table(range(RUNS), index) for index in INDICES)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(draft, "STEP", 8)
    monkeypatch.setattr(hdf, "_GROWING_CHUNK_BYTES", 256)
    monkeypatch.setattr(writer, "_DRAFT_SECONDS", 1e3)  # The tests take the thread's place.
    monkeypatch.setattr(writer, "_SAVE_SECONDS", 1e3)
    return write_study(tmp_path / f"{'long-' * 12}name.h5")


@pytest.fixture
def encoded(monkeypatch):
    """How many of the sweep's runs each piece of work on a study file has had to encode."""
    counts, append, encode = [], hdf.Image.append, hdf.encode

    def appending(image, stage, runs):
        counts.append(len(runs))
        append(image, stage, runs)

    def encoding(change, kind, *labels):
        if kind == hdf.STUDY:
            counts.append(sum(map(len, change.outcomes.get("sweep", ()))))
        return encode(change, kind, *labels)

    monkeypatch.setattr(hdf.Image, "append", appending)
    monkeypatch.setattr(hdf, "encode", encoding)
    return counts


def drafts(path):
    return list(path.parent.rglob(f".{path.name[:50]}.*.tmp"))


def nearly_in_order(rows, seed=0):
    rows = np.asarray(rows)
    return rows[np.argsort(rows + 30 * np.random.default_rng(seed).random(len(rows)))]


def record(path, rows, between=lambda study, turn: None):
    with claim_study(path) as study:
        study.put_stage(SWEEP)
        with study.recording("sweep", RUNS) as receive:
            for turn, part in enumerate(np.array_split(rows, 25)):
                receive(WHOLE.select(part))
                study.save()
                study._advance_draft()
                between(study, turn)
        held = study.outcomes("sweep")
    stored = read_study(path)
    assert_same(stored.outcomes("explore"), table(range(5)))
    assert_same(stored.outcomes("sweep"), held)
    assert list(path.parent.iterdir()) == [path]
    return stored.outcomes("sweep")


def test_each_run_is_encoded_once_and_few_are_left_for_the_end(path, encoded):
    stored = record(path, nearly_in_order(range(len(WHOLE))))
    assert_same(stored, WHOLE)
    assert sum(encoded) == len(WHOLE) and max(encoded) < 60
    for name in RAGGED_COLUMNS:  # Some began narrower.
        assert getattr(stored, name).values.dtype == getattr(WHOLE, name).values.dtype


@pytest.mark.parametrize("seed", range(4))
def test_any_order_and_any_stop_give_the_unbroken_study(path, seed):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(WHOLE)) if seed % 2 else nearly_in_order(range(len(WHOLE)), seed)
    first, rest = np.split(rows, [rng.integers(50, 350)])
    assert_same(record(path, first), WHOLE.select(np.sort(first)))
    assert_same(record(path, nearly_in_order(rest)), WHOLE)


def test_merges_and_readers_in_mid_stage_see_every_run(path, monkeypatch):
    monkeypatch.setattr(writer, "_FEW_SHARDS", 1)

    def look(study, turn):
        seen = read_study(path).outcomes("sweep")
        assert len(seen) == 18 * (turn + 1)
        if turn == 10:
            assert_same(study.outcomes("sweep"), seen)

    assert_same(record(path, nearly_in_order(range(len(WHOLE))), look), WHOLE)


@pytest.mark.parametrize("last_turn", [10, 24])
def test_a_deleted_draft_loses_nothing(path, last_turn):
    def delete(study, turn):
        if turn == last_turn:
            (temporary,) = drafts(path)
            temporary.unlink()

    assert_same(record(path, range(len(WHOLE)), delete), WHOLE)


@pytest.mark.parametrize("last", [False, True])
def test_a_draft_that_fails_between_two_columns_is_never_published(path, monkeypatch, last):
    columns = hdf._columns

    def failing(runs):
        monkeypatch.setattr(hdf, "_columns", columns)
        yield from list(columns(runs))[:9]
        raise MemoryError

    append = hdf.Image.append

    def appending(image, stage, runs):
        if runs.index[-1] == (40 if last else 7) and runs.run[-1] > 100 and not failed:
            failed.append(True)
            monkeypatch.setattr(hdf, "_columns", failing)
        append(image, stage, runs)

    failed = []
    monkeypatch.setattr(hdf.Image, "append", appending)
    rows = np.arange(len(WHOLE))
    if last:  # A run that comes last holds back the final hundred, until the stage has ended.
        rows = np.append(np.delete(rows, 350), 350)
        monkeypatch.setattr(draft, "STEP", 101)
    assert_same(record(path, rows), WHOLE)
    assert failed


def test_a_mode_that_is_set_in_mid_stage_stays(path):
    record(path, range(len(WHOLE)), lambda _, turn: turn == 9 and path.chmod(0o600))
    assert path.stat().st_mode & 0o777 == 0o600


def test_the_draft_gives_up_its_room_to_a_shard(path, monkeypatch):
    write, refused = type(path).write_bytes, []

    def cramped(file, data):
        if set(drafts(path)) - {file}:
            refused.append(file)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(file, data)

    monkeypatch.setattr(type(path), "write_bytes", cramped)
    assert_same(record(path, range(len(WHOLE))), WHOLE)
    assert len(refused) == 1


def test_the_next_job_clears_away_a_killed_jobs_draft(path, tmp_path_factory):
    left = tmp_path_factory.mktemp("killed") / "copy"
    record(
        path, range(len(WHOLE)), lambda _, turn: turn == 9 and shutil.copytree(path.parent, left)
    )
    assert drafts(left / path.name)
    assert_same(record(left / path.name, range(180, len(WHOLE))), WHOLE)
