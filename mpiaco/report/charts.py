"""Marks that several figures share. Each is a few collections, however many rows it shows."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator

from mpiaco.arrays import Floats
from mpiaco.report.style import GREEN, INK

_DECADES = 8
"""The widest span of a probability axis. Whatever is smaller sits at its end."""


def boxes(axes: Axes, quantiles: Floats, colours: Sequence[str]) -> None:
    """A box at 1, 2, ... for each row of (least, lower quartile, median, upper quartile, most)."""
    x = np.arange(len(quantiles)) + 1
    least, lower, median, upper, most = quantiles.T
    line = float(np.clip(60 / len(x), 0.35, 1.0))
    half = 0.3 if len(x) <= 150 else 0.5
    corners = [(x - half, lower), (x + half, lower), (x + half, upper), (x - half, upper)]
    shapes = np.array(corners).transpose(2, 0, 1)
    axes.vlines(x, least, lower, colors=list(colours), linewidth=line)
    axes.vlines(x, upper, most, colors=list(colours), linewidth=line)
    axes.add_collection(PolyCollection(list(shapes), facecolors=colours, alpha=0.5, linewidth=0))
    # Where the runs all but agree, the median is all that shows of a box.
    medians = np.where(lower == upper, colours, INK).tolist()
    axes.hlines(median, x - half, x + half, colors=medians, linewidth=1.2, zorder=3)
    margin = 0.7 + len(x) / 200 + max(5 - len(x), 0) / 2
    axes.set_xlim(1 - margin, len(x) + margin)
    axes.grid(axis="y")


def target_line(axes: Axes, target: float) -> None:
    axes.axhline(target, color=GREEN, linestyle="--", linewidth=0.9, label=f"target {target:.7g}")


def intervals(
    axes: Axes, rows: Sequence[str], series: Mapping[str, tuple[str, Sequence[Sequence[float]]]]
) -> None:
    """Probabilities on a logarithmic axis. A series is a colour and one (p, low, high) a row.

    A missing estimate is NaN. One that lies beyond the axis, as 0 does, is a triangle at its end.
    """
    figures = np.array([values for _, values in series.values()], dtype=float)
    positive = figures[figures > 0]
    top = positive.max(initial=0) or 1.0
    least = figures[..., 0].min(initial=top, where=figures[..., 0] > 0)
    # A bootstrap's lower end can be 1e-50, which must not squeeze the estimates together.
    floor = max(positive.min(initial=top) / 1.5, least / 30, top / 10**_DECADES)
    step = 0.7 / len(series)
    for place, (name, (colour, _)) in enumerate(series.items()):
        y = np.arange(len(rows)) + step * (place - (len(series) - 1) / 2)
        p, low, high = np.maximum(figures[place], floor).T
        axes.hlines(y, low, high, colors=colour, linewidth=1.3)
        axes.plot(p[p > floor], y[p > floor], "o", color=colour, label=name)
        axes.plot(p[p <= floor], y[p <= floor], "<", color=colour, clip_on=False)
    for place in range(0, len(rows), 2):
        axes.axhspan(place - 0.5, place + 0.5, color="#f5f7fa", zorder=0, linewidth=0)
    axes.set(xscale="log", xlim=(floor, 1.3 * top), ylim=(len(rows) - 0.5, -0.5))
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(axis="y", length=0, pad=6)
    axes.grid(axis="x")


def few_ticks(*axes: Axis, most: int = 4) -> None:
    """For small panels. Ticks are also the dearest part of a figure to draw."""
    for axis in axes:
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))


def percent(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:.4g}%"))
