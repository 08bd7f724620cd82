"""Progress with a time estimate, on stderr."""

import os
import sys
import time
from collections.abc import Callable

from mpiaco.words import duration

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_LONGEST_LOG_GAP = 60.0
_BAR_WIDTH = 24
_EARLY = 0.05
"""A first report below this comes after little but set-up, so the pace is measured from there."""


class Progress:
    """Call it with a task's name and the fraction done, from 0 as the task starts to 1.

    A terminal gets one line that redraws itself. A pipe, which may be mpirun's or a log file, gets
    whole lines at growing intervals. A task that ends within a second prints nothing.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        # A launcher hides the terminal behind a pipe. This variable is rich's way to say so.
        self._redraws = sys.stderr.isatty() or os.environ.get("TTY_COMPATIBLE") == "1"
        self._task = ""
        self._started = self._due = self._base = self._latest = 0.0

    def __call__(self, task: str, fraction: float) -> None:
        now = self._clock()
        previous, self._latest = self._latest, fraction
        if task != self._task or fraction <= 0 or (previous <= 0 and fraction < _EARLY):
            self._task, self._started, self._due = task, now, now + _QUIET_SECONDS
            self._base = fraction
        elif fraction >= 1:
            self._draw("")
        elif now >= self._due and fraction > self._base:
            elapsed = now - self._started
            left = elapsed * (1 - fraction) / (fraction - self._base)
            estimate = f"{fraction:.0%}, about {duration(left)} left"
            if self._redraws:
                self._draw(f"  {task} [{'#' * int(fraction * _BAR_WIDTH):{_BAR_WIDTH}}] {estimate}")
                self._due = now + _REDRAW_SECONDS
            else:
                print(f"{task}: {estimate}", file=sys.stderr, flush=True)
                self._due = now + min(2 * elapsed, _LONGEST_LOG_GAP)

    def _draw(self, line: str) -> None:
        if self._redraws:
            print(f"\r\x1b[K{line}\r", end="", file=sys.stderr, flush=True)
