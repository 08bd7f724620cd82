"""Tune ant colonies across MPI ranks, and say how reliably they find the optimum.

Each name is imported when it is first used, so that `import mpiaco` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from mpiaco.errors import InputError, Stopped

if TYPE_CHECKING:
    from mpiaco.problems import Instance, load_instance
    from mpiaco.study.compare import compare
    from mpiaco.study.eee import eee
    from mpiaco.study.evaluate import evaluate
    from mpiaco.study.exploit import exploit
    from mpiaco.study.explore import explore
    from mpiaco.study.markov import markov
    from mpiaco.study.score import score
    from mpiaco.study.solve import solve

__version__ = "0.1.0"

__all__ = [
    "InputError",
    "Instance",
    "Stopped",
    "compare",
    "eee",
    "evaluate",
    "exploit",
    "explore",
    "load_instance",
    "markov",
    "score",
    "solve",
]

_HOMES = {
    "Instance": "mpiaco.problems",
    "load_instance": "mpiaco.problems",
    "compare": "mpiaco.study.compare",
    "eee": "mpiaco.study.eee",
    "evaluate": "mpiaco.study.evaluate",
    "exploit": "mpiaco.study.exploit",
    "explore": "mpiaco.study.explore",
    "markov": "mpiaco.study.markov",
    "score": "mpiaco.study.score",
    "solve": "mpiaco.study.solve",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mpiaco' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
