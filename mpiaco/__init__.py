"""Tune ant colonies across MPI ranks, and say how reliably they find the optimum.

Each name is imported when it is first used, so that `import mpiaco` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING, Any

from mpiaco.errors import InputError, Stopped

if TYPE_CHECKING:
    from mpiaco.comparing.compare import compare
    from mpiaco.problems import Instance, Qap, load_instance
    from mpiaco.progress import Progress
    from mpiaco.report.eee import eee
    from mpiaco.report.export import export
    from mpiaco.report.report import write_report
    from mpiaco.study.dimensions import Choice, Range
    from mpiaco.study.evaluate import evaluate
    from mpiaco.study.exploit import exploit
    from mpiaco.study.explore import explore
    from mpiaco.study.markov import markov
    from mpiaco.study.outside import Outside
    from mpiaco.study.score import score
    from mpiaco.study.solve import solve
    from mpiaco.study.space import Space
    from mpiaco.study.status import status
    from mpiaco.tuning.recommend import recommend
    from mpiaco.tuning.tune import tune

__version__ = "0.1.0"

__all__ = [
    "Choice",
    "InputError",
    "Instance",
    "Outside",
    "Progress",
    "Qap",
    "Range",
    "Space",
    "Stopped",
    "compare",
    "eee",
    "evaluate",
    "exploit",
    "explore",
    "export",
    "load_instance",
    "markov",
    "recommend",
    "score",
    "solve",
    "status",
    "tune",
    "write_report",
]

_HOMES = {
    "Instance": "mpiaco.problems",
    "Qap": "mpiaco.problems",
    "load_instance": "mpiaco.problems",
    "Progress": "mpiaco.progress",
    "eee": "mpiaco.report.eee",
    "export": "mpiaco.report.export",
    "write_report": "mpiaco.report.report",
    "compare": "mpiaco.comparing.compare",
    "evaluate": "mpiaco.study.evaluate",
    "exploit": "mpiaco.study.exploit",
    "explore": "mpiaco.study.explore",
    "markov": "mpiaco.study.markov",
    "Outside": "mpiaco.study.outside",
    "score": "mpiaco.study.score",
    "solve": "mpiaco.study.solve",
    "Choice": "mpiaco.study.dimensions",
    "Range": "mpiaco.study.dimensions",
    "Space": "mpiaco.study.space",
    "status": "mpiaco.study.status",
    "recommend": "mpiaco.tuning.recommend",
    "tune": "mpiaco.tuning.tune",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'mpiaco' has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
