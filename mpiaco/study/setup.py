"""What the stages of a study have in common, and hand on from one to the next."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mpiaco.colony.options import BUDGETS, OPTIONS
from mpiaco.colony.settings import resolve
from mpiaco.colony.solver import Colony
from mpiaco.errors import InputError
from mpiaco.problems import Instance
from mpiaco.runs import Parameters, Value
from mpiaco.study.checks import check_choice, check_seed_and_target
from mpiaco.study.protocol import DEFAULT, DEFAULT_SEED, PRESETS, Effort, Protocol
from mpiaco.study.stage import Plan
from mpiaco.study.tuples import read_tuples

Tuples = Mapping[int, Parameters]

OPTION_TYPES = {name: option.choices or option.type for name, option in OPTIONS.items()}


@dataclass(frozen=True)
class Setup:
    instance: Instance
    seed: int
    target: float | None
    preset: str | None
    colony: Parameters
    """The colony options that the user fixed."""

    @classmethod
    def inheriting(
        cls,
        earlier: Mapping[str, Any],
        instance: Instance,
        seed: int | None,
        target: float | None,
        preset: str | None,
        colony: Parameters,
    ) -> Self:
        """Take whatever is not given from the settings of the earlier stage, which may be empty."""
        check_seed_and_target(seed, target)
        check_choice("preset", preset, PRESETS)
        target = earlier.get("target") if target is None else float(target)
        return cls(
            instance,
            earlier.get("seed", DEFAULT_SEED) if seed is None else int(seed),
            None if target == instance.optimum else target,
            preset or earlier.get("preset"),
            overlay(earlier.get("colony", {}), colony),
        )

    @property
    def protocol(self) -> Protocol:
        return PRESETS[self.preset] if self.preset else DEFAULT

    def with_budget(self, iterations: int) -> Self:
        return replace(self, colony=overlay(self.colony, {"iterations": iterations}))

    def complete(self, tuples: Tuples, shorter: int = 1) -> dict[int, Parameters]:
        """Every option of every tuple. A budget that nobody gave is divided by `shorter`."""
        complete: dict[int, Parameters] = {}
        for index, own in tuples.items():
            parameters = {**self.protocol.colony, **self.colony, **own}
            try:
                settings = resolve(parameters, self.instance)
            except InputError as error:
                if any(name in str(error) for name in own):
                    raise InputError(f"in tuple {index}, {error}") from None
                raise
            complete[index] = full = {**own, **settings.as_parameters()}
            if "iterations" in full and parameters.keys().isdisjoint(BUDGETS):
                usual = self.protocol.iterations.get(settings.algorithm, int(full["iterations"]))
                full["iterations"] = max(1, usual // shorter)
        return complete

    def affordable_runs(self, effort: Effort, tuples: Tuples) -> int:
        solver = Colony(self.instance)
        return effort.runs(sum(map(solver.predicted_seconds, tuples.values())))

    def plan(
        self, name: str, tuples: Tuples, runs: int, follows: str | None = None, **notes: Any
    ) -> Plan:
        return Plan(
            name,
            [self.instance],
            [Colony(self.instance)],
            tuples,
            int(runs),
            self.seed,
            binding={"target": self.target, "preset": self.preset},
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


def load_tuples(tuples: str | Path | Tuples, colony: Parameters) -> Tuples:
    """The user's own tuples, which must leave the fixed options alone."""
    if isinstance(tuples, str | Path):
        source, loaded = str(tuples), read_tuples(tuples, OPTION_TYPES)
    else:
        source, loaded = "the tuples", {int(i): given_options(own) for i, own in tuples.items()}
    if not loaded:
        raise InputError("there are no tuples to run")
    refuse_clash(colony, varied_names(loaded), source)
    return loaded
