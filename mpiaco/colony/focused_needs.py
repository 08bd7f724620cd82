"""The time and the memory that a focused colony needs, from formulas."""

import math

from mpiaco.colony.settings import Settings
from mpiaco.errors import InputError
from mpiaco.memory import available_memory
from mpiaco.problems import Instance

_EDGE_SECONDS = {"none": 0.3e-6, "2-opt": 0.7e-6, "or-opt": 2e-6, "3-opt": 8e-6}
"""An ant's time for each of its new edges."""
_SLICE_SECONDS = 5e-5
"""A rank's share of an iteration must outlast this, or the exchange takes what sharing gains."""
_ROUNDS = 60
_ROUND_SECONDS = 0.3e-6
"""A round of the ascent, for each city."""
_LONGEST_ASCENT = 10.0


def ascent_rounds(settings: Settings, instance: Instance) -> int:
    """As many as take a fifth of a budget of time. No clock is read, so all ranks agree."""
    seconds = min((settings.time or math.inf) / 5, _LONGEST_ASCENT)
    return min(int(seconds / (_ROUND_SECONDS * instance.size)), _ROUNDS)


def _ant_seconds(settings: Settings) -> float:
    return _EDGE_SECONDS[settings.local_search] * (settings.new_edges or 1)


def run_seconds(settings: Settings, instance: Instance) -> float:
    return 2e-4 + 3e-5 * instance.size + settings.most_evaluations * _ant_seconds(settings)


def useful_ranks(settings: Settings) -> int:
    return max(int(settings.ants * _ant_seconds(settings) / _SLICE_SECONDS), 1)


def check_fits(settings: Settings, instance: Instance, copies: int) -> None:
    """Refuse a colony that this machine cannot hold `copies` of."""
    each = instance.size * (300 + 120 * settings.candidates)
    if each * copies > (memory := available_memory()):
        raise InputError(
            f"focused on {instance.size:,} cities needs {each / 1e9:.1f} GB a rank; {copies} "
            f"would not fit in {memory / 1e9:.1f} GB: use fewer ranks or fewer --candidates"
        )
