import gzip
import os

import pytest

from mpiaco import files
from mpiaco.errors import InputError
from mpiaco.files import read_text, replace_atomically


def test_the_old_file_stands_until_the_new_one_is_whole(tmp_path):
    path = tmp_path / "study.h5"
    path.write_text("old")
    path.chmod(0o600)
    with replace_atomically(path) as temporary:
        temporary.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "study.h5"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replace_atomically(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_folders_are_made_and_links_followed(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(tmp_path / "a" / "b" / "file")
    with replace_atomically(link) as temporary:
        temporary.write_text("new")
    assert link.is_symlink()
    assert (tmp_path / "a" / "b" / "file").read_text() == "new"


@pytest.mark.parametrize("name", [".", "pipe", "file/below"])
def test_only_a_regular_file_is_replaced(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write"), replace_atomically(tmp_path / name):
        pass


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, newline):
    (tmp_path / "f").write_text("Zürich\nb\n", encoding=encoding, newline=newline)
    assert read_text(tmp_path / "f") == "Zürich\nb\n"


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("book.xlsx", b"PK\x03\x04\x14\x00\x00\x00", "not a text file"),
        ("cut.gz", gzip.compress(b"abc" * 20)[:15], "cannot read"),
        ("long.txt", b"a" * 101, "limit of 100 bytes"),
        ("long.gz", gzip.compress(b"a" * 101), "limit of 100 bytes"),
    ],
    ids=["binary", "cut", "large", "large when unpacked"],
)
def test_unreadable_files_are_refused(tmp_path, monkeypatch, name, data, cause):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 100)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path / name)
