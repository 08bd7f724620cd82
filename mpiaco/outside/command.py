"""A program that follows irace's target-runner protocol."""

import contextlib
import hashlib
import os
import shlex
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outside.base import OutsideSolver, outcome_of, small
from mpiaco.outside.child import Child, Place, attempt
from mpiaco.problems import Opaque
from mpiaco.runs import NOT_RUN, Outcome, Parameters, Tick
from mpiaco.team import Team


@dataclass(frozen=True)
class Runner(OutsideSolver):
    """Calls `COMMAND CONFIG_ID INSTANCE_ID SEED INSTANCE SWITCHES...`, and reads `cost [time]`."""

    words: tuple[str, ...]
    place: Place
    instance: Opaque
    switches: Mapping[str, str]
    timeout: float | None

    def check(self, parameters: Parameters, copies: int = 1) -> None:
        if not shutil.which(self.words[0]):
            raise InputError(f"the solver {self.words[0]} cannot be run on {os.uname().nodename}")

    def command_line(self, parameters: Parameters, seed: int) -> list[str]:
        switches = arguments(parameters, self.switches)
        configuration = hashlib.sha256(repr(switches).encode()).hexdigest()
        numbers = int(configuration, 16), int(self.instance.fingerprint, 16), seed
        return [*self.words, *(str(small(n)) for n in numbers), self.instance.text, *switches]

    def run(self, parameters: Parameters, seed: int, team: Team, tick: Tick) -> Outcome:
        if team.rank:
            return NOT_RUN
        words = self.command_line(parameters, seed)
        outcome = attempt(lambda: self._call(words, tick))
        if outcome.failure:
            return outcome._replace(failure=f"{outcome.failure}\ncommand: {_joined(words)}")
        return outcome

    def _call(self, words: list[str], tick: Tick) -> Outcome:
        started = time.perf_counter()
        with contextlib.closing(Child(words, self.place)) as child:
            if status := child.wait(self.timeout, tick):
                raise child.crash(status, tick)
            last_line = child.stdout.strip().rpartition(b"\n")[2]
            try:
                cost, *rest = map(float, last_line.split())
                (seconds,) = rest or [time.perf_counter() - started]
            except ValueError:
                raise child.failure("its last line was not `cost` or `cost time`") from None
            return outcome_of(child, cost, seconds)


def arguments(parameters: Parameters, switches: Mapping[str, str]) -> list[str]:
    """Each switch joined to its value, in the order of `switches`. The default is `--name `.

    Spaces in a switch separate arguments. Those in a value do so only if it has no switch.
    """
    words = []
    for name in [*(n for n in switches if n in parameters), *sorted({*parameters} - {*switches})]:
        switch, value = switches.get(name, f"--{name} "), parameters[name]
        text = _positional(value) if type(value) is float else str(value)
        if not switch.strip():
            words += text.split()
        elif switch[-1].isspace():
            words += [*switch.split(), *([text] if text.strip() else [])]
        else:
            *first, last = switch.split()
            words += [*first, last + text]
    return words


def _positional(value: float) -> str:
    text = repr(value)  # Much the quicker, and the same digits.
    return np.format_float_positional(value, trim="-") if "e" in text else text.removesuffix(".0")


def command_words(command: str | Path | Sequence[str | Path]) -> tuple[str, ...]:
    """The command as a list, with the program's whole path. Text is split as a shell splits it."""
    if not isinstance(command, str | Path):
        words = list(map(str, command))
    elif isinstance(command, Path) or os.path.exists(command):  # noqa: PTH110, it may be too long
        words = [str(command)]
    else:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise InputError(f"cannot read the solver's command {command!r}: {error}") from None
    if not words:
        raise InputError("the solver's command is empty")
    local = str(Path(words[0]).absolute())
    if not (program := shutil.which(words[0]) or shutil.which(local)):
        if os.path.isfile(local):  # noqa: PTH113
            raise InputError(
                f"the solver {words[0]} is not executable: chmod +x it, or put its interpreter "
                f"first, as in 'python {words[0]}'"
            )
        raise InputError(f"no such program: {words[0]}")
    return str(Path(program).absolute()), *words[1:]


def _joined(words: list[str]) -> str:
    return " ".join(shlex.quote(word) if word.isprintable() else repr(word) for word in words)
