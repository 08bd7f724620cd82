"""The configuration against ParallelCluster's own schema, where there is no network to call AWS."""

from pathlib import Path

import pytest

from tests.cluster.network import network

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".venv-pcluster" / "bin" / "python"
CONFIGURATION = (ROOT / "slurm" / "parallelcluster.yaml").read_text()


@pytest.mark.skipif(not PYTHON.exists(), reason="there is no ParallelCluster: run .ci/system")
@pytest.mark.parametrize(
    ("right", "wrong", "verdict"),
    [
        ("", "", "fits the schema"),
        ("CapacityType: SPOT", "CapacityType: CHEAP", "CapacityType"),
        ("MinCount: 0", "MinCount: 99", "MinCount is above MaxCount"),
        ("Group:\n          Enabled: true", "Group: {Enabled: false}", "needs a placement group"),
    ],
)
def test_the_configuration_passes_and_a_spoilt_one_does_not(tmp_path, right, wrong, verdict):
    (path := tmp_path / "cluster.yaml").write_text(CONFIGURATION.replace(right, wrong))
    with network(tmp_path) as net:
        check = net.start(PYTHON, ROOT / "slurm" / "check_config.py", path)
        out, err = check.communicate(timeout=120)
    assert (check.returncode, err) == (2 if wrong else 0, "")
    assert verdict in out
