import contextlib
import os
import pickle
import subprocess
import sys

import pytest

from mpiaco.outside.child import Child, Place


def environment_in(place):
    with contextlib.closing(Child(["env"], place)) as child:
        assert child.wait(10, lambda: False) == 0
        return child.stdout.decode().splitlines()


def test_what_mpi_sets_behind_pythons_back_is_not_inherited(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py.MPI", sys.modules.get("mpi4py.MPI"))
    os.putenv("PMIX_UNSEEN", "1")
    try:
        assert "PMIX_UNSEEN=1" not in environment_in(Place(str(tmp_path)))
    finally:
        os.unsetenv("PMIX_UNSEEN")


def test_a_place_does_not_take_its_environment_to_another_rank(tmp_path, monkeypatch):
    monkeypatch.setenv("PMI_RANK", "0")
    monkeypatch.setenv("NODE", "first")
    place = Place(str(tmp_path))
    assert "NODE=first" in environment_in(place)
    monkeypatch.setenv("NODE", "second")
    assert "NODE=second" in environment_in(pickle.loads(pickle.dumps(place)))


KILLED_AT_ONCE = """
import os, pathlib, subprocess
from mpiaco.outside import child

def start_and_die(*arguments, **options):
    pathlib.Path("pids").write_text(str(start(*arguments, **options).pid))
    os.kill(os.getpid(), 9)

child._warden()
start, subprocess.Popen = subprocess.Popen, start_and_die
child.Child(["sleep", "30"], child.Place("."))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_child_ends_with_a_rank_that_is_killed_while_starting_it(tmp_path, living):
    done = subprocess.run([sys.executable, "-c", KILLED_AT_ONCE], cwd=tmp_path, check=False)
    assert done.returncode == -9
    assert not living(tmp_path / "pids", seconds=10)
