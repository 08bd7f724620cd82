import pytest

from mpiaco.colony import needs
from mpiaco.colony.solver import Colony
from mpiaco.errors import InputError
from mpiaco.memory import cgroup_limits
from tests.colony.plain import scattered


def test_limits_come_from_the_own_group_and_those_above(tmp_path):
    assert cgroup_limits(tmp_path) == []
    files = {
        "proc/self/cgroup": "5:cpu:/other\n4:memory:/old\n0::/slurm/job/step\n",
        "sys/fs/cgroup/memory/old/memory.limit_in_bytes": "3000\n",
        "sys/fs/cgroup/slurm/job/step/memory.max": "max\n",
        "sys/fs/cgroup/slurm/job/memory.max": "2000\n",
        "sys/fs/cgroup/other/memory.max": "1\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert cgroup_limits(tmp_path) == [3000, 2000]


def test_a_node_is_refused_more_dense_colonies_than_it_holds(monkeypatch):
    monkeypatch.setattr(needs, "available_memory", lambda: 2e9)
    colony = Colony(scattered(5000))
    colony.check({}, copies=3)
    with pytest.raises(InputError, match=r"needs 0.7 GB a rank; 4 would not.*at most 3.*focused"):
        colony.check({}, copies=4)
