"""The instances of a tuning: from files and folders, with their names, labels and optima."""

import logging
import numbers
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from mpiaco.errors import InputError
from mpiaco.problems import Problem, load_problem
from mpiaco.problems.load import Source
from mpiaco.problems.opaque import name_of
from mpiaco.problems.sources import City, WithEnds, with_ends
from mpiaco.tables import fold, quoted, read_table
from mpiaco.words import counted, distinct

MOST_INSTANCES = 5000

Sources = Source | Iterable[Source]
Ends = tuple[City, City, bool]
ByInstance = str | Path | Mapping[str, Any]
"""A CSV file with a column `instance`, or a mapping from instances' names."""

_LIBRARY_FILE = re.compile(r"(?i).*\.(a?tsp|dat|qap)(\.gz)?")
_COMPANION = re.compile(r"(?i)(readme|licen[cs]e).*|.*(~|\.(sln|tour|md|h5|html|png|pdf)(\.gz)?)")

_log = logging.getLogger("mpiaco")


class Member(NamedTuple):
    problem: Problem
    path: Path | None


def gather(
    train: Sources,
    test: Sources,
    opaque: bool,
    others: Iterable[object],
    ends: Ends = (None, None, False),
) -> tuple[list[Member], list[Member]]:
    """Both sets, with a name of its own for each. No file among `others` counts as an instance."""
    used = {os.path.realpath(each) for each in others if isinstance(each, str | Path)}
    first, second = (_load(sources, opaque, used, ends) for sources in (train, test))
    if not first:
        raise InputError("name the instances to tune on: files, or folders of them")
    members = first + second
    for member in members:
        if not opaque and type(member.problem) is not type(first[0].problem):
            raise InputError(
                f"{first[0].problem.name} and {member.problem.name} are of different problems: "
                "tune the TSP and the QAP apart"
            )
    named = [
        member._replace(problem=replace(member.problem, name=name))
        if name != member.problem.name
        else member
        for member, name in zip(members, _names(members), strict=True)
    ]
    return named[: len(first)], named[len(first) :]


def labels_of(members: Sequence[Member], labels: ByInstance) -> list[str]:
    found = _look_up(members, labels, "label")
    for member, label in zip(members, found, strict=True):
        if label in (None, ""):
            source = "the labels" if isinstance(labels, Mapping) else labels
            raise InputError(f"there is no label for {quoted(member.problem.name)} in {source}")
    spellings: dict[str, str] = {}
    return [spellings.setdefault(fold(str(label)), str(label)) for label in found]


def optima_of(members: Sequence[Member], optima: ByInstance | None) -> list[float | None]:
    """The user's best known cost of each instance, or else ours."""
    if optima is None:
        return [member.problem.optimum for member in members]
    found = _look_up(members, optima, "optimum")
    if all(value is None for value in found):
        raise InputError(
            f"the optima name none of the instances, such as {members[0].problem.name}"
        )
    for member, value in zip(members, found, strict=True):
        if value is not None and not (
            isinstance(value, numbers.Real) and abs(float(value)) < 1e300
        ):
            raise InputError(f"the optimum of {member.problem.name} is {value!r}, not a number")
    return [
        member.problem.optimum if value is None else float(value)
        for member, value in zip(members, found, strict=True)
    ]


