"""The options of the QAP's colony, their defaults, and the space that a study searches."""

from dataclasses import dataclass, replace

from mpiaco.colony import options
from mpiaco.colony.options import BUDGETS, Option
from mpiaco.errors import InputError
from mpiaco.runs import Parameters, Value

OPTIONS = {
    option.name: option
    for option in (
        replace(options.OPTIONS["algorithm"], choices=("mmas",)),
        replace(options.OPTIONS["local_search"], choices=("none", "2-opt", "tabu")),
        *(options.OPTIONS[name] for name in ("ants", "rho", "q0", *BUDGETS)),
        Option(
            "trail_floor", float, "QAP: the least trail is this / n of the greatest.", 1e-6, 1e6
        ),
        Option("patience", int, "QAP: iterations with no gain before trails are reset.", 1, 1e9),
        Option("tabu_moves", float, "QAP: each ant's tabu search makes this x n moves.", 0, 1e5),
        Option("tenure", float, "QAP: a move stays tabu for about this x n moves.", 0, 1000),
    )
}

DEFAULTS: Parameters = {
    "algorithm": "mmas",
    "ants": 5,
    "rho": 0.3,
    "q0": 0.0,
    "trail_floor": 0.5,
    "patience": 50,
    "local_search": "tabu",
}
TABU_DEFAULTS: Parameters = {"tabu_moves": 2.0, "tenure": 0.3}

SPACE = {
    "ants": (1, 30, "log"),
    "rho": (0.02, 0.9, "log"),
    "trail_floor": (0.05, 5.0, "log"),
    "patience": (5, 500, "log"),
    "tabu_moves": (0.1, 100.0, "log"),
    "tenure": (0.02, 2.0, "log"),
}


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run but its seed."""

    algorithm: str
    ants: int
    rho: float
    q0: float
    trail_floor: float
    patience: int
    local_search: str
    tabu_moves: float | None = None
    tenure: float | None = None
    iterations: int | None = None
    evaluations: int | None = None
    """Assignments visited: one for each ant, and one for each move of its search."""
    time: float | None = None

    def as_parameters(self) -> dict[str, Value]:
        return {name: value for name, value in vars(self).items() if value is not None}


def resolve(parameters: Parameters, items: int) -> Settings:
    """Check the options, and fill in the defaults. The budget is a study's: a short one."""
    if foreign := parameters.keys() - OPTIONS.keys():
        raise InputError(f"{min(foreign)} is not an option for the QAP: {', '.join(OPTIONS)} are")
    values = {**DEFAULTS, **{name: OPTIONS[name].accept(v) for name, v in parameters.items()}}
    if values["local_search"] == "tabu":
        values = {**TABU_DEFAULTS, **values}
    elif foreign := values.keys() & TABU_DEFAULTS.keys():
        raise InputError(f"{min(foreign)} needs the local search tabu")
    if values.keys().isdisjoint(BUDGETS):
        values["evaluations"] = min(20 * items**2, _affordable(items, 1e9))
    return Settings(**values)  # type: ignore[arg-type]


def strongest(given: Parameters, items: int) -> Parameters:
    """The options given, with a long budget if they name none."""
    if given.keys() & BUDGETS:
        return given
    return {"evaluations": min(8 * items**4, _affordable(items, 2e10)), **given}


def _affordable(items: int, pairs: float) -> int:
    """The moves in which so many pairs are weighed, but enough for one ant's descent."""
    return max(int(pairs / items**2), 2 * items)
