import contextlib
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from mpiaco.parallel.launch import loopback_only
from mpiaco.parallel.local import launcher

ROOT = Path(__file__).parent.parent

# Commands that the tests start must import this checkout, from any working directory.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
os.environ.update(loopback_only())


@pytest.fixture(scope="session")
def mpich():
    if not Path(sys.executable).with_name("mpichversion").exists():
        pytest.skip("the mpich extra is not installed")


@pytest.fixture(scope="session")
def corpus():
    """The folder that holds data/tsplib and reference."""
    folder = os.environ.get("MPIACO_CORPUS")
    if not folder:
        pytest.skip("MPIACO_CORPUS does not name the folder with TSPLIB and the reference figures")
    return Path(folder)


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    """Work in an empty folder, where default study files then land."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(in_tmp_path, capsys):
    """Run a command line in this process. It gives the status, stdout and stderr."""
    from mpiaco.cli import main

    def run(line):
        capsys.readouterr()
        status = main(shlex.split(line))
        return subprocess.CompletedProcess(line, status, *capsys.readouterr())

    return run


@pytest.fixture
def start(in_tmp_path, request):
    """Start a command line as a real job of `ranks` ranks, which ends with the test."""
    started = []

    def popen(line, ranks=1):
        command = [*launcher(ranks), sys.executable, "-m", "mpiaco", *shlex.split(line)]
        if ranks > 1:
            request.getfixturevalue("mpich")
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(psutil.Popen(command, text=True, **pipes))
        return started[-1]

    yield popen
    for job in started:
        if job.poll() is None:
            for process in [*job.children(recursive=True), job]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            job.communicate()


@pytest.fixture
def launch(start):
    """Run a command line as a real job. It gives the status, stdout and stderr."""

    def run(line, ranks=1):
        job = start(line, ranks)
        printed = job.communicate(timeout=180)
        return subprocess.CompletedProcess(line, job.returncode, *printed)

    return run


@pytest.fixture
def runner(in_tmp_path):
    """Write a shell script as ./runner, and give its path."""

    def write(body, name="runner"):
        path = Path(name).absolute()
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def living():
    """Those of the processes listed in a file that are still running, after up to `seconds`."""

    def find(path, seconds=0):
        deadline = time.monotonic() + seconds
        while True:
            found = []
            for pid in map(int, Path(path).read_text().split()):
                with contextlib.suppress(psutil.NoSuchProcess):
                    if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                        found.append(pid)
            if not found or time.monotonic() >= deadline:
                return found
            time.sleep(0.02)

    return find


@pytest.fixture(scope="session")
def irace():
    """The folder in which R's irace package is installed, or `.ci/system` unpacked it."""
    for prefix in (Path(__file__).parent.parent / ".irace/usr", "/usr", "/usr/local"):
        if (folder := Path(prefix, "lib/R/site-library/irace")).is_dir():
            return folder
    pytest.skip("irace's examples are not installed: Debian has them in r-cran-irace")
