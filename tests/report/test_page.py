import math

import pytest

from mpiaco.report.blocks import Cards, Facts, Headline, Note, Plot, Section, Table
from mpiaco.report.formats import column, number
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
    assert "0.3333\n0.5 [0.25, 0.75]" in text and "All 3 rows" in text
    assert read_csv(tmp_path / "table.csv") == [
        {"x": repr(1 / 3), "p": "0.5", "p low": "0.25", "p high": "0.75"},
        {"x": "", "p": "", "p low": "", "p high": ""},
        {"x": "7", "p": "", "p low": "", "p high": ""},
    ]


def test_a_long_table_is_folded_and_then_cut(tmp_path, parse, read_csv):
    table = Table("table", "", ["x", "nothing"], [[x, None] for x in range(900)], shown=10)
    write_page(tmp_path / "a.html", "", "", [Section("", [table])], tmp_path)
    page = parse(tmp_path / "a.html")
    assert page.tags.count("td") == 500 and "The first 500 of 900 rows" in page.text
    assert (tmp_path / "a.html").read_text("utf-8").count('class="more"') == 490
    assert len(read_csv(tmp_path / "table.csv")) == 900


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


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        ((559069.2, 437952.0, 725795.0), "559,000 [438,000, 726,000]"),
        ((259045.0, 258931.0, 259177.0), "259,040 [258,930, 259,180]"),
        ((0.99994, 0.99971, 0.99999), "0.99994 [0.99971, 0.99999]"),
        ((math.inf, 356154.0, math.inf), "∞ [356,000, ∞]"),
    ],
)
def test_an_interval_has_the_figures_that_its_width_allows(interval, text):
    assert number(interval) == text


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        ([1.44, 0.98851, None], ["1.440", "0.989", "—"]),
        ([2570.0, 2570.333, 2571.25], ["2570.00", "2570.33", "2571.25"]),
        ([7542.0, 7547.0], ["7542", "7547"]),
        ([29824.4, 983.6, math.inf], ["29,824", "984", "∞"]),
        ([0.25, 3.21e-9, 0.0], ["0.25", "3.21e-09", "0"]),
        ([True, "as"], ["True", "as"]),
    ],
)
def test_a_column_lines_up_and_rounds_nothing_to_zero(cells, texts):
    assert column(cells) == texts
