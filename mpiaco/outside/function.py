"""A Python function as a solver.

It runs in a process beside each rank, which lives from run to run. So it can crash, hang or be
stopped in any library, and the rank stays free to hand out work.
"""

import contextlib
import functools
import hashlib
import inspect
import os
import pickle
import secrets
import sys
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType
from typing import Any, BinaryIO, Self

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outside import host
from mpiaco.outside.base import OutsideSolver, outcome_of, small
from mpiaco.outside.child import Child, Failed, Place, attempt
from mpiaco.problems import Opaque, Problem
from mpiaco.runs import NOT_RUN, Outcome, Parameters, Tick
from mpiaco.team import Team


@dataclass(frozen=True)
class Packed:
    """A function as it travels. One from a script or a notebook takes its code along."""

    pickled: bytes
    import_path: list[str]
    folder: str
    token: str

    @classmethod
    def of(cls, function: Callable[..., Any]) -> Self:
        import cloudpickle

        try:
            pickled = cloudpickle.dumps(function)
        except Exception as error:
            raise InputError(
                f"the solver cannot be sent to another process ({error}): "
                "open files and connections inside the function"
            ) from None
        return cls(pickled, list(sys.path), str(Path.cwd()), secrets.token_hex(8))


class _Host:
    """A rank's process for one function. It starts when needed, and again after a crash."""

    def __init__(self, packed: Packed) -> None:
        self._packed = packed
        self._running: contextlib.ExitStack | None = None

    def call(self, caller: "Caller", parameters: Parameters, seed: int, tick: Tick) -> Outcome:
        problem = caller.instance
        instance = problem.text if isinstance(problem, Opaque) else problem
        key = f"{problem.fingerprint} {getattr(problem, 'text', problem.name)}"
        try:
            if not self._running:
                self._start(tick)
            self._child.stdout.clear()
            self._child.stderr.clear()
            with contextlib.suppress(BrokenPipeError):
                news = None if key in self._sent else instance
                host.send(self._orders, (key, news, small(seed), dict(parameters)))
            self._sent.add(key)
            answer = self._answer(caller.timeout, tick)
        except BaseException:
            if self._running:
                self._running.close()
            self._running = None
            raise
        if isinstance(answer, str):
            raise self._child.failure(f"it raised {answer}")
        return outcome_of(self._child, *answer)

    def _start(self, tick: Tick) -> None:
        self._running = stack = contextlib.ExitStack()
        weakref.finalize(self, stack.close)
        (their_orders, self._orders), (self._answers, their_answers) = _pipe(), _pipe()
        stack.enter_context(self._orders)
        stack.enter_context(self._answers)
        with their_orders, their_answers:
            ends = their_orders.fileno(), their_answers.fileno()
            words = [sys.executable, "-P", host.__file__, *map(str, ends)]
            self._child = Child(words, Place(self._packed.folder), ends)
        stack.callback(self._child.close)
        self._sent: set[str] = set()
        with contextlib.suppress(BrokenPipeError):
            host.send(self._orders, self._packed.import_path)
            host.send(self._orders, self._packed.pickled)
        try:
            self._answer(None, tick)  # Imports do not count against the timeout.
        except Failed as failure:
            raise InputError(f"the solver cannot be loaded in another process: {failure}") from None

    def _answer(self, timeout: float | None, tick: Tick) -> Any:
        if (status := self._child.wait(timeout, tick, self._answers.fileno())) is None:
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                return pickle.load(self._answers)
            status = self._child.wait(timeout, tick)
        raise self._child.crash(status or 0, tick)


def _pipe() -> tuple[BinaryIO, BinaryIO]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb", 0)


_hosts: "weakref.WeakValueDictionary[str, _Host]" = weakref.WeakValueDictionary()
"""The solvers of all instances share a host, which ends with the last of them."""


@dataclass
class Caller(OutsideSolver):
    """Calls `function(instance, seed, **parameters)`."""

    packed: Packed
    instance: Problem
    timeout: float | None
    _host: _Host | None = field(default=None, init=False)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_host": None}

    def run(self, parameters: Parameters, seed: int, team: Team, tick: Tick) -> Outcome:
        if team.rank:
            return NOT_RUN
        self._host = self._host or _hosts.setdefault(self.packed.token, _Host(self.packed))
        return attempt(functools.partial(self._host.call, self, parameters, seed, tick))


def name_and_digest(function: Callable[..., Any]) -> tuple[str, str]:
    """Its name, and a digest of its code and of the plain values that the code refers to."""
    digest = hashlib.sha256()
    for part in _parts(function, getattr(function, "__module__", None), {}):
        digest.update(part.encode(errors="replace") + b"\0")
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__), digest.hexdigest()


def _parts(value: Any, module: str | None, seen: dict[int, Any]) -> Iterator[str]:
    """Text that is the same in every process, which neither a pickle nor a repr is."""
    if value is None or isinstance(value, int | float | complex | str | bytes | Path | np.generic):
        yield repr(value)
        return
    if id(value) in seen:
        return
    seen[id(value)] = value
    members: list[Any] = []
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, set | frozenset):
        yield from sorted("".join(_parts(member, module, {})) for member in value)
    elif isinstance(value, list | tuple | dict):
        members = list(value.items() if isinstance(value, dict) else value)
    elif isinstance(value, functools.partial):
        members, module = [value.func, value.args, value.keywords], value.func.__module__
    elif inspect.ismethod(value):
        members = [value.__func__, value.__self__]
    elif isinstance(value, CodeType):
        members = [value.co_code, value.co_consts, value.co_names]
    elif inspect.isfunction(value) and value.__module__ == module:
        names = sorted(_names(value.__code__) & value.__globals__.keys())
        members = [value.__code__, value.__defaults__, value.__kwdefaults__]
        members += [cell.cell_contents for cell in value.__closure__ or ()]
        members += [value.__globals__[name] for name in names]
    elif inspect.isclass(value) and value.__module__ == module:
        members = [member for member in vars(value).values() if inspect.isfunction(member)]
    elif type(value).__module__ == module:
        members = [type(value), getattr(value, "__dict__", None)]
    elif not inspect.ismodule(value):
        members = [getattr(value, name, None) for name in ("__name__", "fingerprint", "py_func")]
    for member in members:
        yield from _parts(member, module, seen)


def _names(code: CodeType) -> set[str]:
    inner = (_names(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)
