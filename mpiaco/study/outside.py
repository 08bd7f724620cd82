"""An outside solver, as its user describes it and as a study needs it."""

import contextlib
import functools
import hashlib
import inspect
import json
import math
import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outside.child import Place
from mpiaco.problems import Opaque, Problem
from mpiaco.runs import Parameters, Solver, Value
from mpiaco.study.dimensions import Choice, Dimension, Range
from mpiaco.study.expressions import as_number
from mpiaco.study.irace import read_configuration, with_forbidden
from mpiaco.study.space import Space
from mpiaco.study.spacefile import SpaceSource, load_space
from mpiaco.tables import fold, quoted

if TYPE_CHECKING:
    from mpiaco.outside.function import Packed

Program = Callable[..., Any] | str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Outside:
    """A function `f(instance, seed, **parameters)`, or a command that is an irace target-runner."""

    program: Program
    space: SpaceSource | None = None
    """Its parameters: irace's parameters.txt, a CSV file, a mapping of bounds, or a Space."""
    timeout: float | None = None
    """The seconds after which a run is ended, and counts as a failure."""
    forbidden: str | Path | None = None
    """irace's file of forbidden combinations."""
    default: str | Path | Parameters | None = None
    """The configuration that tuning must beat, or irace's file of it."""


SolverSource = Outside | Program


def files_of(solver: SolverSource | None) -> list[object]:
    """Whatever may name one of the solver's own files, which are neither outputs nor instances."""
    if solver is None:
        return []
    from mpiaco.outside.command import command_words

    given = solver if isinstance(solver, Outside) else Outside(solver)
    is_command = isinstance(given.program, str | Path | list | tuple)
    words = command_words(cast(Sequence[str], given.program)) if is_command else ()
    return [*words, given.space, given.forbidden, given.default]


class Prepared:
    """An outside solver whose files have been read. One serves every instance of a study."""

    def __init__(
        self, solver: SolverSource, space: SpaceSource | None = None, stored: Any = None
    ) -> None:
        """`stored` is an earlier stage's `record`, which supplies a missing space or timeout."""
        from mpiaco.outside import command, function

        given = solver if isinstance(solver, Outside) else Outside(solver)
        self._given, stored = given, stored or {}
        timeout = stored.get("timeout") if given.timeout is None else given.timeout
        if not (
            timeout is None or (isinstance(timeout, numbers.Real) and 0 < float(timeout) < math.inf)
        ):
            raise InputError(f"--timeout must be a number of seconds above 0, not {timeout!r}")
        self.timeout = None if timeout is None else float(timeout)
        self.space_source = space if given.space is None else given.space
        self.space = _space(self.space_source, given.forbidden, stored.get("space"))
        self._switches = {d.name: _switch(d) for d in self.space.dimensions} if self.space else {}
        self._place = Place(str(Path.cwd()))
        if callable(given.program):
            self.name, digest = function.name_and_digest(given.program)
        elif isinstance(given.program, str | Path | list | tuple):
            self._words = command.command_words(given.program)
            self.name, digest = _describe(self._words, self._switches)
        else:
            raise InputError(f"a solver is a function or a command, not {given.program!r}")
        limit = "" if timeout is None else f", timeout {timeout:g} s"
        self.identity = f"{self.name} (version {digest[:12]}{limit})"

    def record(self) -> dict[str, Any]:
        """What later stages inherit. It never holds a command: a study file runs nothing."""
        space = self.space.to_record() if self.space else None
        return {"name": self.name, "timeout": self.timeout, "space": space}

    def solver(self, problem: Problem) -> Solver:
        from mpiaco.outside import command, function

        if callable(self._given.program):
            return function.Caller(self._packed, problem, self.timeout)
        if not isinstance(problem, Opaque):
            raise InputError(f"a command needs the file of {problem.name}, not the loaded instance")
        return command.Runner(self._words, self._place, problem, self._switches, self.timeout)

    def typed(self, parameters: Parameters) -> dict[str, Value]:
        """The parameters with the names and types of the space. Others pass as they are."""
        known = {d.name: d for d in self.space.dimensions} if self.space else {}
        spellings = {fold(name): name for name in known} | {name: name for name in known}
        typed = {}
        for written, value in parameters.items():
            name = spellings.get(written, spellings.get(fold(written), written))
            if not isinstance(value, int | float | str) or value != value:
                raise InputError(f"{name} must be a number or a word, not {value!r}")
            typed[name] = _typed(known[name], value) if name in known else value
        return typed

    def complete(self, parameters: Parameters) -> dict[str, Value]:
        """The active parameters, with those that the space fixes."""
        if not self.space:
            return self.typed(parameters)
        single = {d.name: d.levels(1)[0] for d in self.space.dimensions if d.count == 1}
        complete = self.space.active({**single, **self.typed(parameters)})
        if rule := self.space.forbids(complete):
            raise InputError(f"this combination is forbidden: {rule}")
        return complete

    def default(self, fixed: Parameters) -> dict[str, Value]:
        """The stated default, then a function's own defaults, then the middle of each range."""
        stated = self._given.default or {}
        stated = read_configuration(stated) if isinstance(stated, str | Path) else stated
        chosen = self.typed({**self._own_defaults(), **stated}) | self.typed(fixed)
        if not self.space:
            return chosen
        space = self.space.fixing(chosen)
        middle = [0.5 if isinstance(d, Range) or d.ordered else 0.0 for d in space.dimensions]
        others = np.random.default_rng(0).random((200, len(middle)))
        for units in (middle, others):
            if allowed := next(filter(None, space.decode(units)), None):
                return self.complete({**chosen, **allowed})
        raise InputError("the default configuration is forbidden: give one with --default")

    def _own_defaults(self) -> dict[str, Value]:
        if callable(self._given.program) and self.space:
            with contextlib.suppress(ValueError, TypeError):
                return {
                    name: each.default
                    for name, each in inspect.signature(self._given.program).parameters.items()
                    if name in self.space.names and isinstance(each.default, int | float | str)
                }
        return {}

    @functools.cached_property
    def _packed(self) -> "Packed":
        from mpiaco.outside.function import Packed

        assert callable(self._given.program)
        return Packed.of(self._given.program)


