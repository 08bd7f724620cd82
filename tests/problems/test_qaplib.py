import csv
import gzip

import numpy as np
import pytest

import mpiaco
from mpiaco.errors import InputError
from mpiaco.problems import (
    Instance,
    Opaque,
    Qap,
    from_record,
    load_instance,
    read_solution,
    to_record,
    write_solution,
)

TEXT = "3\n\n1 2 3\n4 5 6\n7 8 0\n\n0 10 20\n30 1 50\n60 70 2\n"
SMALL = Qap.from_matrices(
    [[1, 2, 3], [4, 5, 6], [7, 8, 0]], [[0, 10, 20], [30, 1, 50], [60, 70, 2]], "small"
)
COST = 1 + 100 + 90 + 280 + 10 + 360 + 70 + 160
"""Of the places 1, 2, 0."""


def saved(tmp_path, text, name="small.dat"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace(" ", ","),
        TEXT.replace(" ", "\t"),
        " ".join(TEXT.split()),
        "3 1071" + TEXT[1:],
        "# From the 2024 plan\n" + TEXT,
    ],
)
def test_any_layout_gives_the_same_instance(tmp_path, text):
    assert load_instance(saved(tmp_path, text)) == SMALL


def test_other_names(tmp_path):
    assert load_instance(saved(tmp_path, TEXT, "small.QAP")) == SMALL
    assert load_instance(saved(tmp_path, gzip.compress(TEXT.encode()), "small.dat.gz")) == SMALL


def test_a_tsplib_file_called_dat_is_still_one(tmp_path):
    text = "DIMENSION: 3\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n1 0 0\n2 0 3\n3 4 0\n"
    assert isinstance(load_instance(saved(tmp_path, text)), Instance)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT[:-3], "have 18 numbers, but 17 follow"),
        (TEXT + "5", "have 18 numbers, but 19 follow"),
        (TEXT[:21], "but 9 follow"),
        (TEXT.replace("50", "5o"), "line 8"),
        (TEXT.replace("50", "1e999"), "row 2, column 3"),
        ("100000\n1 2", "1 to 2,000 items"),
        ("0\n", "1 to 2,000 items"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=f"small.dat.*{message}"):
        load_instance(saved(tmp_path, text))


@pytest.mark.parametrize(
    "text", [f"3 {COST}\n2 3 1", "2,3,1", "1 2 0", "3\n2 3 1", "3 5\n2 3 1", f"3 {COST}\n3 1 2"]
)
def test_every_form_of_solution(tmp_path, text):
    assert mpiaco.score(SMALL, saved(tmp_path, text, "small.sln")).cost == COST


@pytest.mark.parametrize("text", ["1 2", "1 2 2", "4 99\n1 2 3 4", "4 1 2 3", "1 2 3.5", ""])
def test_a_bad_solution_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"small\.sln"):
        read_solution(saved(tmp_path, text, "small.sln"), SMALL)


def test_a_solution_is_written_as_qaplib_writes_it(tmp_path):
    write_solution(tmp_path / "out.sln", SMALL, np.array([1, 2, 0]))
    assert (tmp_path / "out.sln").read_text() == f"3 {COST}\n2 3 1\n"


def test_a_table_of_places_is_read_in_any_order(tmp_path):
    write_solution(tmp_path / "out.csv", SMALL, np.array([1, 2, 0]))
    assert (tmp_path / "out.csv").read_text().split() == ["item,place", "1,2", "2,3", "3,1"]
    by_place = saved(tmp_path, "Place;Item\n1;3\n2;1\n3;2\n", "sorted.csv")
    assert read_solution(by_place, SMALL).tolist() == [1, 2, 0]


@pytest.mark.parametrize("problem", [SMALL, Opaque.of("any words", optimum=4.0)])
def test_a_record_gives_the_problem_back(problem):
    assert from_record(to_record(problem)) == problem


def test_every_qaplib_solution_scores_the_known_optimum(corpus):
    folder = corpus / "data/qaplib"
    rows = list(csv.DictReader((folder / "optima.csv").read_text().splitlines()))
    assert len(rows) == 50
    for row in rows:
        score = mpiaco.score(folder / f"{row['name']}.dat", folder / f"{row['name']}.sln")
        assert score.cost == score.optimum == int(row["best_known"]), row["name"]
        assert score.proven == (row["proven_optimal"] == "true")
