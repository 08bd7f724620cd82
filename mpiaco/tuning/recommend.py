"""The configuration that a tuning has for an instance, which it need not have seen."""

import contextlib
import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mpiaco.errors import InputError
from mpiaco.parallel import collective
from mpiaco.problems import Opaque, Problem, Qap, load_problem
from mpiaco.problems.load import Source
from mpiaco.problems.sources import City, with_ends
from mpiaco.runs import Parameters
from mpiaco.study.methods import Method, method_for
from mpiaco.study.outside import Prepared, SolverSource
from mpiaco.study.protocol import DEFAULT_INSTANCE
from mpiaco.study.store import Study, read_study, read_tallies
from mpiaco.tuning import clustering, probing
from mpiaco.tuning.features import matrix, structure
from mpiaco.tuning.stored import finished_settings, switches_of

_FAR_IN_SIZE = 2


@dataclass(frozen=True)
class Recommendation:
    instance: str
    parameters: Parameters
    """As keywords of `solve`, with the budget that they were tuned for."""
    arguments: str
    """The same, for a command line."""
    cluster: int
    nearest: str | None
    """The training instance that is most like it."""
    unlike: bool
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@collective
def recommend(
    instance: Source | None = None,
    *,
    start: City = None,
    end: City = None,
    open: bool = False,
    study: str | Path | None = None,
    solver: SolverSource | None = None,
) -> Recommendation:
    """Map an instance to its cluster. The study is only read.

    An outside `solver` is needed where the study told instances apart by probing runs.
    """
    stored = read_study(study or _only_tuning())
    settings = finished_settings(stored)
    instance = with_ends(instance, start, end, open)
    problem = load_problem(
        DEFAULT_INSTANCE if instance is None else instance, isinstance(stored.instances[0], Opaque)
    )
    outside = None if solver is None else Prepared(solver, stored=settings["outside"])
    method = method_for(problem, outside) if outside or not settings["solver"] else None
    return recommendation(stored, problem, method)


def recommendation(study: Study, problem: Problem, method: Method | None) -> Recommendation:
    """`method` is None for an outside solver that is not at hand."""
    settings = finished_settings(study)
    rows, train = settings["instances"], study.instances[: settings["training"]]
    if method and method.identity != settings["solver"]:
        ours = "our own colonies"
        raise InputError(
            f"{study.path} is a tuning of {settings['solver'] or ours}, "
            f"not {method.identity or ours}"
        )
    if isinstance(problem, Qap) != isinstance(train[0], Qap):
        kind = "QAP" if isinstance(train[0], Qap) else "TSP"
        raise InputError(f"{study.path} is a tuning for the {kind}, and {problem.name} is not one")

    same = (n for n, each in enumerate(train) if each.fingerprint == problem.fingerprint)
    near, notes = next(same, None), []
    if near is None and (described := _describe(study, problem, method)):
        known = matrix([*(row["features"] for row in rows[: len(train)]), described])
        (near,), (far,) = clustering.nearest(known[:-1], known[-1:])
        notes += [f"{problem.name} is unlike any training instance."] * far
    cluster = rows[near or 0]["cluster"]
    sizes = [each.size for each, row in zip(train, rows, strict=False) if row["cluster"] == cluster]
    if not min(sizes) / _FAR_IN_SIZE <= problem.size <= max(sizes) * _FAR_IN_SIZE:
        span = f"{min(sizes):,}" + f" to {max(sizes):,}" * (min(sizes) < max(sizes))
        notes.append(
            f"{problem.name} has size {problem.size:,}, and the parameters and their budget were "
            f"tuned at size {span}."
        )
    parameters = study.stages["check"].tuples[cluster + 1]
    if method:
        try:
            method.complete(parameters)
        except InputError as error:
            raise InputError(f"the tuned parameters do not suit {problem.name}: {error}") from None
    words = arguments(parameters, switches_of(settings))
    nearest = None if near is None else rows[near]["name"]
    return Recommendation(problem.name, parameters, words, cluster, nearest, bool(notes), notes)


def arguments(parameters: Parameters, switches: Mapping[str, str] | None) -> str:
    """The parameters as `solve` takes them or, with its `switches`, as an outside solver does."""
    if switches is None:
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in parameters.items())
    from mpiaco.outside.command import arguments as words

    return shlex.join(words(parameters, switches))


def _describe(study: Study, problem: Problem, method: Method | None) -> dict[str, float] | None:
    settings = study.stages["check"].settings
    if settings["features"] != "probes":
        return structure(problem) if settings["features"] else None
    if method:
        probes = list(study.stages["probe"].tuples.values())
        return probing.describe_unstored(probes, problem, method, settings["seed"])
    if len(study.stages["check"].tuples) > 2:
        raise InputError(f"placing {problem.name} takes a few probing runs: give the --solver")
    return None


def _only_tuning() -> Path:
    found = []
    for path in sorted(Path("results").glob("*.h5")):
        with contextlib.suppress(InputError):
            found += [path] * ("tune" in read_tallies(path))
    if len(found) != 1:
        there = ", ".join(map(str, found)) or "there is none in results/"
        raise InputError(f"name the tuning with --study: {there}")
    return found[0]