def _space(source: SpaceSource | None, forbidden: str | Path | None, record: Any) -> Space | None:
    space = load_space(source) if source is not None else record and Space.from_record(record)
    if forbidden is None:
        return space
    if not space:
        raise InputError("--forbidden needs --parameters")
    space = with_forbidden(space, forbidden)
    return replace(space, forbidden=tuple(dict.fromkeys(space.forbidden)))


def _switch(dimension: Dimension) -> str:
    return f"--{dimension.name} " if dimension.switch is None else dimension.switch


def _typed(dimension: Dimension, value: Value) -> Value:
    number = as_number(value)
    if isinstance(dimension, Choice):
        same = (c for c in dimension.choices if number is not None and as_number(c) == number)
        spelt = (c for c in dimension.choices if str(c) == str(value))
        if (choice := next(spelt, next(same, None))) is None:
            choices = ", ".join(map(str, dimension.choices))
            raise InputError(f"{dimension.name} must be one of {choices}, not {value!r}")
        return choice
    if number is None or not math.isfinite(number) or (dimension.integer and number % 1):
        kind = "a whole number" if dimension.integer else "a number"
        raise InputError(f"{dimension.name} must be {kind}, not {quoted(str(value))}")
    return int(number) if dimension.integer else number


def _describe(words: Sequence[str], switches: Mapping[str, str]) -> tuple[str, str]:
    """A command's name, and a digest in which each file stands for its contents."""
    files = {word: Opaque.of(word) for word in words if os.path.isfile(word)}  # noqa: PTH113
    parts = [files[word].fingerprint if word in files else word for word in words]
    unusual = {name: text for name, text in switches.items() if text != f"--{name} "}
    digest = hashlib.sha256(json.dumps([parts, unusual]).encode()).hexdigest()
    return " ".join(Path(word).name if word in files else word for word in words), digest
