"""Instances: their files, their distances and their known optima."""

from mpiaco.problems.instance import Instance
from mpiaco.problems.known import EMBEDDED
from mpiaco.problems.load import load_instance, load_problem, load_tsp
from mpiaco.problems.opaque import Opaque
from mpiaco.problems.problem import Problem, is_proven, read_solution, write_solution
from mpiaco.problems.qap import Qap
from mpiaco.problems.records import from_record, to_record
from mpiaco.problems.tours import read_tour, write_tour

__all__ = [
    "EMBEDDED",
    "Instance",
    "Opaque",
    "Problem",
    "Qap",
    "from_record",
    "is_proven",
    "load_instance",
    "load_problem",
    "load_tsp",
    "read_solution",
    "read_tour",
    "to_record",
    "write_solution",
    "write_tour",
]
