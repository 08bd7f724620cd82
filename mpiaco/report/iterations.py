"""The best few tours of each iteration of one run."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from mpiaco.report.style import BLUE, GREY, INK, SKY, label, new_figure, save_figure

_MOST_DRAWN = 2000


def plot_iterations(
    path: str | Path, lengths: NDArray[np.float64], *, title: str = "", optimum: float | None = None
) -> None:
    """Write a picture of iterations x ants `lengths`, best first, as PNG, PDF or SVG."""

    def drawing() -> Figure:
        figure, axes = new_figure(height=3.8, width=6.4)
        draw_iterations(axes, lengths, optimum)
        axes.set_title(label(title, 80))
        axes.legend(loc="upper right")
        return figure

    save_figure(drawing, path)


def draw_iterations(axes: Axes, lengths: NDArray[np.float64], optimum: float | None = None) -> None:
    """A dot for each tour. A long run shows evenly spaced iterations, and every new best."""
    best = np.fmin.accumulate(lengths[:, 0])
    spaced = np.linspace(0, len(lengths) - 1, min(len(lengths), _MOST_DRAWN)).round().astype(int)
    drawn = np.union1d(spaced, np.flatnonzero(np.diff(best)) + 1)
    size = float(np.clip(30 / np.sqrt(len(drawn)), 1, 4))
    dots: dict[str, Any] = {
        "linestyle": "",
        "marker": "o",
        "markersize": size,
        "markeredgewidth": 0,
    }
    others = lengths[drawn, 1:]
    if count := int(np.isfinite(others).any(axis=0).sum()):
        steps = (drawn + 1).repeat(others.shape[1])
        axes.plot(steps, others.ravel(), color=SKY, label=f"the next {count}", **dots)
    axes.plot(drawn + 1, lengths[drawn, 0], color=BLUE, label="the iteration's best", **dots)
    name = f"the best so far, finally {best[-1]:.8g}"
    axes.step(drawn + 1, best[drawn], where="post", color=INK, linewidth=0.8, label=name)
    if optimum is not None:
        axes.axhline(optimum, color=GREY, linestyle=":", label=f"the optimum, {optimum:.8g}")
    axes.set(xlabel="iteration", ylabel="tour length")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y")
