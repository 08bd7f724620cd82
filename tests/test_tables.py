import contextlib
import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.errors import InputError
from mpiaco.tables import read_table, write_table

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table.csv"


def read(path, text, encoding="utf-8"):
    path.write_text(text, encoding=encoding, newline="")
    return read_table(path, required=("index", "cost"))


@pytest.mark.parametrize(
    "text",
    [
        "index,cost\n1,0.5\n2,1234.5",
        "index;cost\n1;0,5\n2;1234,5\n",
        "index;cost\n1;0.5\n2;1234.5\n",
        "index\tcost\n1\t0,5\n2\t1.234,5\n",
        "\ufeffINDEX,Cost\r\n1,0.5\r\n2,1234.5\r\n",
        'index,cost\n1,"0,5"\n2,"1\u00a0234,5"\n',
        'index, cost\n1.0, .5\n2.0, "1,234.50"\n',
        "Cost, by run, in May; final\n\nindex,cost\n\n1,0.5\n,\n2,1.2345E+03\n,,\n",
        "Cost;;\nindex;cost;\n1;0,5;\n2;1234,5;\n",
        "sep=;\nindex;cost\n1;0,5\n2;1234,5\n",
        ",index,cost\n0,1,0.5\n1,2,1234.5\n",
        'cost,note,index\n0.5,"a;b\nc\n",1\n1234.5,,2\n',
        "index,cost\n1,0.5\nindex,cost\n2,1234.5\n",
    ],
)
def test_every_way_of_saving_gives_the_same_values(path, text):
    table = read(path, text)
    assert table["index"].integers() == [1, 2]
    assert table["cost"].numbers().tolist() == [0.5, 1234.5]


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        ("index,cost\n1,7.542", 7.542),
        ("index;cost\n1;7,542", 7.542),
        ("index;cost\n1;7.542\n2;0.5", 7.542),
        ("index;cost;rho\n1;7.542;0.5", 7.542),
        ("index;cost\n1;7.542\n2;7.600,5", 7542),
        ('index,cost\n1,"7,542"\n2,"1,007,600"', 7542),
        ("index;cost\n1;\u22127,5", -7.5),
    ],
)
def test_other_cells_settle_a_mark_before_three_digits(path, text, cost):
    assert read(path, text)["cost"].numbers()[0] == cost


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("index;cost\n1;7.542", "line 2: cost '7.542' may mean 7.542 or 7542"),
        ("index;cost\n1;0,5\n2;7.542", "line 3: cost '7.542' may mean"),
        ('index,cost\n\n1,"7,542"', "line 3: cost '7,542' may mean"),
        ("index\tcost\n1\t7,542", "line 2: cost '7,542' may mean"),
        ("index,cost\n1,7,5", "line 2: 3 values under 2 column names.*commas"),
        ("index,cost\n1,7\n2", "line 3: 1 values under 2"),
        ("index,cost\n1,", "line 2: cost is empty"),
        ("index,cost\n1,n/a", "line 2: cost 'n/a' is not a number"),
        ("index,cost\n1,NaN", "line 2: cost 'NaN' is not a finite"),
        ("index,cost\n1.5,7", "line 2: index '1.5' is not a whole"),
        ("index,cost\n1e30,7", "line 2: index '1e30' is too large"),
        ('index,cost,note\n1,7,"a\n2,8,b', "line 2: a quotation mark is never closed"),
        ("index,length\n1,7", "line 1: no column named cost"),
        ("index,cost,Cost\n1,7,8", "two columns are named 'cost'"),
        ("index,,cost\n1,7,8", "column 2 has values but no name"),
        ("index,cost\n", "no rows"),
        ("\n\n", "no table"),
    ],
)
def test_a_fault_is_named_with_its_line(path, text, message):
    with pytest.raises(InputError, match=message):
        table = read(path, text)
        table["index"].integers()
        table["cost"].numbers()


def test_a_legacy_encoding_matters_only_in_text_that_is_used(path):
    table = read(path, "Übersicht\nindex,cost,city\n1,7,Zürich\n", encoding="cp1252")
    assert table["cost"].numbers().tolist() == [7]
    with pytest.raises(InputError, match=r"line 3.*not UTF-8"):
        table["city"].texts()


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(path):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "'=1", "'quoted'"]
    write_table(path, ["=name", "x"], [[text, -0.1] for text in texts])
    with path.open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "x"]
    assert all(text.startswith("'") and number == "-0.1" for text, number in rows)
    assert read_table(path)["'=name"].texts() == texts


@seeded
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=6),
    st.sampled_from([",.", ";,", "\t.", "|."]),
)
def test_floats_keep_their_bits_in_every_dialect(path, values, dialect):
    delimiter, mark = dialect
    rows = [f"{i}{delimiter}{repr(value).replace('.', mark)}" for i, value in enumerate(values)]
    table = read(path, "\n".join([f"index{delimiter}cost", *rows]))
    assert table["cost"].numbers().tolist() == values


@seeded
@given(st.text("019,;.\"'\n\t e-n", max_size=30), st.sampled_from(",;"))
def test_any_text_gives_a_value_for_each_row_or_an_input_error(path, text, delimiter):
    with contextlib.suppress(InputError):
        table = read(path, f"index{delimiter}cost\n{text}")
        assert len(table["index"].integers()) == len(table["cost"].numbers()) == len(table)
