"""Read users' text files, and write files so that a crash never leaves half of one."""

import contextlib
import gzip
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path

from mpiaco.errors import InputError

MAX_FILE_BYTES = 2**30
_CHUNK_BYTES = 2**24


def read_text(path: str | Path) -> str:
    """A file's text, with "\\n" line ends. A byte that is not Unicode becomes U+FFFD."""
    data = _read_bytes(Path(path))
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text file; from a spreadsheet, save it as CSV")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_bytes(path: Path) -> bytearray:
    too_large = InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    data = bytearray()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                data += chunk
                if len(data) > MAX_FILE_BYTES:
                    raise too_large
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {_reason(error)}") from None
    return data


@contextlib.contextmanager
def replace_atomically(path: str | Path, folder: Path | None = None) -> Iterator[Path]:
    """Give an empty temporary file that takes the place of `path` if the block succeeds.

    Missing folders are made, a symbolic link is followed, and the old file's mode is kept. The
    temporary file lies beside `path`, or in a `folder` of the same file system.
    """
    target = Path(os.path.realpath(path))
    temporary = (folder or target.parent) / f".{target.name[:50]}.{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        temporary.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write {path}: {_reason(error)}") from None
    try:
        _copy_mode(target, temporary)
        yield temporary
        _copy_mode(target, temporary)  # The block may have lasted for hours.
        _sync(temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
    # Some network file systems cannot sync a folder; the file itself is whole either way.
    with contextlib.suppress(OSError):
        _sync(target.parent)


def _copy_mode(old: Path, new: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(old, new)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
