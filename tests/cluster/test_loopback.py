"""A job on one machine listens on loopback alone, also where there is another interface."""

import sys

import pytest

from mpiaco.parallel.local import launcher
from tests.cluster.network import network

LIST = "import os; from mpiaco import parallel; parallel.world().rank or os.system('ss -Hltun')"


@pytest.mark.parametrize(
    ("command", "layer", "hosts"),
    [
        ([], "ofi", set()),
        (launcher(2), "ofi", {"127.0.0.1"}),
        (launcher(2), "ucx", {"127.0.0.1"}),
        (["mpirun", "-n", 2], "ofi", {"127.0.0.1", "0.0.0.0"}),  # Why we have a launcher.
    ],
)
def test_what_listens(tmp_path, mpich, command, layer, hosts):
    with network(tmp_path, "one") as net:
        for name in ("UCX_TLS", "UCX_NET_DEVICES", "FI_PROVIDER"):
            del net.environment[name]
        found = net.run(
            *command, sys.executable, "-c", LIST, host="one", MPIR_CVAR_CH4_NETMOD=layer
        )
    assert {line.split()[4].rpartition(":")[0] for line in found.splitlines()} == hosts
