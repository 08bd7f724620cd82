import json

import pytest

from mpiaco.errors import InputError
from mpiaco.study.dimensions import Choice, Range
from mpiaco.study.space import Space
from mpiaco.study.spacefile import read_space

TYPES = {"alpha": float, "ants": int, "algorithm": ("as", "mmas"), "candidates": int}
FILE = """name,low,high,type,scale,choices
alpha,1,5
ants,50,250
tau0,0.001,10,,log
depth,1,3,integer
algorithm,,,,,as mmas
candidates,,,,,"10, 20"
"""
SPACE = Space(
    (
        Range("alpha", 1, 5),
        Range("ants", 50, 250, integer=True),
        Range("tau0", 0.001, 10, log=True),
        Range("depth", 1, 3, integer=True),
        Choice("algorithm", ("as", "mmas")),
        Choice("candidates", (10, 20)),
    )
)


def read(tmp_path, text, types=TYPES):
    (tmp_path / "space.csv").write_text(text)
    return read_space(tmp_path / "space.csv", types)


@pytest.mark.parametrize(
    "text", [FILE, "My space\n" + FILE.upper(), FILE.replace(",", ";").replace(".", ",")]
)
def test_a_file_gives_every_kind_of_dimension(tmp_path, text):
    assert read(tmp_path, text) == SPACE


def test_whole_ends_in_a_file_do_not_make_an_integer(tmp_path):
    assert read(tmp_path, "name,low,high\nalpha,1,5", None) == Space((Range("alpha", 1, 5),))


def test_bounds_are_integer_if_both_are_ints_and_no_type_says_otherwise():
    bounds = {"alpha": (1, 5), "ants": (50, 250), "tau0": (0.001, 10, "log"), "depth": (1, 3)}
    bounds |= {"algorithm": ["as", "mmas"], "candidates": Choice("", (10, 20))}
    assert Space.from_bounds(bounds, TYPES) == SPACE
    assert Space.from_bounds(bounds).dimensions[0].integer


def test_the_record_survives_json():
    record = json.loads(json.dumps(SPACE.to_record()))
    assert record == SPACE.to_record()
    assert Space.from_record(record) == SPACE


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("alpha,5,1", "low 5.0 is above high 1.0"),
        ("alpha,1", "high is empty"),
        ("alpha,1,inf", "not a finite number"),
        ("alpha,0,1,,log", "log scale needs low above 0"),
        ("alpha,0,1,,cubic", "'cubic' is not linear or log"),
        ("alpha,0,5,2", "type '2' is not real"),
        ("ants,1.5,9", "low must be a whole number"),
        ("ants,1,9,real", "cannot be real"),
        ("algorithm,1,2", "takes choices"),
        ("algorithm,,,,,as aco", "'aco' is not one of as, mmas"),
        ("algorithm,,,categorical", "one or more different choices"),
        ("alpha,1,2,,,1 2", "no low or high"),
        ('alpha,,,,,"1,2"', "one number or several"),
        ("Rho,0,1", "listed twice"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, row, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        read(tmp_path, f"name,low,high,type,scale,choices\nrho,0,1\n{row}")


def test_a_misspelt_column_is_not_ignored(tmp_path):
    with pytest.raises(InputError, match="unknown column 'scal'"):
        read(tmp_path, "name,low,high,scal\nrho,0.1,1,log")


@pytest.mark.parametrize("bounds", [{}, {"a": 1}, {"a": (1, 2, 3)}, {"a": (1, "x")}, {"a": "xy"}])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(InputError):
        Space.from_bounds(bounds)
