"""Printing. Results go to stdout, notes to stderr, and users' text is never read as markup."""

import contextlib
import json
import logging
import re
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

from mpiaco.parallel.launch import is_leader
from mpiaco.words import counted as counted
from mpiaco.words import duration as duration
from mpiaco.words import number as number

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_UNLIMITED_WIDTH = 10_000


class Result(Protocol):
    def as_json(self) -> Mapping[str, Any]: ...


Shown = TypeVar("Shown", bound=Result)


def show(result: Shown, as_json: bool, describe: Callable[[Shown], None]) -> None:
    """Print a command's result once: as one JSON object, or for people through `describe`."""
    if not is_leader():
        return
    if as_json:
        print(json.dumps(result.as_json(), allow_nan=False), flush=True)
    else:
        describe(result)


def say(text: str = "") -> None:
    """Print a line of a result."""
    print(_printable(text), flush=True)


def paragraph(text: str) -> None:
    say("\n" + textwrap.fill(text, 100, break_on_hyphens=False))


def note(text: str) -> None:
    """Print a line that is no part of the result."""
    print(_printable(text), file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Print a table. No cell is ever cut short, however narrow the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        grid.add_column(_printable(name), justify="right")
    for row in rows:
        grid.add_row(*(_printable(number(cell)) for cell in row))
    if title:
        say(title)
    Console(markup=False, emoji=False, highlight=False, width=_UNLIMITED_WIDTH).print(grid)


@contextlib.contextmanager
def showing_notes() -> Iterator[None]:
    """Print what the library logs."""
    logger = logging.getLogger("mpiaco")
    handler, level = _Notes(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if is_leader():
            note(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def _printable(text: str) -> str:
    """The text, with the characters that would command a terminal spelled out.

    So are the bytes of a file's name that are not UTF-8, which could not be printed at all.
    """
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
