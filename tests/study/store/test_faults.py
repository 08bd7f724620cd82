import os
import random
import shutil
import subprocess
import sys
import time

import h5py
import pytest

from mpiaco.errors import InputError
from mpiaco.study.store import Stage, claim_study, count_runs, hdf, holder_of, read_study, writer
from mpiaco.study.store import claim as claims
from tests.study.store.samples import STAGE, assert_same, table, write_study

# Saves one run at a time, merges after every third, and prints what it has saved.
ENDLESS_WRITER = """
import sys
from mpiaco.study.store import claim_study, writer
from tests.study.store.samples import table
writer._FEW_SHARDS = 3
with claim_study(sys.argv[1]) as study, study.recording("explore") as receive:
    for run in range(len(study.outcomes("explore")), 10**6):
        receive(table([run]))
        study.save()
        print(run + 1, flush=True)
"""

# A limit on file size fails a write part of the way through, as a full disk does.
CRAMPED_WRITER = """
import resource, sys
from mpiaco.study.store import claim_study
from tests.study.store.samples import table
with claim_study(sys.argv[1]) as study, study.recording("explore") as receive:
    receive(table([5]))
    study.save()
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    receive(table([6]))
"""


@pytest.fixture
def path(tmp_path):
    return write_study(tmp_path / "study.h5")


@pytest.fixture
def folder(path):
    return claims.shard_folder(path)


def leave_shards(path, runs):
    with pytest.raises(KeyError), claim_study(path) as study:
        for run in runs:
            with study.recording("explore") as receive:
                receive(table([run]))
        raise KeyError


