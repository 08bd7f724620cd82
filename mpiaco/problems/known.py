"""Facts from TSPLIB and QAPLIB: optima, and two whole instances with optimal tours."""

import functools
import json
from importlib import resources
from typing import Any

EMBEDDED = ("berlin52", "a280")


def embedded(name: str) -> dict[str, Any]:
    """The metric, x, y and 0-based optimal_tour of an embedded instance."""
    return _data(name)


def look_up(fingerprint: str) -> tuple[float | None, list[int] | None]:
    """The optimum and an optimal tour of the instance with exactly this data, where known."""
    for name, (start, optimum) in _data("optima")["instances"].items():
        if fingerprint.startswith(start):
            return float(optimum), embedded(name)["optimal_tour"] if name in EMBEDDED else None
    return None, None


def look_up_qap(fingerprint: str) -> tuple[float | None, bool]:
    """The least known cost of the QAP instance with this data, and whether it is proven least."""
    for start, cost, proven in _data("qap_optima")["instances"].values():
        if fingerprint.startswith(start):
            return float(cost), proven
    return None, False


@functools.cache
def _data(name: str) -> dict[str, Any]:
    return json.loads((resources.files(__package__) / "data" / f"{name}.json").read_bytes())
