"""Each algorithm's defaults, and the space that a study searches unless told otherwise.

The space of `as` is the EEE paper's. The castes of `double` follow the description in its text,
which gives no numbers, and `focused` is tuned here. The rest follow ACOTSP 1.03 (Stützle).
"""

from dataclasses import dataclass, field

from mpiaco.runs import Parameters

Bounds = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Algorithm:
    title: str
    defaults: Parameters
    space: Bounds
    with_search: Parameters = field(default_factory=dict)
    """The defaults that differ under local search."""
    with_missing_edges: Parameters = field(default_factory=dict)
    """The defaults that differ where some edges are missing."""
    derived: tuple[str, ...] = ("q", "tau0", "trails")
    """Its options whose defaults depend on the instance."""

    @property
    def options(self) -> set[str]:
        """The options that it takes, apart from the budgets."""
        return {*self.defaults, *self.derived}


_PLAIN: Parameters = {"rho": 0.5, "iterations": 100, "candidates": 0, "local_search": "none"}
_LISTED: Parameters = {
    **_PLAIN,
    "ants": 25,
    "alpha": 1.0,
    "beta": 2.0,
    "iterations": 1000,
    "candidates": 20,
}
_POWERS: Bounds = {"alpha": (0.5, 2.0), "beta": (1.0, 5.0)}

ALGORITHMS = {
    "as": Algorithm(
        "Ant System",
        {**_PLAIN, "ants": 100, "alpha": 1.0, "beta": 3.0},
        {**_POWERS, "rho": (0.1, 0.9), "ants": (50, 250)},
    ),
    "eas": Algorithm(
        "Elitist Ant System",
        _LISTED,
        {**_POWERS, "rho": (0.1, 0.9), "ants": (10, 100), "elitists": (1, 100)},
        derived=("q", "tau0", "trails", "elitists"),
    ),
    "ras": Algorithm(
        "rank-based Ant System",
        {**_LISTED, "rho": 0.1, "ranked": 6},
        {**_POWERS, "rho": (0.02, 0.7), "ants": (20, 100), "ranked": (2, 15)},
    ),
    "mmas": Algorithm(
        "MAX-MIN Ant System",
        {**_LISTED, "rho": 0.02},
        {**_POWERS, "rho": (0.01, 0.5), "ants": (10, 100)},
        with_search={"rho": 0.2},
    ),
    "acs": Algorithm(
        "Ant Colony System",
        {**_LISTED, "ants": 10, "rho": 0.1, "q0": 0.9, "xi": 0.1, "iterations": 2500},
        {"beta": (1.0, 5.0), "rho": (0.02, 0.5), "q0": (0.5, 0.99), "ants": (5, 50)},
        with_search={"q0": 0.98},
    ),
    "double": Algorithm(
        "Double Ant Colony",
        {
            **_PLAIN,
            "ants": 50,
            "explorer_share": 0.5,
            "explorer_alpha": 0.5,
            "explorer_beta": 5.0,
            "forager_alpha": 3.0,
            "forager_beta": 2.0,
        },
        {
            "explorer_alpha": (0.0, 2.0),
            "explorer_beta": (2.0, 8.0),
            "forager_alpha": (1.0, 4.0),
            "forager_beta": (1.0, 5.0),
            "explorer_share": (0.1, 0.9),
            "rho": (0.1, 0.9),
            "ants": (50, 250),
        },
    ),
    "focused": Algorithm(
        "focused colony",
        {
            "alpha": 1.0,
            "beta": 1.0,
            "rho": 0.5,
            "candidates": 12,
            "local_search": "3-opt",
            "new_edges": 4,
            "heat": 0.3,
        },
        {"beta": (0.0, 3.0), "rho": (0.05, 0.9), "new_edges": (2, 12), "heat": (0.0, 1.0)},
        with_missing_edges={"new_edges": 12},  # A short walk seldom gets round a missing edge.
        derived=("ants", "iterations"),
    ),
}
