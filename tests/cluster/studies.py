"""What the tests of whole jobs ask of a study."""

import hashlib
import time

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outcomes import COLUMNS, RAGGED_COLUMNS
from mpiaco.study.store import count_runs, read_study


def contents(path):
    """Each stage's tuples, and a digest of every column of its runs but their times."""
    study = read_study(path)
    return {
        name: {"tuples": stage.tuples, **digests(study.outcomes(name))}
        for name, stage in study.stages.items()
    }


def digests(runs):
    found = {"runs": len(runs)}
    for name in set(COLUMNS) - {"seconds"}:
        column = getattr(runs, name)
        if name in RAGGED_COLUMNS:
            column = np.concatenate([column.offsets, column.values], dtype=float)
        found[name] = hashlib.sha256(column.tobytes()).hexdigest()
    return found


def timeless(answer):
    """A command's JSON without what depends on the clock or on the study's name."""
    if isinstance(answer, dict):
        return {
            name: timeless(value)
            for name, value in answer.items()
            if not name.endswith("seconds") and name not in ("study", "report")
        }
    return list(map(timeless, answer)) if isinstance(answer, list) else answer


def saved_runs(path):
    try:
        return sum(count_runs(path).values())
    except InputError as error:
        assert "There is no study" in str(error)
        return 0


def wait_for(condition, job=None, seconds=180, nap=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        assert job is None or job.poll() is None, job.communicate()
        assert time.monotonic() < deadline
        time.sleep(nap)
