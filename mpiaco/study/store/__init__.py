"""The study file: one HDF5 file, and immutable shards beside it while a job runs."""

from mpiaco.study.store.claim import Holder, holder_of
from mpiaco.study.store.contents import Stage, Study, Tally
from mpiaco.study.store.reader import count_runs, read_study, read_tallies
from mpiaco.study.store.writer import Writer, claim_study

__all__ = [
    "Holder",
    "Stage",
    "Study",
    "Tally",
    "Writer",
    "claim_study",
    "count_runs",
    "holder_of",
    "read_study",
    "read_tallies",
]
