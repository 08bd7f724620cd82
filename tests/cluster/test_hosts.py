"""Jobs over three hosts that talk TCP, of which only the first sees the input and the study."""

import json
import shlex
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from mpiaco.study.store import read_study
from tests.cluster.network import network, require
from tests.cluster.studies import contents, digests, saved_runs, timeless, wait_for

SILENCE = 4

# In the place of ssh. It hides the working folder's files.
REMOTE_SHELL = """#!/bin/sh
[ "$1" = -x ] && shift
host=$1
shift
exec {enter} "$host" sh -c 'mount -t tmpfs none "$PWD" && cd "$PWD" && eval "$0"' "$*"
"""


@pytest.fixture
def hosts(tmp_path_factory, in_tmp_path):
    require("mpirun")
    with network(tmp_path_factory.mktemp("hosts"), "one", "two", "three") as made:
        yield made


def start(hosts, line, places="one:1,two:2,three:1", **environment):
    remote = hosts.script("remote", REMOTE_SHELL.format(enter=shlex.quote(str(hosts.enter))))
    ranks = sum(int(place.partition(":")[2]) for place in places.split(","))
    launcher = ["mpirun", "-launcher-exec", remote, "-iface", "eth0", "-hosts", places, "-n", ranks]
    command = [*launcher, sys.executable, "-m", "mpiaco", *line.split()]
    return hosts.start(*command, host="one", **environment)


@pytest.mark.parametrize("group", [1, 4])
def test_three_hosts_make_the_study_of_one_process(hosts, cli, group):
    matrix = np.random.default_rng(1).integers(1, 1000, (520, 520))
    header = "TYPE: ATSP\nDIMENSION: 520\nEDGE_WEIGHT_TYPE: EXPLICIT\n"
    header += "EDGE_WEIGHT_FORMAT: FULL_MATRIX\nEDGE_WEIGHT_SECTION"
    np.savetxt("own.atsp", matrix, "%d", header=header, comments="")
    line = "explore own.atsp --sampler random --samples 4 --runs 2 --ants 9 --iterations 3 --json"
    line += " --local-search or-opt"  # Or the study would begin with a search for the optimum.
    alone = cli(f"{line} --study alone.h5")

    job = start(hosts, f"{line} --study job.h5 --ranks-per-colony {group}")
    out, err = job.communicate(timeout=180)
    assert job.returncode == 0, err
    assert timeless(json.loads(out)) == timeless(json.loads(alone.stdout))
    assert contents("job.h5") == contents("alone.h5")
    # The matrix crossed the network once for each other host, though `two` has two ranks.
    assert 2 < hosts.bytes_sent("one") / (8 * matrix.size) < 2.9


@pytest.mark.parametrize("group", [1, 3])
def test_a_host_that_is_cut_off_ends_the_job_and_the_study_is_intact(
    hosts, cli, group, record_property
):
    line = "explore --sampler random --samples 1 --ants 24 --iterations 5 --runs"
    job = start(
        hosts,
        f"{line} 1000000 --study job.h5 --ranks-per-colony {group}",
        "one:1,two:1,three:1" if group > 1 else "one:1,two:1,three:2",
        MPIACO_SILENCE_SECONDS=str(SILENCE),
        MPIACO_SAVE_SECONDS="0.1",
    )
    wait_for(lambda: saved_runs("job.h5"), job)
    hosts.cut_off("three")
    cut, before = time.monotonic(), saved_runs("job.h5")
    err = job.communicate(timeout=120)[1]
    wait_for(lambda: not hosts.ranks(), seconds=60)
    record_property("seconds from the cut to the end", time.monotonic() - cut)
    assert job.returncode and f"three has been silent for {SILENCE} s" in err

    saved = read_study(Path("job.h5")).outcomes("explore")
    assert len(saved) >= before
    cli(f"{line} 50 --study alone.h5")
    early = saved.select(saved.run < 50)
    assert len(early)
    assert digests(early) == digests(read_study("alone.h5").outcomes("explore").select(early.run))
    assert cli(f"{line} 50 --study job.h5").returncode == 0
    assert contents("job.h5")["explore"] == contents("alone.h5")["explore"]
