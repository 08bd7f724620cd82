"""SIGUSR1, SIGTERM and SIGINT, turned into `Stopped` at a moment when that loses nothing."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from mpiaco.errors import Stopped

STOP_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT)


class _State(threading.local):
    """Python runs handlers in the main thread, so work in other threads is never stopped."""

    listening = False
    interruptible = False
    name: str | None = None
    """The first signal that arrived, on this rank or on another."""
    raised = False


state = _State()


def note(name: str | None) -> None:
    state.name = state.name or name


def stopped() -> Stopped:
    """The exception for the noted signal. Later signals leave the clean-up in peace."""
    state.raised = True
    return Stopped(f"Stopped by {state.name}.")


def _handle(number: int, frame: FrameType | None) -> None:
    note(signal.Signals(number).name)
    _raise_if_due()


def _raise_if_due() -> None:
    if state.name and state.interruptible and not state.raised:
        raise stopped()


@contextmanager
def stop_signals() -> Iterator[None]:
    """Note the signals instead of dying of them, and restore the old handlers afterwards.

    A collective does this for itself. A program that enters this earlier has its imports covered
    as well: a signal noted there stops its first collective.
    """
    if state.listening:
        yield
        return
    in_main = threading.current_thread() is threading.main_thread()
    theirs = {number: signal.signal(number, _handle) for number in STOP_SIGNALS if in_main}
    state.listening = True
    try:
        yield
    finally:
        for number, handler in theirs.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
        state.listening, state.name, state.raised = False, None, False


@contextmanager
def interruptible() -> Iterator[None]:
    """A block in which a signal raises `Stopped` at once."""
    before = state.interruptible
    try:
        state.interruptible = True
        _raise_if_due()
        yield
    finally:
        state.interruptible = before


@contextmanager
def uninterrupted() -> Iterator[None]:
    """A block that a signal does not cut short. `Stopped` is raised after it."""
    before, state.interruptible = state.interruptible, False
    try:
        yield
    finally:
        state.interruptible = before
    _raise_if_due()
