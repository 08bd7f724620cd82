"""A child process that is watched while it runs, and leaves nothing behind."""

import atexit
import contextlib
import errno
import functools
import math
import os
import re
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

from mpiaco.outside import warden
from mpiaco.runs import Outcome, Tick

_TICK_SECONDS = 0.005
"""Short, because rank 0 hands out runs only when it ticks, and waiting costs it nothing."""
_BRIEF_SECONDS = 0.1
_KEPT_BYTES = 2**16
_SHOWN_CHARACTERS = 2000
_LAUNCHER = re.compile(
    r"(PMIX?|OMPI|ORTE|OPAL|PRTE|HYDRA|HYDI|PALS)_|MPI_LOCAL|SLURM_STEP_NUM_TASKS"
)
"""With these variables, a child that uses MPI would take itself for this rank of our job."""
_USERS_OWN = re.compile(r"OMPI_ALLOW_|OMPI_MCA_(btl|oob_tcp|pml|mtl)|OPAL_PREFIX")
_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2)


class Interrupted(Exception):
    """A tick asked for the run to end."""


class Failed(Exception):
    """The run has no cost. The message says why."""


def attempt(run: Callable[[], Outcome]) -> Outcome:
    """The outcome of a run that may fail or be interrupted."""
    started = time.perf_counter()
    try:
        return run()
    except Failed as failure:
        return Outcome.failed(str(failure), time.perf_counter() - started)
    except Interrupted:
        return Outcome.failed("stopped", time.perf_counter() - started)._replace(finished=False)


class Child:
    """A process in a session of its own, with the end of what it has printed."""

    def __init__(self, words: Sequence[str], folder: str, pass_fds: Sequence[int] = ()) -> None:
        watcher = _warden()
        try:
            self._process = subprocess.Popen(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
                env=_environment(),
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise Failed(f"it could not be started: {error}{_hint(error, words[0])}") from None
        _tell(watcher, self._process.pid)
        self.stdout, self.stderr = bytearray(), bytearray()
        self._selector = selectors.PollSelector()
        pipes: Any = self._process.stdout, self._process.stderr
        for pipe, kept in zip(pipes, (self.stdout, self.stderr), strict=True):
            self._selector.register(pipe, selectors.EVENT_READ, kept)
        self._exit: int | None = None
        with contextlib.suppress(AttributeError, OSError):  # Linux can wake us as it exits.
            self._exit = os.pidfd_open(self._process.pid)
            self._selector.register(self._exit, selectors.EVENT_READ)
        self._closed, self._started = False, time.monotonic()

    def wait(self, timeout: float | None, tick: Tick, answers: Any = None) -> int | None:
        """Its exit status, or None as soon as the pipe `answers` can be read."""
        if not answers:
            return self._wait(timeout, tick, None)
        self._selector.register(answers, selectors.EVENT_READ)
        try:
            return self._wait(timeout, tick, answers)
        finally:
            self._selector.unregister(answers)

    def _wait(self, timeout: float | None, tick: Tick, answers: Any) -> int | None:
        deadline = time.monotonic() + (timeout or math.inf)
        while True:
            if answers in self._read(_TICK_SECONDS):
                return None
            if (status := self._process.poll()) is not None:
                self._read(0)
                return status
            if tick():
                raise Interrupted
            if time.monotonic() > deadline:
                raise self.failure(f"it timed out after {timeout:g} s")

    def crash(self, status: int, tick: Tick) -> Exception:
        """What to raise for a bad exit status."""
        # A scheduler signals every process of a job, so the child may be first to hear of a stop.
        if -status in _STOPS or status - 128 in _STOPS:
            time.sleep(0.3)
        if tick():
            return Interrupted()
        if status < 0:
            return self.failure(f"it was killed by signal {-status} ({signal.strsignal(-status)})")
        return self.failure(f"it exited with status {status}")

    def failure(self, reason: str) -> Failed:
        self._read(0)
        streams = (("stdout", self.stdout), ("stderr", self.stderr))
        return Failed("\n".join([reason, *(f"{n}: {t}" for n, s in streams if (t := _shown(s)))]))

    def close(self) -> None:
        """End it, and whatever it has left running."""
        if self._closed:
            return
        self._closed, pid = True, self._process.pid
        if self._process.poll() is None or self._may_have_left_something():
            warden.end_session(pid)
        self._process.wait()
        _tell(_warden(), -pid)
        for pipe in filter(None, (self._process.stdout, self._process.stderr)):
            pipe.close()
        if self._exit is not None:
            os.close(self._exit)

    def _may_have_left_something(self) -> bool:
        """Whether to search all processes. A brief run gets cheap tests, as that is slow."""
        if time.monotonic() - self._started > _BRIEF_SECONDS:
            return True
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, 0)
            return True
        self._read(0)
        held_open = any(key.data is not None for key in self._selector.get_map().values())
        return held_open or self._process.returncode != 0

    def _read(self, seconds: float) -> list[Any]:
        """Take in what it has printed, and give the files that were ready."""
        ready = [key for key, _ in self._selector.select(seconds)]
        for key in ready:
            if key.data is None:
                continue
            if chunk := os.read(key.fd, 2**20):
                key.data.extend(chunk)
                del key.data[:-_KEPT_BYTES]
            else:
                self._selector.unregister(key.fileobj)
        return [key.fileobj for key in ready]


def _hint(error: Exception, program: str) -> str:
    """The system's message for a script's bad first line speaks only of the script."""
    if getattr(error, "errno", None) in (errno.ENOENT, errno.ENOEXEC) and Path(program).is_file():
        return ". A script needs a #! line that names a program, and no Windows line ends"
    return ""


def _shown(printed: bytearray) -> str:
    """The end of a stream, with nothing in it that a terminal would act on."""
    text = printed.decode(errors="replace").strip()[-_SHOWN_CHARACTERS:].replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def _environment() -> dict[str, str]:
    items = os.environ.items()
    return {
        name: text for name, text in items if not _LAUNCHER.match(name) or _USERS_OWN.match(name)
    }


@functools.cache
def _warden() -> IO[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", warden.__file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=_environment(),
        start_new_session=True,
    )
    assert process.stdin
    atexit.register(process.wait)
    atexit.register(process.stdin.close)
    return process.stdin


def _tell(watcher: IO[bytes], session: int) -> None:
    with contextlib.suppress(OSError, ValueError):
        watcher.write(b"%d\n" % session)
