"""End all that a solver started, even after its rank is killed outright.

Each rank runs this file as a script, and writes to it the session of each child that it starts,
and its negative once that has ended. When the pipe closes, the rank is gone. As it may die
before it can name a new child, it first writes `?` and the inode of that child's stdout.
"""

import contextlib
import os
import select
import signal
import time

_GRACE_SECONDS = 0.5
_NAP_MILLISECONDS = 100
"""A pipe holds the lines of thousands of runs, far more than can be made in this time."""


def end_session(session: int) -> None:
    """End the processes of a session and their descendants. SIGTERM lets them tidy up first."""
    import psutil

    def living() -> set[psutil.Process]:
        found = set()
        for pid in psutil.pids():
            with contextlib.suppress(OSError, psutil.Error):
                if pid and os.getsid(pid) == session:
                    member = psutil.Process(pid)
                    known.update([member, *member.children(recursive=True)])
        for process in known:
            with contextlib.suppress(psutil.Error):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    found.add(process)
        return found

    known: set[psutil.Process] = set()
    for number in (signal.SIGTERM, signal.SIGKILL):
        told: set[psutil.Process] = set()
        deadline = time.monotonic() + _GRACE_SECONDS
        while (left := living()) and time.monotonic() < deadline:
            for process in left - told:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
            told |= left
            time.sleep(0.005)
        if not left:
            return


def _sessions_writing_to(pipe: int) -> set[int]:
    """Those whose leader has the pipe as its stdout, where Linux's /proc can tell."""
    found = set()
    with contextlib.suppress(OSError):
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):  # noqa: PTH208
            with contextlib.suppress(OSError):
                stdout = os.readlink(f"/proc/{pid}/fd/1")  # noqa: PTH115, pathlib is slow to import
                if stdout == f"pipe:[{pipe}]" and os.getsid(pid) == pid:
                    found.add(pid)
    return found


def _watch() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(number, signal.SIG_IGN)
    sessions: set[int] = set()
    hangup, rest, last = select.poll(), b"", b""
    hangup.register(0, 0)
    while chunk := os.read(0, 2**16):
        *lines, rest = (rest + chunk).split(b"\n")
        for last in lines:
            if not last.startswith(b"?"):
                sessions ^= {abs(int(last))}
        hangup.poll(_NAP_MILLISECONDS)  # Waking for each line would slow brief runs.
    if last.startswith(b"?"):
        sessions |= _sessions_writing_to(int(last[1:]))
    if sessions:
        import site

        site.main()  # Put off by -S for a quick start. It makes psutil importable.
    for session in sessions:
        end_session(session)


if __name__ == "__main__":
    _watch()
