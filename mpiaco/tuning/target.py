"""The target algorithm: what is fixed, what varies, and the default that tuning must beat."""

import decimal
import logging
import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mpiaco.errors import InputError
from mpiaco.problems import Problem, is_proven
from mpiaco.runs import Parameters, Solver, Value
from mpiaco.study.dimensions import Choice, Dimension, Range
from mpiaco.study.methods import Method, method_for
from mpiaco.study.outside import Prepared
from mpiaco.study.setup import refuse_clash
from mpiaco.study.space import Space
from mpiaco.study.spacefile import SpaceSource, load_space

_MOST_TOURS_ACROSS_ALGORITHMS = 1000
"""Defaults suit their own algorithm: the focused colony's would take the others minutes."""
_PER_ITERATION = ("ants", "tabu_moves")
"""The options that set how many evaluations an iteration makes."""
_SWITCHES = ("algorithm", "local_search")
"""The options that decide which others exist."""

_log = logging.getLogger("mpiaco")


class Target:
    """One solver on each instance. Only the first `training` instances shape the search."""

    def __init__(
        self,
        problems: Sequence[Problem],
        training: int,
        given: Parameters,
        space: SpaceSource | None,
        outside: Prepared | None,
    ) -> None:
        methods = [method_for(problem, outside) for problem in problems]
        self.solvers = list(map(solver_of, methods, problems))
        by_size = sorted(range(training), key=lambda position: problems[position].size)
        self._methods, self._typical = methods[:training], methods[by_size[training // 2]]
        self.largest = by_size[-1]
        self.identity = self._typical.identity
        self.fixed: dict[str, Value] = dict(given)
        """What every configuration has, its budget included."""
        if outside:
            self.default: dict[str, Value] = self._typical.strongest(given)
            found = self._typical.default_space(given)
            assert found
            self.fixed = {n: v for n, v in self.default.items() if n not in found.names}
        else:
            found = self._own_space() if space is None else self._users_space(space)
            self.default = self._default(found)
        self.space = replace(found, dimensions=tuple(map(_rounded, found.dimensions)))
        if all(each.count == 1 for each in self.space.dimensions):
            raise InputError("every parameter is fixed, so there is nothing to tune")
        self.default = {n: v for n, v in self.default.items() if n not in self.fixed}
        for solver in self.solvers:
            solver.check(self.parameters(self.default))

    def parameters(self, configuration: Parameters) -> dict[str, Value]:
        return {**configuration, **self.fixed}

    def allows(self, configuration: Parameters) -> bool:
        """Whether the solver takes this combination of values, each of which it takes alone."""
        return bool(self.identity) or _takes(self._typical, self.parameters(configuration))

    def slowdown(self, configurations: Sequence[Parameters]) -> float:
        """How many times as long as the default's the longest of their runs is, by formula."""
        solver = self.solvers[self.largest]
        default, *others = (
            solver.predicted_seconds(self.parameters(each))
            for each in (self.default, *configurations)
        )
        return 1.0 if "time" in self.fixed else round(max(others) / default, 1)

    def corners(self) -> list[dict[str, Value]]:
        """Configurations that between them need every kernel, and the most memory."""
        rows = [np.full(len(self.space.dimensions), 1 - 1e-9)]
        for axis, each in enumerate(self.space.dimensions):
            if each.name in _SWITCHES and isinstance(each, Choice):
                turns = [each.position(choice) for choice in each.choices]
                rows = [np.r_[row[:axis], turn, row[axis + 1 :]] for row in rows for turn in turns]
        found = filter(None, self.space.decode(rows))
        return [self.parameters(each) for each in found if self.allows(each)]

    def _own_space(self) -> Space:
        named = "algorithm" in self.fixed or len(self._typical.algorithms) == 1
        self._settle_budget(self.fixed, named, hold=True)
        if named:
            self.fixed["algorithm"] = self._typical.strongest(self.fixed)["algorithm"]
            space = self._typical.default_space(self.fixed)
            if not space:
                raise InputError("the options fix every parameter, so there is nothing to tune")
            return space
        usable = [name for name in self._typical.algorithms if self._runs(name)]
        users: dict[str, dict[str, Dimension]] = {}
        for name in usable:
            own = self._typical.default_space({**self.fixed, "algorithm": name})
            for dimension in own.dimensions if own else ():
                users.setdefault(dimension.name, {})[name] = dimension
        if not usable:  # The solver's own words say why.
            self.solvers[self.largest].check(self._typical.strongest(self.fixed))
        dimensions: list[Dimension] = [Choice("algorithm", tuple(usable))]
        searches = self._typical.types["local_search"]
        if "local_search" not in self.fixed and isinstance(searches, tuple):
            dimensions.append(Choice("local_search", searches))
        for name, own_dimensions in users.items():
            if name != "local_search":
                condition = _among("algorithm", list(own_dimensions), usable)
                dimensions.append(replace(_union(own_dimensions), condition=condition))
        return Space(tuple(dimensions))

    def _users_space(self, source: SpaceSource) -> Space:
        space = load_space(source, self._typical.types)
        refuse_clash(self.fixed, list(space.names), "the space")
        if budgets := [name for name in space.names if name in self._typical.budgets]:
            raise InputError(
                f"the space cannot vary {budgets[0]}: all configurations get the same budget"
            )
        if "algorithm" not in space.names and "algorithm" not in self.fixed:
            middle = {each.name: each.levels(1)[0] for each in space.dimensions}
            chosen = self._typical.strongest({**middle, **self.fixed})
            self.fixed |= {name: chosen[name] for name in _SWITCHES if name not in space.names}
        switches = [d for d in space.dimensions if d.name in _SWITCHES and isinstance(d, Choice)]
        dimensions = tuple(self._conditioned(each, switches) for each in space.dimensions)
        hold = not any(name in space.names for name in _PER_ITERATION)
        self._settle_budget(self._start(switches), "algorithm" in self.fixed, hold)
        return replace(space, dimensions=dimensions)

    def _conditioned(self, dimension: Dimension, switches: list[Choice]) -> Dimension:
        """Check its values, and make it inactive under the algorithms that lack it."""
        name, others = dimension.name, [each for each in switches if each is not dimension]
        settings: list[Parameters] = [self.fixed]
        for switch in others:
            settings = [{**own, switch.name: value} for own in settings for value in switch.choices]
        values = dimension.choices if isinstance(dimension, Choice) else dimension.levels(2)
        takers: list[Parameters] = []
        for value in values:
            if not (
                found := [own for own in settings if _takes(self._typical, {**own, name: value})]
            ):
                self._typical.complete({**settings[0], name: value})
            takers += found
        for switch in () if dimension.condition or name in _SWITCHES else others:
            active = [v for v in switch.choices if any(own[switch.name] == v for own in takers)]
            if condition := _among(switch.name, active, switch.choices):
                return replace(dimension, condition=condition)
        return dimension

    def _start(self, switches: Sequence[Choice]) -> dict[str, Value]:
        """The fixed options, and the choices that the default needs to lie in the space."""
        start = dict(self.fixed)
        for switch in sorted(switches, key=lambda each: each.name):
            if self._typical.strongest(start)[switch.name] not in switch.choices:
                allowed = (
                    c for c in switch.choices if _takes(self._typical, start | {switch.name: c})
                )
                start[switch.name] = next(allowed, switch.choices[0])
        return start

    def _settle_budget(self, start: Parameters, named: bool, hold: bool) -> None:
        """Give every configuration the same number of evaluations, or the same time."""
        default = self._typical.strongest(start)
        if self.fixed.keys().isdisjoint(self._typical.budgets):
            # `complete` gives the budget of a study's run, where `strongest` may give a long one.
            short = {name: default[name] for name in _SWITCHES} | dict(start)
            usual = [_evaluations(method.complete(short)) for method in self._methods]
            middle = statistics.median_low(usual)
            self.fixed["evaluations"] = (
                middle if named else min(middle, _MOST_TOURS_ACROSS_ALGORITHMS)
            )
        elif "iterations" in self.fixed and hold:
            if held := {n: default[n] for n in _PER_ITERATION if n in default and n not in start}:
                self.fixed |= held
                kept = " and ".join(f"{name} stays at {value}" for name, value in held.items())
                _log.info(f"To keep budgets equal, {kept}. Give --evaluations to tune that too.")
        elif "iterations" in self.fixed:
            if "tabu_moves" in default:
                raise InputError("the space changes what an iteration costs: give --evaluations")
            self.fixed["evaluations"] = _evaluations(default)
            _log.info(
                f"The space varies the ants, so each run gets {self.fixed['evaluations']:,} "
                f"evaluations: {self.fixed.pop('iterations')} iterations of the default's ants."
            )

    def _default(self, space: Space) -> dict[str, Value]:
        """Defaults that differ between instances are left out, and so go on differing."""
        switches = [d for d in space.dimensions if d.name in _SWITCHES and isinstance(d, Choice)]
        start = self._start(switches)
        typical = self._typical.strongest(start)
        start |= {name: typical[name] for name in _SWITCHES}
        if "local_search" not in space.names:
            self.fixed["local_search"] = typical["local_search"]
        each = [method.complete(start) for method in self._methods]
        names = [name for name in space.active(typical) if name in space.names]
        return {n: each[0][n] for n in names if all(own[n] == each[0][n] for own in each)}

    def _runs(self, algorithm: str) -> bool:
        parameters = {**self.fixed, "algorithm": algorithm}
        try:
            self.solvers[self.largest].check(parameters)
        except InputError:
            return False
        return all(_takes(method, parameters) for method in self._methods)


def solver_of(method: Method, problem: Problem) -> Solver:
    """A run that reaches a proven optimum has no more to say, and ends there."""
    return method.solver(problem.optimum if is_proven(problem) else None)


def _takes(method: Method, parameters: Parameters) -> bool:
    try:
        method.complete(parameters)
    except InputError:
        return False
    return True


def _evaluations(complete: Parameters) -> int:
    by_iterations = int(complete.get("iterations", 0)) * int(complete["ants"])
    return min(filter(None, (by_iterations, int(complete.get("evaluations", 0)))))


def _among(name: str, values: Sequence[Value], everything: Sequence[Value]) -> str | None:
    listed = ", ".join(f'"{value}"' for value in values)
    return f"{name} %in% c({listed})" if len(values) < len(everything) else None


def _union(dimensions: dict[str, Dimension]) -> Dimension:
    """One dimension that covers each algorithm's own, on a log scale if it is wide."""
    first, *_ = all_own = list(dimensions.values())
    ranges = [each for each in all_own if isinstance(each, Range)]
    if not isinstance(first, Range):
        return first
    low, high = min(each.low for each in ranges), max(each.high for each in ranges)
    return replace(first, low=low, high=high, log=low > 0 and high >= 20 * low)


def _rounded(dimension: Dimension) -> Dimension:
    """Real values get the digits that matter, so that a result can be read and typed."""
    if isinstance(dimension, Choice) or dimension.integer or dimension.digits is not None:
        return dimension
    width = dimension.high - dimension.low
    finest = min(dimension.low, width) if dimension.log else width
    return replace(dimension, digits=3 - decimal.Decimal(finest).adjusted()) if width else dimension
