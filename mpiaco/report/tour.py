"""Draw a tour."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from mpiaco.report.style import BLUE, GREEN, INK, RED, label, new_figure, save_figure

_MOST_NAMES = 120
_MOST_DOTS = 5_000


def plot_tour(
    path: str | Path,
    points: ArrayLike,
    tour: ArrayLike,
    *,
    title: str = "",
    names: Sequence[str] | None = None,
    closed: bool = True,
    geographic: bool = False,
) -> None:
    """Write a picture of a 0-based tour through n x 2 `points`, as PNG, PDF or SVG.

    A tour that is not `closed` has its ends marked. `geographic` points are degrees east and north.
    """
    xy = np.asarray(points, dtype=float)

    def drawing() -> Figure:
        figure, axes = new_figure(height=map_height(xy, 8.0))
        draw_tour(axes, xy, tour, names=names, closed=closed, geographic=geographic)
        axes.set_title(label(title, 100))
        return figure

    save_figure(drawing, path)


def map_height(points: NDArray[np.float64], width: float) -> float:
    """The height in inches that suits a map of this width."""
    across, up = np.ptp(points, axis=0)
    return 0.4 + width * float(np.clip(up / across if across else 1.0, 0.3, 1.0))


def draw_tour(
    axes: Axes,
    points: NDArray[np.float64],
    tour: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    closed: bool = True,
    geographic: bool = False,
    directed: bool = False,
) -> None:
    """Lines thin as cities grow many; names, and then dots, are left out where they would blot."""
    order = np.asarray(tour)
    x, y = points[np.append(order, order[:1]) if closed else order].T
    width = float(np.clip(25 / np.sqrt(len(order)), 0.2, 1.4))
    axes.plot(x, y, color=BLUE, linewidth=width, solid_joinstyle="round")
    if len(order) <= _MOST_DOTS:
        axes.plot(x, y, "o", color=INK, markersize=2.2 * width, markeredgewidth=0)
    if not closed:
        axes.plot(x[0], y[0], "o", color=GREEN, markersize=7, label="start")
        axes.plot(x[-1], y[-1], "s", color=RED, markersize=6, label="end")
        axes.legend(loc="upper right", bbox_to_anchor=(1, 0), ncols=2)
    if directed and len(order) <= _MOST_NAMES:
        _arrows(axes, np.column_stack([x, y]))
    if names is not None and len(order) <= _MOST_NAMES:
        _name(axes, points[order], [names[city] for city in order.tolist()])
    # Away from the equator, a degree of longitude is shorter than one of latitude.
    latitude = np.radians(np.clip((y.min() + y.max()) / 2, -80, 80)) if geographic else 0.0
    axes.set_aspect(1 / float(np.cos(latitude)), adjustable="datalim")
    axes.set_axis_off()


def _unit(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths = np.hypot(*vectors.T)
    return vectors / np.where(lengths, lengths, 1)[:, None]


def _arrows(axes: Axes, stops: NDArray[np.float64]) -> None:
    """A head without a shaft, half way along each leg."""
    middles, along = (stops[1:] + stops[:-1]) / 2, _unit(np.diff(stops, axis=0))
    head: dict[str, Any] = {"headwidth": 6, "headlength": 8, "headaxislength": 7, "width": 0.012}
    size: dict[str, Any] = {"units": "inches", "scale_units": "inches", "scale": 10}
    axes.quiver(*middles.T, *along.T, angles="xy", pivot="mid", color=BLUE, **head, **size)


def _name(axes: Axes, stops: NDArray[np.float64], names: Sequence[str]) -> None:
    """Each name goes on the outside of its corner, clear of the two legs."""
    before, after = (_unit(stops - np.roll(stops, step, axis=0)) for step in (1, -1))
    straight = np.hypot(*(before + after).T)[:, None] < 0.1
    outward = _unit(np.where(straight, before[:, ::-1] * [1, -1], before + after))
    for name, (x, y), (across, up) in zip(names, stops, outward, strict=True):
        axes.annotate(
            label(name),
            (x, y),
            (4 * across, 4 * up),
            textcoords="offset points",
            ha="left" if across > 0.3 else "right" if across < -0.3 else "center",
            va="bottom" if up > 0.3 else "top" if up < -0.3 else "center",
            size=6.5,
        )
