import csv
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pytest

import mpiaco
from mpiaco.problems import Instance
from mpiaco.report import stages
from mpiaco.report.blocks import Plot, Table
from mpiaco.study.eee import eee
from mpiaco.study.store import read_study

NAME = r"=<script>alert(1)</script> $\nosuch$"


@pytest.fixture(scope="session")
def berlin(tmp_path_factory):
    """A small whole study, whose target some runs reach."""
    path = tmp_path_factory.mktemp("berlin") / "study.h5"
    sizes = {"samples": 4, "explore_runs": 3, "top": 3, "runs": 20, "confirm_runs": 150}
    eee(study=path, iterations=8, bootstrap=0, **sizes)
    return path


@pytest.fixture(scope="session")
def matrix(tmp_path_factory):
    """An exploration with no coordinates, a categorical parameter, and awkward names."""
    path = tmp_path_factory.mktemp("matrix") / "study.h5"
    costs = np.random.default_rng(1).integers(1, 100, (12, 12))
    instance = Instance.from_matrix(costs, NAME).with_names(f"{NAME}{i}" for i in range(12))
    space = {"algorithm": ["as", "acs"], "beta": (0.5, 4.0, "log"), "ants": (2, 6)}
    mpiaco.explore(instance, study=path, space=space, sampler="lhs", samples=12, iterations=3)
    return path


@pytest.fixture
def read_csv():
    def read(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def blocks_of():
    """A study's sections, with their tables as records. Nothing is drawn."""

    def read(path, **options):
        study = read_study(path)
        sections = stages.sections(study, mpiaco.evaluate(study=study, bootstrap=50, **options))
        blocks = [block for section in sections for block in section.blocks]
        return SimpleNamespace(
            titles=[section.title for section in sections],
            plots={block.name: block for block in blocks if isinstance(block, Plot)},
            tables={
                block.name: [dict(zip(block.header, row, strict=True)) for row in block.rows]
                for block in blocks
                if isinstance(block, Table)
            },
            text=" ".join(b if isinstance(b, str) else getattr(b, "text", "") for b in blocks),
        )

    return read


class Page(HTMLParser):
    """A page as a browser would take it apart."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        if self.tags[-1:] != ["style"]:
            self.text += data + "\n"


@pytest.fixture
def parse():
    return Page
