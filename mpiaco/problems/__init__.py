"""Instances: their files, their distances and their known optima."""

from mpiaco.problems.instance import Instance, from_record, to_record
from mpiaco.problems.known import EMBEDDED
from mpiaco.problems.load import load_instance
from mpiaco.problems.tours import read_tour, write_tour

__all__ = [
    "EMBEDDED",
    "Instance",
    "from_record",
    "load_instance",
    "read_tour",
    "to_record",
    "write_tour",
]
