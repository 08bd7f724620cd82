"""The study file: one HDF5 file, and immutable shards beside it while a job runs."""

from mpiaco.study.store.claim import is_claimed
from mpiaco.study.store.contents import Stage, Study
from mpiaco.study.store.reader import count_runs, read_study
from mpiaco.study.store.writer import Writer, claim_study

__all__ = ["Stage", "Study", "Writer", "claim_study", "count_runs", "is_claimed", "read_study"]
