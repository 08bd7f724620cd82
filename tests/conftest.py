import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# Commands that the tests start must import this checkout, from any working directory.
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))


@pytest.fixture(scope="session")
def corpus():
    """The folder that holds data/tsplib and reference."""
    folder = os.environ.get("MPIACO_CORPUS")
    if not folder:
        pytest.skip("MPIACO_CORPUS does not name the folder with TSPLIB and the reference figures")
    return Path(folder)
