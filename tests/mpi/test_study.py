"""The Python API, called by every rank."""

import pytest

import mpiaco
from mpiaco.parallel import world

pytestmark = pytest.mark.mpi(min_size=2)

STUDY = {"sampler": "random", "samples": 5, "explore_runs": 2, "runs": 3, "confirm_runs": 4}


def same_on_all_ranks(value):
    return all(other == value for other in world().comm.allgather(value))


def test_every_rank_gets_the_same_answer_at_every_group_size(tmp_path):
    answers = [
        mpiaco.eee(
            study=tmp_path / f"{size}.h5",
            ranks_per_colony=size,
            bootstrap=20,
            report=False,
            **STUDY,
        ).as_json()
        for size in range(1, world().size + 1)
    ]
    assert same_on_all_ranks(answers[0])
    for answer in answers:
        del answer["needed"]["seconds"]  # the one figure that comes from a clock
    assert all(answer == answers[0] for answer in answers)
    assert (tmp_path / "1.h5").exists() == (world().rank == 0)


def test_bad_input_is_raised_on_every_rank_and_the_job_goes_on():
    with pytest.raises(mpiaco.InputError, match="rho"):
        mpiaco.solve(rho=2)
    solved = mpiaco.solve(algorithm="as", iterations=3, runs=5)
    assert mpiaco.score("berlin52", solved.solution).cost == solved.best
    assert same_on_all_ranks(solved.as_json())
