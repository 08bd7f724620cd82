"""What a study needs to know of a solver: our colonies for the TSP and the QAP, or any other."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from mpiaco.colony import settings
from mpiaco.colony.algorithms import ALGORITHMS
from mpiaco.colony.goal import KnownTours
from mpiaco.colony.options import BUDGETS, OPTIONS, Option
from mpiaco.colony.qap import settings as qap
from mpiaco.colony.qap.solver import QapColony
from mpiaco.colony.solver import Colony, has_hazard
from mpiaco.errors import InputError
from mpiaco.problems import Instance, Problem, Qap, load_instance
from mpiaco.runs import Parameters, Solver, Value
from mpiaco.study.outside import Prepared
from mpiaco.study.space import Space
from mpiaco.study.tuples import Types


class Method(ABC):
    """A solver on one instance."""

    types: Types
    """Its options."""
    algorithms: tuple[str, ...] = ()
    """The values of its option `algorithm`, if it is one of ours."""
    budgets: tuple[str, ...] = BUDGETS
    """The options that end a run."""
    identity: str | None = None
    """An outside solver's name and version, which must not change within a stage."""

    @abstractmethod
    def complete(self, parameters: Parameters) -> dict[str, Value]:
        """Check the options, and fill in the defaults."""

    @abstractmethod
    def strongest(self, given: Parameters) -> dict[str, Value]:
        """Every option of the best configuration that we know and that keeps those given."""

    @abstractmethod
    def default_space(self, fixed: Parameters) -> Space | None:
        """What to vary around the fixed options, `algorithm` among them, if anything is left."""

    @abstractmethod
    def solver(self, stop_at: float | None = None, known: KnownTours | None = None) -> Solver:
        """Ours end a run at the cost `stop_at`. `known` counts only where `has_hazard`."""

    def has_hazard(self, parameters: Parameters) -> bool:
        return False


def method_for(problem: Problem, outside: Prepared | None = None) -> Method:
    if outside:
        return OutsideMethod(problem, outside)
    instance = load_instance(problem)
    return QapMethod(instance) if isinstance(instance, Qap) else TspMethod(instance)


class TspMethod(Method):
    def __init__(self, instance: Instance) -> None:
        self._instance, self.types, self.algorithms = instance, _types(OPTIONS), tuple(ALGORITHMS)

    def complete(self, parameters: Parameters) -> dict[str, Value]:
        return settings.resolve(parameters, self._instance).as_parameters()

    def strongest(self, given: Parameters) -> dict[str, Value]:
        return self.complete(settings.strongest(self._instance, given))

    def default_space(self, fixed: Parameters) -> Space | None:
        bounds = settings.default_space(str(self.complete(fixed)["algorithm"]))
        # --alpha fixes each caste's alpha too.
        castes = [name for name in bounds if name.rpartition("_")[2] in fixed]
        return _free(bounds, [*fixed, *castes], self.types)

    def solver(self, stop_at: float | None = None, known: KnownTours | None = None) -> Solver:
        return Colony(self._instance, stop_at, known)

    def has_hazard(self, parameters: Parameters) -> bool:
        return has_hazard(settings.resolve(parameters, self._instance))


class QapMethod(Method):
    algorithms = ("mmas",)

    def __init__(self, instance: Qap) -> None:
        self._instance, self.types = instance, _types(qap.OPTIONS)

    def complete(self, parameters: Parameters) -> dict[str, Value]:
        return qap.resolve(parameters, self._instance.size).as_parameters()

    def strongest(self, given: Parameters) -> dict[str, Value]:
        return self.complete(qap.strongest(given, self._instance.size))

    def default_space(self, fixed: Parameters) -> Space | None:
        unused = qap.SPACE.keys() - self.complete(fixed).keys()
        return _free(qap.SPACE, [*fixed, *unused], self.types)

    def solver(self, stop_at: float | None = None, known: KnownTours | None = None) -> Solver:
        return QapColony(self._instance, stop_at)


class OutsideMethod(Method):
    budgets = ()

    def __init__(self, problem: Problem, outside: Prepared) -> None:
        self._problem, self._outside, self.identity = problem, outside, outside.identity
        self.types = outside.space.types if outside.space else {}

    def complete(self, parameters: Parameters) -> dict[str, Value]:
        return self._outside.complete(parameters)

    def strongest(self, given: Parameters) -> dict[str, Value]:
        return self._outside.default(given)

    def default_space(self, fixed: Parameters) -> Space | None:
        if not self._outside.space:
            raise InputError("an outside solver needs --parameters, a file of what to vary")
        return self._outside.space.fixing(self._outside.typed(fixed))

    def solver(self, stop_at: float | None = None, known: KnownTours | None = None) -> Solver:
        return self._outside.solver(self._problem)


def _types(options: Mapping[str, Option]) -> Types:
    return {name: option.choices or option.type for name, option in options.items()}


def _free(bounds: Mapping[str, Any], fixed: list[str], types: Types) -> Space | None:
    free = {name: bound for name, bound in bounds.items() if name not in fixed}
    return Space.from_bounds(free, types) if free else None
