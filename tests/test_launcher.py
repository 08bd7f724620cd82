"""bin/mpiaco, in a copy of the checkout whose set-up installs nothing."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PYTHON = shlex.quote(sys.executable)

pytestmark = pytest.mark.usefixtures("mpich")


@pytest.fixture
def launcher(tmp_path, in_tmp_path):
    """The script. Its .venv stands for this environment, and notes each install and each rank."""
    checkout = tmp_path / "a checkout"
    shutil.copytree(ROOT / "bin", checkout / "bin")
    shutil.copy(ROOT / "pyproject.toml", checkout)
    tools = checkout / ".venv/bin"
    tools.mkdir(parents=True)
    (tools.parent / "pyvenv.cfg").touch()
    for name, script in {
        "python": f'[ "$3" = install ] || exec {PYTHON} "$@"; echo chatter | tee -a installs',
        "mpiaco": f'echo rank >>ranks; exec {PYTHON} -m mpiaco "$@"',
    }.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    return checkout / "bin/mpiaco"


def start(launcher, line):
    settings = {**os.environ, "MPIACO_RANKS": "3", "PYTHON": sys.executable}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([launcher, *shlex.split(line)], env=settings, text=True, **pipes)


def lines(name):
    return len(Path(name).read_text().splitlines())


def test_it_sets_up_once_and_again_when_the_dependencies_change(launcher):
    for installs in (1, 1, 2):
        if installs == 2:
            (launcher.parent.parent / "pyproject.toml").write_text("changed")
        assert start(launcher, "--version").communicate(timeout=60)[0].startswith("mpiaco ")
        assert lines("installs") == installs
    assert lines("ranks") == 3  # one for each command


def test_it_launches_the_ranks_and_passes_on_their_status(launcher):
    job = start(launcher, "solve 'no such.tsp'")
    out, err = job.communicate(timeout=60)
    assert (job.returncode, out, lines("ranks")) == (2, "", 3)
    assert err.count("no such.tsp") == 1


def test_ctrl_c_leaves_stdout_to_the_result(launcher):
    job = start(launcher, "solve --algorithm as --time 60 --json")
    assert any("left" in line for line in job.stderr)
    job.send_signal(signal.SIGINT)
    assert json.loads(job.communicate(timeout=60)[0])["stopped"] and job.returncode == 75


@pytest.mark.parametrize("line", ["status", "export"])
def test_commands_that_make_no_runs_get_one_process(launcher, line):
    start(launcher, line).communicate(timeout=60)
    assert lines("ranks") == 1
