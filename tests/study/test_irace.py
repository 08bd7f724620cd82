import re
from pathlib import Path

import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.outside.command import arguments
from mpiaco.study.dimensions import Choice, Range
from mpiaco.study.outside import Outside, Prepared
from mpiaco.study.space import Space
from mpiaco.study.spacefile import load_space

FILE = """# name switch type domain condition
kind   "--"        c (greedy, "a#b, c", 3)   # a remark with "quotes" and (brackets
depth  "--depth="  i,log (1, 100) | kind != "greedy"
level  "-l "       o (low, high)
width  "-w "       i (2, 9)
keep   "-k "       i (1, "width - 1")
rate   "-r "       r (0, 1)
[forbidden]
level == "high" & depth > 50
[global]
digits = 2
"""


def space_of(text):
    Path("parameters.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_space("parameters.txt")


def draws(space, count):
    return space.decode(np.random.default_rng(0).random((count, len(space.dimensions))))


def test_every_part_of_the_format(in_tmp_path):
    assert space_of(FILE) == Space(
        (
            Choice("kind", ("greedy", "a#b, c", "3"), switch="--"),
            Range("depth", 1, 100, True, True, condition='kind != "greedy"', switch="--depth="),
            Choice("level", ("low", "high"), True, switch="-l "),
            Range("width", 2, 9, True, switch="-w "),
            Range("keep", 1, 8, True, at_most="width - 1", switch="-k "),
            Range("rate", 0, 1, digits=2, switch="-r "),
        ),
        ('level == "high" & depth > 50',),
    )


def test_tuples_obey_conditions_bounds_digits_and_bans(in_tmp_path):
    space = space_of(FILE)
    assert Space.from_record(space.to_record()) == space
    rows = [row for row in draws(space, 1000) if row]
    assert 900 < len(rows) < 1000
    for row in rows:
        assert ("depth" in row) == (row["kind"] != "greedy")
        assert not (row["level"] == "high" and row.get("depth", 0) > 50)
        assert 1 <= row["keep"] < row["width"] and row["rate"] == round(row["rate"], 2)
    assert max(row["keep"] for row in rows) == 8


@pytest.mark.parametrize(
    "saved",
    [FILE.replace("\n", "\r\n").encode("utf-16"), "\ufeff" + FILE, re.sub("  +", "\t", FILE)],
)
def test_how_it_was_saved_does_not_matter(in_tmp_path, saved):
    assert space_of(saved) == space_of(FILE)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('b "-b " x (1, 2)', "line 2: the type of b"),
        ('b "-b " r (1, 2, 3)', "line 2: b needs the two bounds"),
        ('b "-b " r (2, 1)', "line 2: b: low 2.0 is above"),
        ('b "-b " r,log (0, 1)', "line 2: b: a log scale"),
        ('b "-b " i (0.5, 2)', "line 2: b: low must be a whole"),
        ('b "-b " c (x, x)', "line 2: b: needs one or more different"),
        ("b \u201c-b \u201d r (0, 1)", "line 2: expected name"),
        ('b "-b " r (0, 1) | system("ls")', "line 2: .*system.* is not one of the functions"),
        ('b "-b " r (0, 1) | c > 1', "b depends on 'c'"),
        ('b "-b " r (0, 1) | b > 1', "in a circle"),
        ('a "-b " r (0, 1)', "'a' twice"),
    ],
)
def test_a_bad_line_is_named(in_tmp_path, line, cause):
    with pytest.raises(InputError, match=f"parameters.txt.*{cause}"):
        space_of(f'a "-a " r (0, 1)\n{line}\n')


def test_every_parameter_file_that_irace_installs_loads(irace):
    files = sorted(irace.rglob("parameters*.txt*"))
    assert len(files) >= 7
    for file in files:
        space = load_space(file)
        assert list(space.names) == re.findall(r"(?m)^([\w.]+)\s+\"", file.read_text()), file
        assert set().union(*filter(None, draws(space, 300))) == set(space.names), file


def test_iraces_acotsp_default_and_forbidden_files(irace):
    folder = irace / "examples/acotsp"
    files = (folder / name for name in ("forbidden.txt", "default.txt"))
    solver = Prepared(Outside("true", folder / "parameters-acotsp.txt", None, *files))
    switches = {each.name: each.switch for each in solver.space.dimensions}
    words = "--as --localsearch 0 --alpha 1 --beta 1 --rho 0.95 --ants 10"
    assert arguments(solver.default({}), switches) == words.split()
    with pytest.raises(InputError, match="forbidden"):
        solver.default({"alpha": 0, "beta": 0})
