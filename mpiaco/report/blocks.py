"""What a report is made of. Every string is plain text, and is escaped where it is written."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mpiaco.report.style import Drawing


@dataclass(frozen=True)
class Headline:
    """The one sentence that answers the study's question."""

    text: str


@dataclass(frozen=True)
class Note:
    """What a reader must know before quoting a figure."""

    text: str


@dataclass(frozen=True)
class Cards:
    """A row of large figures, each as (label, value, small print)."""

    cards: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Facts:
    """A list of labelled lines."""

    facts: Mapping[str, str]


@dataclass(frozen=True)
class Plot:
    name: str
    """The file's name without a suffix: the same for every study, and never a user's text."""
    caption: str
    drawing: "Drawing"


@dataclass(frozen=True)
class Table:
    """Cells are numbers, text or None. The page rounds them, and the CSV file does not.

    A tuple of an estimate and its interval's ends is one cell on the page, and three in the file.
    """

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    marked: Collection[int] = ()
    """The positions of the rows to stress."""
    shown: int = 25
    """The page opens with this many rows. A click shows more, and the CSV file has all."""
    exact: Collection[str] = ()
    """The columns that hold costs, which the page gives to 7 figures and not 4."""


Block = str | Headline | Note | Cards | Facts | Plot | Table
"""A bare string is a paragraph."""


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
