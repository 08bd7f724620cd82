"""Settings that come from environment variables. None of them changes a result."""

import contextlib
import math
import os

from mpiaco.errors import InputError


def seconds_from(variable: str, default: float) -> float:
    if not (text := os.environ.get(variable)):
        return default
    with contextlib.suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise InputError(f"{variable} must be a number of seconds above 0, not {text!r}.")
