import xml.dom.minidom

import numpy as np
import pytest

from mpiaco.errors import InputError
from mpiaco.report.style import new_figure
from mpiaco.report.tour import draw_tour, plot_tour

SQUARE = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_the_suffix_chooses_the_format(tmp_path, name, start):
    plot_tour(tmp_path / name, SQUARE, [0, 1, 2, 3])
    assert (tmp_path / name).read_bytes().startswith(start)


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"must end in \.png"):
        plot_tour(tmp_path / "a.tsp", SQUARE, [0, 1, 2, 3])
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("error")
def test_names_stay_text(tmp_path):
    names = [r"$\nosuch$", "<b>--></b>", "東京", "bell\a"]
    plot_tour(tmp_path / "a.svg", SQUARE, [0, 1, 2, 3], names=names, title="$_$ & co")
    assert not xml.dom.minidom.parse(str(tmp_path / "a.svg")).getElementsByTagName("b")


@pytest.mark.parametrize(("closed", "stops"), [(True, [2, 0, 1, 3, 2]), (False, [2, 0, 1, 3])])
def test_only_a_closed_tour_returns(closed, stops):
    _, axes = new_figure()
    draw_tour(axes, SQUARE, [2, 0, 1, 3], closed=closed)
    assert np.array_equal(axes.lines[0].get_xydata(), SQUARE[stops])


def test_arrows_follow_a_directed_tour():
    _, axes = new_figure()
    draw_tour(axes, SQUARE, [0, 3, 2], closed=False, directed=True)
    (arrows,) = axes.collections
    assert (arrows.U.tolist(), arrows.V.tolist()) == ([0, 1], [1, 0])


@pytest.mark.filterwarnings("error")
def test_one_city_can_be_drawn(tmp_path):
    plot_tour(tmp_path / "a.png", [[3, 3]], [0], closed=False, names=["home"])
    assert (tmp_path / "a.png").stat().st_size
