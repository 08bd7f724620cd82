"""Draw a tour."""

from collections.abc import Sequence
from pathlib import Path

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
    if names is not None and len(order) <= _MOST_NAMES:
        for city in order.tolist():
            spot = (points[city, 0], points[city, 1])
            axes.annotate(label(names[city]), spot, (3, 3), textcoords="offset points", size=6.5)
    # Away from the equator, a degree of longitude is shorter than one of latitude.
    latitude = np.radians(np.clip((y.min() + y.max()) / 2, -80, 80)) if geographic else 0.0
    axes.set_aspect(1 / float(np.cos(latitude)), adjustable="datalim")
    axes.set_axis_off()
