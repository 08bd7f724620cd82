import pytest

from mpiaco.problems import load_instance


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    """The instance in a CSV file with this text."""
    path = tmp_path_factory.mktemp("sheets") / "saved.csv"

    def load(text):
        path.write_text(text, encoding="utf-8", newline="")
        return load_instance(path)

    return load
