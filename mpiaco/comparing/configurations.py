"""The configurations of a comparison: options, or the winners of studies."""

import logging
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from mpiaco.colony.options import BUDGETS
from mpiaco.errors import InputError
from mpiaco.problems import Problem
from mpiaco.runs import Parameters, Value
from mpiaco.study.methods import Method
from mpiaco.study.protocol import PRESETS
from mpiaco.study.setup import given_options
from mpiaco.study.store import Study, read_study
from mpiaco.tuning.recommend import recommendation
from mpiaco.tuning.stored import is_tuning
from mpiaco.words import distinct

Given = str | Path | Mapping[str, Value | None]
"""Words such as "mmas rho=0.1", a study's file, or options."""
Configurations = Sequence[Given] | Mapping[str, Given]
"""With their names, if a mapping."""

_log = logging.getLogger("mpiaco")


class Configuration(NamedTuple):
    name: str
    options: Parameters
    study: Study | None
    """The study whose winner lies beneath the options."""

    def on(self, problem: Problem, method: Method) -> dict[str, Value]:
        """Its own options, over the winner's with its budget."""
        if own := [name for name in method.budgets if name in self.options]:
            raise InputError(f"all configurations get one budget: give --{own[0]} for them all")
        winner = _winner(self.study, problem, method) if self.study else {}
        return {**winner, **self.options}


def read_configurations(given: Configurations, algorithms: Sequence[str]) -> list[Configuration]:
    """`algorithms` are the words that may stand for algorithm=WORD."""
    if isinstance(given, str | os.PathLike) or len(given) < 2:
        raise InputError(
            "compare needs two or more configurations, such as --config as --config 'mmas rho=0.1'"
        )
    if isinstance(given, Mapping):
        found = [_read(each, algorithms)._replace(name=str(name)) for name, each in given.items()]
    else:
        found = [_read(each, algorithms) for each in given]
    names = distinct(each.name for each in found)
    return [each._replace(name=name) for each, name in zip(found, names, strict=True)]


def _read(given: Given, algorithms: Sequence[str]) -> Configuration:
    if isinstance(given, Mapping):
        options = given_options(given)
        words = (str(v) if name == "algorithm" else f"{name}={v}" for name, v in options.items())
        return Configuration(" ".join(words) or "defaults", options, None)
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"a configuration is words, a study's file or a mapping, not {given!r}")
    if isinstance(given, os.PathLike) or _is_study(given, algorithms):
        return Configuration(str(given), {}, read_study(given))
    named = re.fullmatch(r"([^:=]+):(.*)", given, re.DOTALL)
    name, text = (named[1].strip(), named[2].strip()) if named else ("", given.strip())
    options, study = _parse(text, algorithms)
    if name.lower() in algorithms and study is None:
        options.setdefault("algorithm", name)
    return Configuration(name or text or "defaults", options, study)


def _is_study(word: str, algorithms: Sequence[str]) -> bool:
    return word.lower() not in algorithms and os.path.isfile(word)  # noqa: PTH113 (never raises)


def _parse(text: str, algorithms: Sequence[str]) -> tuple[dict[str, Value], Study | None]:
    """Words are NAME=VALUE, --NAME VALUE, an algorithm or a study, between spaces or commas."""
    if _is_study(text, algorithms):
        return {}, read_study(text)
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r\n,", True, ""
    try:
        words = iter(list(lexer))
    except ValueError as error:
        raise InputError(f"cannot read the configuration {text!r}: {error}") from None
    options: dict[str, Value] = {}
    study = None
    for word in words:
        name, equals, value = word.partition("=")
        if word.lower() in algorithms:
            name, value = "algorithm", word
        elif word.startswith("--") and not equals:
            value = next(words, "")
        elif study is None and (_is_study(word, algorithms) or word.endswith(".h5")):
            study = read_study(word)
            continue
        name = name.removeprefix("--").replace("-", "_")
        if not (name and value):
            kinds = f", an algorithm ({', '.join(algorithms)})" if algorithms else ""
            raise InputError(
                f"in the configuration {text!r}, {word!r} is not NAME=VALUE{kinds} or its one study"
            )
        if name in options:
            raise InputError(f"the configuration {text!r} gives {name} twice")
        options[name] = value
    return options, study


def _winner(study: Study, problem: Problem, method: Method) -> Parameters:
    """What the study chose or fixed. Other options take their defaults for this instance."""
    if "confirm" not in study.stages:
        if not is_tuning(study):
            raise InputError(f"{study.path} has no winner: run exploit, eee or tune on it first")
        advice = recommendation(study, problem, method)
        for note in advice.notes:
            _log.info(f"{study.path}: {note}")
        return advice.parameters
    if is_tuning(study):
        _log.info(f"{study.path} holds a tuning too, but it is exploit's winner that is compared.")
    settings = study.stages["exploit"].settings
    if (solver := settings.get("solver")) != method.identity:
        ours = "our own colonies"
        raise InputError(
            f"{study.path} is a study of {solver or ours}, not {method.identity or ours}"
        )
    (winner,) = study.stages["confirm"].tuples.values()
    preset = PRESETS[settings["preset"]].colony if settings.get("preset") else {}
    chosen = {"algorithm", *BUDGETS, *preset, *settings["colony"], *settings["varied"]}
    # --alpha fixes each caste's alpha.
    return {n: v for n, v in winner.items() if n in chosen or n.rpartition("_")[2] in chosen}