def held_out(
    train: list[Member], test: list[Member], share: float, seed: int
) -> tuple[list[Member], list[Member]]:
    """Move a share of the training instances, evenly spaced from a random start, to the tests."""
    if not (isinstance(share, int | float) and 0 < share < 1):
        raise InputError(f"--hold-out is a share between 0 and 1, such as 0.25, not {share!r}")
    if len(train) < 2:
        raise InputError("--hold-out needs two or more instances")
    count = min(max(round(share * len(train)), 1), len(train) - 1)
    start = np.random.default_rng([seed, 3]).integers(len(train))
    moved = ((start + np.arange(count) * len(train) // count) % len(train)).tolist()
    kept = [train[position] for position in np.delete(np.arange(len(train)), moved)]
    return kept, [train[position] for position in sorted(moved)] + test


def listed(sources: Sources) -> list[Any]:
    single = isinstance(sources, str | np.ndarray | WithEnds) or not isinstance(sources, Iterable)
    return (
        [sources] if single or hasattr(sources, "to_csv") else list(cast(Iterable[Source], sources))
    )


def _load(sources: Sources, opaque: bool, used: set[str], ends: Ends) -> list[Member]:
    found: dict[object, Any] = {}
    for source in listed(sources):
        if not isinstance(source, str | Path):
            found[len(found)] = source
        elif os.path.isdir(source):  # noqa: PTH112 (never raises)
            found |= {os.path.realpath(file): file for file in _inside(Path(source), opaque, used)}
        else:
            found[os.path.realpath(source)] = source
    if len(found) > MOST_INSTANCES:
        raise InputError(f"{len(found):,} instances are more than the limit of {MOST_INSTANCES:,}")
    return [
        Member(
            load_problem(with_ends(each, *ends), opaque),
            Path(each) if isinstance(each, str | Path) else None,
        )
        for each in found.values()
    ]


def _inside(folder: Path, opaque: bool, used: set[str]) -> list[Path]:
    """The instances in a folder and below it, in an order that no file system changes."""
    files = [file for file in _walk(folder) if os.path.realpath(file) not in used]
    files = [file for file in files if not _COMPANION.fullmatch(file.name)]
    if not opaque and (library := [f for f in files if _LIBRARY_FILE.fullmatch(f.name)]):
        if others := sorted(set(files) - set(library)):
            _log.info(
                f"{folder} holds TSPLIB or QAPLIB files, so its "
                f"{counted(len(others), 'other file')}, such as {others[0].name}, will not be read."
            )
        files = library
    if not files:
        raise InputError(f"the folder {folder} holds no instances")
    return sorted(files)


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None
    for entry in entries:
        if entry.name.startswith((".", "~$", "__MACOSX")) or entry.suffix == ".shards":
            continue
        if not entry.is_dir():
            yield entry
        elif not (entry.is_symlink() and folder.resolve().is_relative_to(entry.resolve())):
            yield from _walk(entry)


def _names(members: Sequence[Member]) -> list[str]:
    """Generators often give all their files one NAME. The file or its folder tells them apart."""
    names = [member.problem.name for member in members]
    for folders in (0, 1, 2):
        counts = Counter(names)
        for position, (_, path) in enumerate(members):
            if path and counts[names[position]] > 1:
                above = path.absolute().parts[-1 - folders : -1]
                names[position] = "/".join([*above, name_of(path)])
    return distinct(names)


def _look_up(members: Sequence[Member], source: ByInstance, column: str) -> list[Any]:
    """Each instance's value, by its name, or by its file's path with or without the suffix."""
    values = dict(source) if isinstance(source, Mapping) else _read(source, column)
    values = {str(key).replace("\\", "/").removeprefix("./"): v for key, v in values.items()}

    def keys(member: Member) -> Iterator[str]:
        if member.path:
            parts = member.path.absolute().parts
            for start in range(len(parts)):
                yield Path(*parts[start:]).as_posix()
                if start == len(parts) - 1:
                    yield member.problem.name
                yield Path(*parts[start:-1], name_of(member.path)).as_posix()
        yield member.problem.name

    counts = Counter(map(str.casefold, values))
    caseless = {key.casefold(): v for key, v in values.items() if counts[key.casefold()] == 1}
    own = {key for member in members for key in keys(member)}
    for key in own & values.keys():  # It is one instance's as written, and so no other's.
        caseless.pop(key.casefold(), None)

    def value(member: Member) -> Any:
        exact = [values[key] for key in keys(member) if key in values]
        alike = [caseless[key] for key in map(str.casefold, keys(member)) if key in caseless]
        return next(iter(exact + alike), None)

    return list(map(value, members))


def _read(path: str | Path, column: str) -> dict[str, Any]:
    table = read_table(path, ("instance", column))
    filled = [row for row, cell in enumerate(table[column].cells) if cell]
    names, cells = table["instance"].select(filled), table[column].select(filled)
    values: dict[str, Any] = {}
    given = cells.texts() if column == "label" else cells.numbers().tolist()
    for row, (name, value) in enumerate(zip(names.texts(), given, strict=True)):
        if not name or values.setdefault(name, value) != value:
            raise names.error(row, f"is listed twice, with another {column}")
    return values
