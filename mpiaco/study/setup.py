"""What the stages of a study have in common, and hand on from one to the next."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mpiaco.colony.goal import KnownTours
from mpiaco.colony.options import BUDGETS
from mpiaco.errors import InputError
from mpiaco.problems import Instance, Problem
from mpiaco.runs import Parameters, Solver, Value
from mpiaco.study.checks import check_choice, check_seed_and_target
from mpiaco.study.methods import Method, method_for
from mpiaco.study.outside import Prepared, SolverSource
from mpiaco.study.protocol import DEFAULT, DEFAULT_SEED, PRESETS, Protocol
from mpiaco.study.space import Space
from mpiaco.study.spacefile import SpaceSource, load_space
from mpiaco.study.stage import Plan
from mpiaco.study.tuples import Types, read_tuples

Tuples = Mapping[int, Parameters]


@dataclass(frozen=True)
class Setup:
    instance: Problem
    seed: int
    target: float | None
    preset: str | None
    colony: Parameters
    """The solver's options that the user fixed."""
    outside: Prepared | None = None

    @classmethod
    def inheriting(
        cls,
        earlier: Mapping[str, Any],
        instance: Problem,
        seed: int | None,
        target: float | None,
        preset: str | None,
        colony: Parameters,
        solver: SolverSource | None = None,
        space: SpaceSource | None = None,
    ) -> Self:
        """Take whatever is not given from the settings of the earlier stage, which may be empty."""
        check_seed_and_target(seed, target)
        check_choice("preset", preset, PRESETS)
        outside = None if solver is None else Prepared(solver, space, earlier.get("outside"))
        if earlier and (before := earlier.get("solver")) != (outside and outside.identity):
            raise InputError(
                f"the exploration was made with {before or 'our own colonies'}, "
                + (f"not {outside.identity}: explore again" if outside else "so give that --solver")
            )
        if outside and preset:
            raise InputError("--preset is for our own colonies, not for an outside solver")
        below = earlier.get("colony", {})
        target = earlier.get("target") if target is None else float(target)
        return cls(
            instance,
            earlier.get("seed", DEFAULT_SEED) if seed is None else int(seed),
            None if target == instance.optimum else target,
            preset or earlier.get("preset"),
            {**below, **outside.typed(colony)} if outside else overlay(below, colony),
            outside,
        )

    @functools.cached_property
    def method(self) -> Method:
        return method_for(self.instance, self.outside)

    def solver(self, known: KnownTours | None = None) -> Solver:
        return self.method.solver(known=known)

    def has_hazard(self, parameters: Parameters) -> bool:
        return self.method.has_hazard(parameters)

    def space(self, given: SpaceSource | None) -> Space | None:
        """The space to sample: the one given, or else what the fixed options leave to vary."""
        if given is None or (self.outside and self.outside.space_source is given):
            return self.method.default_space(self.colony)
        space = load_space(given, self.method.types)
        source = str(given) if isinstance(given, str | Path) else "the space"
        refuse_clash(self.colony, list(space.names), source)
        return space

    @property
    def protocol(self) -> Protocol:
        return PRESETS[self.preset] if self.preset else DEFAULT

    def with_budget(self, iterations: int) -> Self:
        if self.outside:
            raise InputError("--explore-iterations is for our own colonies")
        return replace(self, colony=overlay(self.colony, {"iterations": iterations}))

    def complete(self, tuples: Tuples, shorter: int = 1) -> dict[int, Parameters]:
        """Every option of every tuple. A budget that nobody gave is divided by `shorter`."""
        complete: dict[int, Parameters] = {}
        for index, own in tuples.items():
            preset = self.protocol.colony if isinstance(self.instance, Instance) else {}
            parameters = {**preset, **self.colony, **own}
            try:
                full = self.method.complete(parameters)
            except InputError as error:
                if any(name in str(error) for name in own):
                    raise InputError(f"in tuple {index}, {error}") from None
                raise
            complete[index] = full = full if self.outside else {**own, **full}
            if parameters.keys().isdisjoint(budgets := self.method.budgets):
                if "iterations" in full.keys() & budgets:
                    usual = self.protocol.iterations.get(str(full["algorithm"]))
                    full["iterations"] = usual or full["iterations"]
                for name in full.keys() & budgets:
                    full[name] = max(1, int(full[name]) // shorter)
        return complete

    def plan(
        self, name: str, tuples: Tuples, runs: int, follows: str | None = None, **notes: Any
    ) -> Plan:
        binding: dict[str, Any] = {"target": self.target, "preset": self.preset}
        binding["solver"] = self.method.identity
        if self.outside:
            notes["outside"] = self.outside.record()
        return Plan(
            name,
            [self.instance],
            [self.solver()],
            tuples,
            int(runs),
            self.seed,
            binding=binding,
            notes={"colony": self.colony, **notes},
            follows=follows,
        )


def given_options(options: Mapping[str, Value | None]) -> dict[str, Value]:
    """The options that are not None, as plain Python values."""
    return {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in options.items()
        if value is not None
    }


def overlay(below: Parameters, above: Parameters) -> dict[str, Value]:
    """Both sets of options. Those above win, and a budget of any kind above replaces all below."""
    replaced = BUDGETS if any(name in above for name in BUDGETS) else ()
    return {**{name: value for name, value in below.items() if name not in replaced}, **above}


def varied_names(tuples: Tuples) -> list[str]:
    return list(dict.fromkeys(name for own in tuples.values() for name in own))


def refuse_clash(colony: Parameters, varied: list[str], source: str) -> None:
    for name in varied:
        if name in colony:
            raise InputError(
                f"--{name.replace('_', '-')} {colony[name]} clashes with the values of {name} in "
                f"{source}: give one or the other"
            )


def load_tuples(tuples: str | Path | Tuples, colony: Parameters, types: Types) -> Tuples:
    """The user's own tuples, which must leave the fixed options alone."""
    if isinstance(tuples, str | Path):
        source, loaded = str(tuples), read_tuples(tuples, types)
    else:
        source, loaded = "the tuples", {int(i): given_options(own) for i, own in tuples.items()}
    if not loaded:
        raise InputError("there are no tuples to run")
    refuse_clash(colony, varied_names(loaded), source)
    return loaded
