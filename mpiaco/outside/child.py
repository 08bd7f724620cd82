"""A child process that is watched while it runs, and leaves nothing behind."""

import atexit
import contextlib
import errno
import functools
import math
import os
import re
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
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
    rb"(PMIX?|OMPI|ORTE|OPAL|PRTE|HYDRA|HYDI|PALS)_|MPI_LOCAL|SLURM_STEP_NUM_TASKS"
)
"""With these variables, a child that uses MPI would take itself for this rank of our job."""
_USERS_OWN = re.compile(rb"OMPI_ALLOW_|OMPI_MCA_(btl|oob_tcp|pml|mtl)|OPAL_PREFIX")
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


class Place:
    """Where children start. Each rank reads its own environment, when it starts the first."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def __reduce__(self) -> tuple[Any, ...]:
        return Place, (self.folder,)

    @functools.cached_property
    def environment(self) -> dict[bytes, bytes] | None:
        """None if they can inherit it, which is quicker. MPI adds to it unseen by `os.environ`."""
        own = _environment()
        return own if len(own) < len(os.environb) or "mpi4py.MPI" in sys.modules else None


class Child:
    """A process in a session of its own, with the end of what it has printed."""

    def __init__(self, words: Sequence[str], place: Place, pass_fds: Sequence[int] = ()) -> None:
        watcher = _warden()
        self.stdout, self.stderr = bytearray(), bytearray()
        self._pipes: dict[int, bytearray] = {}
        """Those that it, or something that it started, may still write to."""
        theirs = []
        try:
            for kept in (self.stdout, self.stderr):
                ours, end = os.pipe()
                self._pipes[ours] = kept
                theirs.append(end)
            _tell(watcher, os.fstat(theirs[0]).st_ino, b"?")
            self._process = subprocess.Popen(
                words,
                stdin=_nothing(),
                stdout=theirs[0],
                stderr=theirs[1],
                cwd=place.folder,
                env=place.environment,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            _close(self._pipes)
            raise Failed(f"it could not be started: {error}{_hint(error, words[0])}") from None
        finally:
            _close(theirs)
        _tell(watcher, self._process.pid)
        self._files = [*self._pipes]
        with contextlib.suppress(AttributeError, OSError):  # Linux can wake us as it exits.
            self._files.append(os.pidfd_open(self._process.pid))
        self._watched = select.poll()
        for file in self._files:
            self._watched.register(file, select.POLLIN)
        self._closed, self._started = False, time.monotonic()

    def wait(self, timeout: float | None, tick: Tick, answers: int | None = None) -> int | None:
        """Its exit status, or None as soon as the pipe `answers` can be read."""
        if answers is None:
            return self._wait(timeout, tick, None)
        self._watched.register(answers, select.POLLIN)
        try:
            return self._wait(timeout, tick, answers)
        finally:
            self._watched.unregister(answers)

    def _wait(self, timeout: float | None, tick: Tick, answers: int | None) -> int | None:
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
        _close(self._files)

    def _may_have_left_something(self) -> bool:
        """Whether to search all processes. A brief run gets cheap tests, as that is slow."""
        if time.monotonic() - self._started > _BRIEF_SECONDS:
            return True
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, 0)
            return True
        self._read(0)
        return bool(self._pipes) or self._process.returncode != 0

    def _read(self, seconds: float) -> list[int]:
        """Take in what it has printed, and give the files that were ready."""
        if not (seconds or self._pipes):
            return []
        ready = [file for file, _ in self._watched.poll(1000 * seconds)]
        for pipe in ready:
            if (kept := self._pipes.get(pipe)) is None:
                continue
            if chunk := os.read(pipe, 2**20):
                kept += chunk
                del kept[:-_KEPT_BYTES]
            else:
                self._watched.unregister(pipe)
                del self._pipes[pipe]
        return ready


def _close(files: Iterable[int]) -> None:
    for file in files:
        os.close(file)


@functools.cache
def _nothing() -> int:
    return os.open(os.devnull, os.O_RDWR)


def _hint(error: Exception, program: str) -> str:
    """The system's message for a script's bad first line speaks only of the script."""
    if getattr(error, "errno", None) in (errno.ENOENT, errno.ENOEXEC) and Path(program).is_file():
        return ". A script needs a #! line that names a program, and no Windows line ends"
    return ""


def _shown(printed: bytearray) -> str:
    """The end of a stream, with nothing in it that a terminal would act on."""
    text = printed.decode(errors="replace").strip()[-_SHOWN_CHARACTERS:].replace("\r\n", "\n")
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def _environment() -> dict[bytes, bytes]:
    items = os.environb.items()
    return {
        name: text for name, text in items if not _LAUNCHER.match(name) or _USERS_OWN.match(name)
    }


@functools.cache
def _warden() -> IO[bytes]:
    process = subprocess.Popen(
        [sys.executable, "-P", "-S", warden.__file__],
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


def _tell(watcher: IO[bytes], number: int, mark: bytes = b"") -> None:
    with contextlib.suppress(OSError, ValueError):
        watcher.write(b"%s%d\n" % (mark, number))