def test_kills_and_merges_never_show_a_reader_a_gap_or_a_repeat(path):
    moments = random.Random(1)
    for _ in range(8):
        command = [sys.executable, "-c", ENDLESS_WRITER, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
            try:
                saved = int(job.stdout.readline())
                assert holder_of(path)
                until = time.monotonic() + moments.uniform(0, 0.3)
                while time.monotonic() < until:
                    seen = read_study(path).outcomes("explore")
                    assert len(seen) >= saved
                    assert_same(seen, table(range(saved := len(seen))))
            finally:
                job.kill()
            saved = max([saved, *map(int, job.stdout.read().split())])
        assert not holder_of(path)
        count = count_runs(path)["explore"]
        assert count >= saved
        assert_same(read_study(path).outcomes("explore"), table(range(count)))
    with claim_study(path):
        pass
    assert list(path.parent.iterdir()) == [path]


def test_shards_that_outlive_their_merge_do_not_count(path, folder, tmp_path):
    leave_shards(path, [5, 6])
    shutil.copytree(folder, tmp_path / "kept")
    with claim_study(path):
        pass
    (tmp_path / "kept").rename(folder)
    assert count_runs(path) == {"explore": 7}


def test_a_folder_that_goes_as_it_is_listed_is_no_damage(path, folder, monkeypatch):
    def after_the_job(listing):
        return lambda name: (folder.rmdir(), listing(name))[1]

    folder.mkdir()
    with monkeypatch.context() as patch:
        for name in ("listdir", "scandir"):
            patch.setattr(os, name, after_the_job(getattr(os, name)))
        assert count_runs(path) == {"explore": 5}
    assert not folder.exists()


def test_a_new_study_does_not_inherit_the_shards_of_a_deleted_one(path):
    leave_shards(path, [5, 6])
    path.unlink()
    assert count_runs(write_study(path, [1])) == {"explore": 1}


def test_a_full_disk_is_named_and_loses_only_the_unsaved(path):
    job = subprocess.run([sys.executable, "-c", CRAMPED_WRITER, path], capture_output=True)
    assert f"InputError: Cannot save {path}: File too large" in job.stderr.decode()
    assert_same(read_study(path).outcomes("explore"), table(range(6)))
    assert not list(path.parent.rglob("*.tmp"))


def test_runs_are_saved_while_the_caller_is_busy(path, monkeypatch):
    monkeypatch.setattr(writer, "_SAVE_SECONDS", 0.01)
    with claim_study(path) as study, study.recording("explore") as receive:
        receive(table([5]))
        deadline = time.monotonic() + 30
        while count_runs(path) != {"explore": 6}:
            assert time.monotonic() < deadline
            time.sleep(0.01)


def test_many_small_recordings_write_the_large_study_once(tmp_path, monkeypatch):
    path = write_study(tmp_path / "study.h5", range(2000))
    written, encode = [], hdf.encode

    def counting(change, *labels):
        written.append(sum(map(len, change.outcomes.get("explore", ()))))
        return encode(change, *labels)

    monkeypatch.setattr(hdf, "encode", counting)
    with claim_study(path) as study:
        for run in range(2000, 2010):
            study.put_stage(STAGE)
            with study.recording("explore") as receive:
                receive(table([run]))
    assert written == [1] * 10 + [2010]


def test_a_second_job_is_refused_under_any_name(path, tmp_path, monkeypatch):
    monkeypatch.setattr(claims, "_PATIENCE", 0.0)
    (link := tmp_path / "link.h5").symlink_to(path)
    with claim_study(path):
        for name in (path, link):
            with pytest.raises(InputError, match=r"another job \(process \d+"), claim_study(name):
                pass
        assert holder_of(path)


def test_a_requeued_job_takes_over_a_claim_that_its_lost_node_still_holds(path, monkeypatch):
    monkeypatch.setattr(claims, "_PATIENCE", 0.0)
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with pytest.raises(InputError, match="Another program"), claim_study(path) as lost:
        monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
        monkeypatch.setenv("SLURM_JOB_ID", "8")
        with pytest.raises(InputError, match="SLURM job 7"):
            write_study(path, [5])
        monkeypatch.setenv("SLURM_JOB_ID", "7")
        write_study(path, [5])
        with lost.recording("explore") as receive:  # The node comes back.
            receive(table([9]))
    assert_same(read_study(path).outcomes("explore"), table(range(6)))


def test_jobs_are_not_mixed_even_if_the_claim_is_lost(path, folder):
    with pytest.raises(InputError, match="Another program"), claim_study(path) as first:
        shutil.rmtree(folder)
        write_study(path, [5])
        with first.recording("explore") as receive:
            receive(table([9]))
    assert_same(read_study(path).outcomes("explore"), table(range(6)))


def test_files_deleted_under_a_job_are_written_again(path, folder):
    with claim_study(path) as study:
        study.put_stage(Stage("first", {}, {}))
        study.save()
        shutil.rmtree(folder)
        study.put_stage(Stage("second", {}, {}))
        study.save()
        assert list(read_study(path).stages)[-2:] == ["first", "second"]


def newer(path):
    with h5py.File(path, "r+") as file:
        file.attrs["version"] = hdf.VERSION + 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_text("index,cost\n"), "not an HDF5 file"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: h5py.File(path, "w").close(), "not an mpiaco study"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "is damaged"),
        (newer, "version 2, from a newer mpiaco"),
    ],
)
def test_a_bad_file_is_named_and_left_alone(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    for read in (read_study, count_runs, write_study):
        with pytest.raises(InputError, match=message):
            read(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_folder_or_nothing_is_no_study(tmp_path):
    with pytest.raises(InputError, match="not a regular file"):
        write_study(tmp_path)
    with pytest.raises(InputError, match="no study at"):
        read_study(tmp_path / "absent.h5")


def test_a_flipped_bit_is_noticed_or_harmless(path):
    whole, places, noticed = path.read_bytes(), random.Random(2), 0
    clean = read_study(path)
    for place in places.sample(range(len(whole)), 200):
        spoilt = bytearray(whole)
        spoilt[place] ^= 1 << places.randrange(8)
        path.write_bytes(spoilt)
        try:
            study = read_study(path)
        except InputError:
            noticed += 1
            continue
        assert (study.stages, study.software) == (clean.stages, clean.software)
        assert study.instances[0].fingerprint == clean.instances[0].fingerprint
        assert_same(study.outcomes("explore"), table(range(5)))
    assert noticed > 100


@pytest.mark.parametrize("spoil", [lambda shard: shard.write_bytes(b"?"), lambda s: s.unlink()])
def test_a_bad_shard_is_named_with_the_way_out(path, folder, spoil):
    leave_shards(path, [5, 6])
    spoil(shard := min(folder.iterdir()))
    with pytest.raises(InputError, match=f"{shard.name}.*Delete the folder"):
        read_study(path)
    shutil.rmtree(folder)
    assert count_runs(path) == {"explore": 5}
