"""A problem as strings, numbers and arrays, for a study file."""

from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

from mpiaco.problems.instance import Instance
from mpiaco.problems.metrics import EXPLICIT
from mpiaco.problems.opaque import Opaque
from mpiaco.problems.problem import Problem
from mpiaco.problems.qap import Qap


def to_record(problem: Problem) -> dict[str, Any]:
    if isinstance(problem, Instance):
        return _tsp_record(problem)
    return {"kind": "qap" if isinstance(problem, Qap) else "opaque", **asdict(problem)}


def from_record(record: Mapping[str, Any]) -> Problem:
    """The problem that `to_record` described. Its optimum is the one that was recorded."""
    match record.get("kind"):
        case "qap":
            problem = Qap.from_matrices(record["flows"], record["distances"], record["name"])
            return replace(problem, optimum=record["optimum"], proven=record["proven"])
        case "opaque":
            return Opaque(**{name: value for name, value in record.items() if name != "kind"})
    return _tsp_from(record)


def _tsp_record(instance: Instance) -> dict[str, Any]:
    values = {each.name: getattr(instance, each.name) for each in fields(instance)}
    return {
        name: value for name, value in values.items() if value is not None and name != "details"
    }


def _tsp_from(record: Mapping[str, Any]) -> Instance:
    name, metric, display = str(record["name"]), str(record["metric"]), record.get("display")
    if metric == EXPLICIT:
        instance = Instance.from_matrix(
            record["matrix"], name, display, bool(record.get("own_units"))
        )
    else:
        instance = Instance.from_coordinates(record["coordinates"], name, metric, display)
    if "names" in record:
        instance = instance.with_names(record["names"])
    if "trails" in record:
        instance = instance.with_trails(record["trails"])
    instance = instance.with_ends(record.get("start"), record.get("end"), record.get("open", False))
    optimum, tour = record.get("optimum"), record.get("optimal_tour")
    return replace(
        instance,
        optimum=None if optimum is None else float(optimum),
        optimal_tour=None if tour is None else instance.checked_tour(tour),
    )
