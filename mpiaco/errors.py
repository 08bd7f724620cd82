"""The two ways in which a command ends early on purpose."""

import traceback


class _Expected(Exception):
    def _render_traceback_(self) -> list[str]:
        """What a notebook shows: the user's own lines and the message, and not a page of ours."""
        frames = traceback.walk_tb(self.__traceback__)
        theirs = [each for each in frames if each[0].f_globals.get("__name__") == "__main__"]
        lines = [frame.line or "" for frame in traceback.StackSummary.extract(theirs)]
        return [*(f"---> {line}" for line in lines), f"{type(self).__name__}: {self}"]


class InputError(_Expected, ValueError):
    """Bad input. The message names the cause and the value; a command exits 2 with it."""


class Stopped(_Expected):
    """A signal ended the work, and all finished runs are saved. A command exits 75."""
