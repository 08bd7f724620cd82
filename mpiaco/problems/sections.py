"""The syntax that all TSPLIB files share: `KEYWORD : value` lines, and sections of numbers."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.files import read_text
from mpiaco.tables import Column, quoted

_KEYWORDS = ("TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT")
_REMARKS = ("NAME", "COMMENT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE")
_KEYWORD_LINE = re.compile(r'[\s"]*([A-Za-z]\w*)[\s";,]*([:=]?)[\s";,]*(.*)')
_WORD = re.compile(r'[^\s;"]+')


@dataclass
class Section:
    """The lines of one section, with their numbers in the file."""

    path: str | Path
    name: str
    texts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def numbers(self) -> NDArray[np.float64]:
        """All its numbers in order, however they are spread over lines."""
        with contextlib.suppress(ValueError):
            words = itertools.chain.from_iterable(map(str.split, self.texts))
            return np.fromiter(map(float, words), np.float64)
        cells: list[str] = []
        lines: list[int] = []
        for line, row in self.rows():
            cells += row
            lines += [line] * len(row)
        marks = ".," if any(";" in text for text in self.texts) else "."
        return Column(self.path, f"{self.name} value", cells, lines, marks).numbers(finite=False)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each line's values. Commas separate them only where nothing else does."""
        spaced = any(len(_WORD.findall(text.replace('"', ""))) > 1 for text in self.texts)
        for line, text in zip(self.lines, self.texts, strict=True):
            words = _WORD.findall(text if spaced else text.replace(",", " "))
            if row := [cell for word in words if (cell := word.strip(","))]:
                yield line, row


@dataclass
class Document:
    """A file's keywords, each with the first word of its value in capitals, and its sections."""

    keywords: dict[str, str]
    sections: dict[str, Section]
    preamble: Section
    """The lines above the first section that are not keywords, such as a title."""


def read_document(path: str | Path, content: str | None = None) -> Document:
    section = Section(path, "the")
    document = Document({}, {}, section)
    content = read_text(path) if content is None else content
    for line, text in enumerate(content.split("\n"), 1):
        if match := _KEYWORD_LINE.match(text):
            key, colon, value = match[1].upper(), match[2], match[3]
            if key == "EOF":
                break
            if key.endswith("_SECTION"):
                if key in document.sections:
                    raise InputError(f"{path}, line {line}: a second {key}")
                section = document.sections[key] = Section(path, key)
                text = value
            elif key in _KEYWORDS:
                word = re.split(r'[\s";]|,(?!\d)', value.upper(), maxsplit=1)[0]
                if document.keywords.setdefault(key, word) != word:
                    raise InputError(
                        f"{path}, line {line}: {key} is {quoted(word)} here, "
                        f"but {quoted(document.keywords[key])} above"
                    )
                continue
            elif colon or key in _REMARKS:
                continue
        if text and not text.startswith("#"):
            section.texts.append(text)
            section.lines.append(line)
    return document


@contextlib.contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Make sure that an error in the block says which file it is about."""
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{path}, line ", f"{path} ")):
            raise
        raise InputError(f"{path}: {error}") from None
