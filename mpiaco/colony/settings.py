"""From the options that a user gave to the full settings of a run."""

import difflib
import functools
from dataclasses import dataclass

import numpy as np

from mpiaco.colony.algorithms import ALGORITHMS, Bounds
from mpiaco.colony.options import BUDGETS, OPTIONS
from mpiaco.errors import InputError
from mpiaco.problems import Instance
from mpiaco.problems.instance import MAX_MATRIX_CITIES
from mpiaco.runs import Parameters, Value

_PAPER_Q = 1000.0
_PAPER_GREEDY_LENGTH = 8980.0
"""berlin52's nearest-neighbour tour, which goes with the paper's Q."""
_BY_STRENGTH = ("focused", "mmas", "acs", "ras", "eas", "double")
_MOST_CANDIDATES = 64
_MOST_UNSEARCHED = 500
"""Without local search, MAX-MIN Ant System beats the focused colony up to about so many cities."""
_MOST_MEASURED_AT_ONCE = 200
_SEARCHED_TOURS = 2500


@dataclass(frozen=True)
class Settings:
    """Everything that decides a run but its seed. What does not apply to the algorithm is None."""

    algorithm: str
    ants: int
    rho: float
    candidates: int
    local_search: str
    alpha: float | None = None
    beta: float | None = None
    q: float | None = None
    tau0: float | None = None
    trails: str | None = None
    iterations: int | None = None
    evaluations: int | None = None
    time: float | None = None
    elitists: int | None = None
    ranked: int | None = None
    q0: float | None = None
    xi: float | None = None
    explorer_share: float | None = None
    explorer_alpha: float | None = None
    explorer_beta: float | None = None
    forager_alpha: float | None = None
    forager_beta: float | None = None
    new_edges: int | None = None
    heat: float | None = None

    def as_parameters(self) -> dict[str, Value]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @property
    def powers(self) -> list[tuple[float, float]]:
        """(alpha, beta) for the explorers and for the foragers: the same, but in `double`."""
        values = vars(self)
        castes = ("explorer_", "forager_") if self.algorithm == "double" else ("", "")
        return [(values[f"{caste}alpha"], values[f"{caste}beta"]) for caste in castes]

    @property
    def most_evaluations(self) -> int:
        """The budget in tours. Under a budget of time alone, more than any run will reach."""
        by_iterations = self.iterations and self.iterations * self.ants
        return min(by_iterations or 2**62, self.evaluations or 2**62)


def resolve(parameters: Parameters, instance: Instance) -> Settings:
    """Check the options, and fill in the defaults."""
    complete, instance = instance.complete, instance.cycle.instance
    given = {name: _accept(name, value) for name, value in parameters.items()}
    name = str(given.pop("algorithm", "as"))
    algorithm = ALGORITHMS[name]
    if name == "double":  # a plain alpha or beta goes to each caste that has none of its own
        for power in given.keys() & {"alpha", "beta"}:
            shared = given.pop(power)
            given = {f"explorer_{power}": shared, f"forager_{power}": shared, **given}
    if foreign := given.keys() - algorithm.options - {*BUDGETS}:
        raise InputError(f"{min(foreign)} is not an option of the algorithm {name}")

    values = dict(algorithm.defaults)
    if given.get("local_search", "none") != "none":
        values.update(algorithm.with_search)
    if not complete:
        values.update(algorithm.with_missing_edges)
    if given.keys() & BUDGETS:
        values = {key: value for key, value in values.items() if key not in BUDGETS}
    values.update(given, algorithm=name)
    for option in algorithm.derived:
        if option not in values and not (option in BUDGETS and given.keys() & BUDGETS):
            values[option] = _derive(option, values, instance)

    if values.get("trails") == "symmetric" and not instance.symmetric:
        raise InputError(f"trails cannot be symmetric: the costs of {instance.name} are not")
    if name == "mmas" and values["rho"] == 0:
        raise InputError("rho must be above 0 for mmas, whose upper limit is Q / (rho L)")
    if name == "focused" and instance.trails is not None:
        raise InputError("focused cannot start from given trails: choose another --algorithm")
    if name == "focused" and not 2 <= int(values["candidates"]) <= _MOST_CANDIDATES:
        raise InputError(
            f"candidates must be from 2 to {_MOST_CANDIDATES} for focused, "
            f"not {values['candidates']}"
        )
    return Settings(**values)  # type: ignore[arg-type]


def default_space(algorithm: str) -> Bounds:
    return dict(ALGORITHMS[str(OPTIONS["algorithm"].accept(algorithm))].space)


def strongest(instance: Instance, given: Parameters) -> Parameters:
    """The options given, with the strongest algorithm that takes them all if they name none."""
    if "algorithm" in given:
        return dict(given)
    instance = instance.cycle.instance
    own = given.keys() - {*BUDGETS}
    takers = [name for name in _BY_STRENGTH if own <= ALGORITHMS[name].options] or ["focused"]
    unsearched = given.get("local_search") == "none" and instance.size <= _MOST_UNSEARCHED
    if unsearched or given.get("candidates") == 0 or instance.trails is not None:
        takers.sort(key="focused".__eq__)
    if takers[0] == "focused":
        return {"algorithm": "focused", **given}
    searched = given.get("local_search") != "none" and given.keys().isdisjoint(BUDGETS)
    budget = {"evaluations": _SEARCHED_TOURS} if searched else {}
    return {"algorithm": takers[0], "local_search": "3-opt", **budget, **given}


def _accept(name: str, value: object) -> Value:
    if name not in OPTIONS:
        guess = difflib.get_close_matches(name, OPTIONS, n=1)
        hint = f"did you mean {guess[0]}?" if guess else f"they are {', '.join(OPTIONS)}"
        raise InputError(f"{name!r} is not a colony option: {hint}")
    return OPTIONS[name].accept(value)


def _derive(option: str, values: Parameters, instance: Instance) -> Value:
    if option == "trails":
        return "symmetric" if instance.symmetric else "directed"
    if option == "ants":
        return max(min(instance.size // 16, 512 + instance.size // 128), 4)
    if option == "iterations":
        return -(-_focused_tours(instance) // int(values["ants"]))
    if option == "elitists":
        return instance.size if values["local_search"] == "none" else values["ants"]
    follows_paper = values["algorithm"] in ("as", "double")
    if option == "q" and follows_paper and instance.own_units:
        return max(_PAPER_Q * _greedy_length(instance) / _PAPER_GREEDY_LENGTH, 1e-300)
    if option == "q":
        return _PAPER_Q if follows_paper else 1.0
    if follows_paper:
        return 1.0
    share = instance.size if values["algorithm"] == "acs" else max(float(values["rho"]), 1e-3)
    return min(max(float(values["q"]) / (share * _greedy_length(instance)), 1e-300), 1e300)


def _focused_tours(instance: Instance) -> int:
    return min(2000 + 50 * instance.size, 100_000 + 6 * instance.size)


@functools.lru_cache(maxsize=256)
def _greedy_length(instance: Instance) -> float:
    """The length of the nearest-neighbour tour from the first city, or 1 if that is zero."""
    if instance.size > MAX_MATRIX_CITIES:  # it is about to be refused, with the memory it needs
        return 1.0
    tour, left = [0], np.arange(1, instance.size)
    matrix = instance.distances() if instance.size <= _MOST_MEASURED_AT_ONCE else None
    while len(left):
        lengths = instance.between(tour[-1], left) if matrix is None else matrix[tour[-1], left]
        nearest = lengths.argmin()
        tour.append(left[nearest])
        left = np.delete(left, nearest)
    return instance.cost(np.array(tour)) or 1.0
