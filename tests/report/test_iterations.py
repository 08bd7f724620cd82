import numpy as np

from mpiaco import load_instance
from mpiaco.colony.solver import Colony
from mpiaco.report.iterations import draw_iterations, plot_iterations
from mpiaco.report.style import new_figure
from mpiaco.team import Alone


def test_the_five_best_tours_are_those_of_the_real_run(tmp_path):
    colony, parameters = Colony(load_instance("berlin52")), {"algorithm": "double", "iterations": 9}
    lengths = colony.best_of_each_iteration(parameters, 7, 5)
    assert lengths.shape == (9, 5) and (np.diff(lengths) >= 0).all()
    assert lengths.min() == colony.run(parameters, 7, Alone(), lambda: False).cost
    plot_iterations(tmp_path / "five.svg", lengths, title="berlin52", optimum=7542)
    drawn = (tmp_path / "five.svg").read_text()
    assert "the next 4" in drawn and f"finally {lengths.min():.0f}" in drawn


def test_a_long_run_is_thinned_but_keeps_every_new_best():
    lengths = np.full((100_000, 5), np.nan)
    lengths[:, 0] = 9
    lengths[[123, 77_777], 0] = 8, 7
    _, axes = new_figure()
    draw_iterations(axes, lengths)
    dots = dict(axes.lines[0].get_xydata().tolist())
    assert len(dots) < 3000 and (dots[124], dots[77_778]) == (8, 7)
