import math

import pytest

from mpiaco.report.blocks import Cards, Facts, Headline, Note, Plot, Section, Table
from mpiaco.report.formats import number
from mpiaco.report.page import write_page
from mpiaco.report.style import new_figure, render

TEXT = '=1+1"><script>alert(1)</script>&amp;'


def drawing():
    figure, axes = new_figure(height=1, width=2)
    axes.loglog([1, 1000], [1e-9, 1e-3])
    axes.set_title(r"$\nosuch$")
    return figure


def test_every_string_stays_text(tmp_path, parse, read_csv):
    blocks = [TEXT, Headline(TEXT), Note(TEXT), Cards([(TEXT,) * 3]), Facts({TEXT: TEXT})]
    blocks += [Plot("plot", TEXT, drawing), Table("table", TEXT, [TEXT], [[TEXT]])]
    write_page(tmp_path / "a.html", TEXT, TEXT, [Section(TEXT, blocks)], tmp_path)
    page = parse(tmp_path / "a.html")
    assert "script" not in page.tags
    assert page.text.count(TEXT) == 17
    assert read_csv(tmp_path / "table.csv") == [{"'" + TEXT: "'" + TEXT}]


def test_a_tables_file_has_every_row_and_digit(tmp_path, parse, read_csv):
    rows = [[1 / 3, (0.5, 0.25, 0.75)], [math.nan, None], [7, None]]
    table = Table("table", "", ["x", "p"], rows, shown=2)
    write_page(tmp_path / "a.html", "", "", [Section("", [table])], tmp_path)
    text = parse(tmp_path / "a.html").text
    assert "0.3333\n0.5 [0.25, 0.75]" in text and "The first 2 of 3 rows" in text
    assert read_csv(tmp_path / "table.csv") == [
        {"x": repr(1 / 3), "p": "0.5", "p low": "0.25", "p high": "0.75"},
        {"x": "", "p": "", "p low": "", "p high": ""},
        {"x": "7", "p": "", "p low": "", "p high": ""},
    ]


def test_logarithmic_axes_have_plain_labels():
    drawn = []
    render(lambda: drawn.append(drawing()) or drawn[0], "png")
    (axes,) = drawn[0].axes
    assert "1,000" in [text.get_text() for text in axes.get_xticklabels()]
    assert all(text.get_text()[:2] == "10" for text in axes.get_yticklabels())


def test_a_figure_has_the_same_bytes_each_time():
    assert render(drawing, "png", "pdf", "svg") == render(drawing, "png", "pdf", "svg")


@pytest.mark.parametrize(
    ("value", "text"),
    [(1234567.8, "1,234,568"), (7542, "7542"), (3e15, "3e+15"), (math.inf, "∞"), (None, "—")],
)
def test_numbers_read_well(value, text):
    assert number(value) == text
