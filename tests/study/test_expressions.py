import pytest

from mpiaco.errors import InputError
from mpiaco.study.expressions import parse

VALUES = {"mode": "acs", "search": "2", "x": 2.5, "n": 7, "sp.dot": "0.10"}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("mode == \"acs\" && mode != 'as'", True),
        ("search %in% c(1, 2, 3) & search == 2 & search == '2'", True),
        ("sp.dot == 0.1", True),
        ("!mode %in% c('as', 'eas')", True),
        ("n %in% 1:7 & !(x %in% 1:7)", True),
        ("TRUE | FALSE & FALSE", True),
        ("-2^2 + 2^3^2 - 1 - 1", 506),
        ("2 * n %% 4 + n %/% 2 / 2", 7.5),
        ("min(n, 3L, x) + round(x) + ceiling(x) + 1e-1", 7.6),
        ("off > 1", None),
        ("!(off > 1)", None),
        ("off > 1 | n == 7", True),
        ("off > 1 & n == 8", False),
        ("off %in% c(1)", False),
        ("is.na(off)", True),
    ],
)
def test_a_value_is_the_one_that_r_gives(text, value):
    assert parse(text).value(VALUES) == value


@pytest.mark.parametrize(
    "text",
    [
        "system('touch made')",
        "__import__('os').system('touch made')",
        "open('made', 'w')",
        "x <- 1; file.create('made')",
        "x = 1",
        "x == ",
        "(x",
        "x[1]",
        "",
        "(" * 5000 + "x" + ")" * 5000,
        "+".join("x" * 4000),
    ],
)
def test_anything_else_is_refused_and_nothing_is_run(text, tmp_path, in_tmp_path):
    with pytest.raises(InputError, match="cannot read the expression"):
        parse(text)
    assert not list(tmp_path.iterdir())
