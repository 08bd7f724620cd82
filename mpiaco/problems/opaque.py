"""An instance that only an outside solver can read."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mpiaco.errors import InputError


@dataclass(frozen=True)
class Opaque:
    name: str
    fingerprint: str
    """SHA-256 of the file's bytes, or of the text if that names no file."""
    text: str
    """What the solver is given: an absolute path, or else any words that it understands."""
    optimum: float | None = None
    size: int = 0
    """Unknown."""

    @classmethod
    def of(cls, source: str | Path, optimum: float | None = None) -> Self:
        text = os.fspath(source)
        if not os.path.isfile(text):  # noqa: PTH113, since Path raises on a name that is too long
            return cls(text, hashlib.sha256(os.fsencode(text)).hexdigest(), text, optimum)
        try:
            with Path(text).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"cannot read {text}: {error.strerror}") from None
        return cls(name_of(text), digest, str(Path(text).absolute()), optimum)


def name_of(path: str | Path) -> str:
    """A file's name without its extension."""
    return re.sub(r"(?i)(?<=.)(\.[a-z]+)?(\.gz)?$", "", Path(path).name)
