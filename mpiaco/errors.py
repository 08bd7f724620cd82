"""The two ways in which a command ends early on purpose."""


class InputError(ValueError):
    """Bad input. The message names the cause and the value; a command exits 2 with it."""


class Stopped(Exception):
    """A signal ended the work, and all finished runs are saved. A command exits 75."""
