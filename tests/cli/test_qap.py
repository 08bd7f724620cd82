"""A QAPLIB file through every command."""

import json
from pathlib import Path

import numpy as np
import pytest

from mpiaco.study.store import read_study

EEE = (
    "eee plant.dat --sampler sobol --samples 8 --explore-runs 2 --top 2 --runs 6 "
    "--confirm-runs 20 --bootstrap 50 --evaluations 300 --json"
)


@pytest.fixture(autouse=True)
def matrices(in_tmp_path):
    both = np.random.default_rng(0).integers(0, 50, (2, 14, 14))
    np.savetxt("plant.dat", both.reshape(-1, 14), "%d", header="14", comments="")
    return both


def answer(done):
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    found.get("needed", {}).pop("seconds", None)
    return found


def test_solve_writes_what_score_reads(cli, matrices):
    found = answer(cli("solve plant.dat --evaluations 2000 --output best.sln --json"))
    place = found["solution"]
    assert found["best"] == (matrices[0] * matrices[1][np.ix_(place, place)]).sum()
    assert answer(cli("score plant.dat best.sln --json"))["cost"] == found["best"]


def test_a_study_is_the_same_on_any_ranks_and_is_reported(cli, launch):
    job = launch(f"{EEE} --no-report --study job.h5 --ranks-per-colony 2", 3)
    assert answer(job) == answer(cli(f"{EEE} --no-report --study alone.h5"))
    shared, alone = (read_study(Path(name)).outcomes("explore") for name in ("job.h5", "alone.h5"))
    assert len(set(alone.cost)) > 3
    assert all(np.array_equal(shared.solution(row), alone.solution(row)) for row in range(16))
    assert cli("report --study job.h5 --output job.html").returncode == 0
    assert "tabu_moves" in Path("job.html").read_text()


def test_compare(cli):
    done = cli("compare plant.dat -c 'tabu: ants=5' -c local_search=none --evaluations 500")
    assert done.returncode == 0 and "tabu is better" in " ".join(done.stdout.split()), done


@pytest.mark.parametrize("words", ["--beta 2", "--algorithm as", "--start 1", "--plot a.png"])
def test_what_only_a_tour_has_is_refused(cli, words):
    assert cli(f"solve plant.dat {words}").returncode == 2
