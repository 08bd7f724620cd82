"""The trap's numbers, with their defaults and the values that they may take."""

from mpiaco.colony.options import Option

FATES = ("success", "stagnation", "undecided")

_TINY, _HUGE = 1e-50, 1e50

OPTIONS = {
    option.name: option
    for option in (
        Option("alpha", float, "The power of the trail in the ant's choice.", 0, 1e6),
        Option("beta", float, "The power of the visibility, 1/distance.", 0, 1e6),
        Option("rho", float, "The share of a trail that evaporates in an iteration.", 0, 1),
        Option("q", float, "A path of length L deposits Q/L.", _TINY, _HUGE),
        Option("tau0", float, "The trail on both paths at the start.", _TINY, _HUGE),
        Option("horizon", int, "The number of iterations.", 1, 1e6),
        Option("optimal_length", float, "The length of the optimal path.", _TINY, _HUGE),
        Option("trap_length", float, "The length of the trap path.", _TINY, _HUGE),
        Option("optimal_edge", float, "The first edge of the optimal path.", _TINY, _HUGE),
        Option("trap_edge", float, "The first edge of the trap path.", _TINY, _HUGE),
        Option("success_threshold", float, "Success is this share of the trail, or more.", 0, 1),
        Option("stagnation_threshold", float, "Stagnation is this share, or less.", 0, 1),
    )
}

DEFAULTS = {
    "alpha": 1.0,
    "beta": 0.2,
    "rho": 0.3,
    "q": 10.0,
    "tau0": 1.0,
    "horizon": 12,
    "optimal_length": 40.0,
    "trap_length": 100.0,
    "optimal_edge": 5.0,
    "trap_edge": 2.0,
    "success_threshold": 0.8,
    "stagnation_threshold": 0.2,
}

SWEEPS = {
    "alpha": [step / 4 for step in range(21)],
    "beta": [step / 10 for step in range(21)],
    "rho": [step / 20 for step in range(21)],
}
"""The parameters that can be swept, each with its default values."""
