"""The figures of a tuning."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mpiaco.arrays import Floats
from mpiaco.outcomes import Outcomes
from mpiaco.report.charts import percent
from mpiaco.report.style import COLOURS, GREY, label, new_figure
from mpiaco.tuning.features import matrix
from mpiaco.tuning.heats import INDICES_A_RACE
from mpiaco.tuning.objective import gaps
from mpiaco.tuning.result import Row, Tuning

_STEPS = 20


def gaps_figure(tuning: Tuning) -> Figure:
    figure, axes = new_figure(height=3.6)
    rows = [row for row in tuning.instances if row.gaps[0] is not None]
    points = np.array([[row.gaps[0], row.gaps[row.cluster + 1]] for row in rows])
    top = 1.05 * points.max() or 0.01
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.8)
    _scatter(axes, tuning, rows, points)
    axes.set(xlabel="gap of the default", ylabel="gap when tuned")
    percent(axes.xaxis)
    percent(axes.yaxis)
    return figure


def clusters_figure(tuning: Tuning) -> Figure:
    figure, axes = new_figure(height=3.6)
    features = matrix([row.features for row in tuning.instances])
    features -= features.mean(axis=0)
    directions = np.linalg.eigh(features.T @ features).eigenvectors[:, :-3:-1]
    _scatter(axes, tuning, tuning.instances, features @ directions)
    axes.set(xlabel="first principal component", ylabel="second")
    axes.set_aspect("equal", "datalim")
    return figure


def race_figure(tuning: Tuning, runs: Outcomes, best: Floats) -> Figure:
    figure, axes = new_figure()
    found = gaps(runs.cost, best[runs.solver])
    for race, (title, colour) in enumerate(zip(tuning.titles, COLOURS, strict=False)):
        own = np.flatnonzero((runs.index // INDICES_A_RACE == race) & np.isfinite(found))
        if len(own):
            own = own[np.argsort(runs.run[own], kind="stable")]
            steps = np.array_split(found[own], min(_STEPS, -(-len(own) // 5)))
            x = np.cumsum(list(map(len, steps)))
            low, median, high = np.array([np.quantile(s, [0.25, 0.5, 0.75]) for s in steps]).T
            axes.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(x, median, "o-", color=colour, markersize=2, label=label(title))
    axes.set(xlabel="runs of the race", ylabel="gap", ylim=(0, None))
    percent(axes.yaxis)
    axes.grid(axis="y")
    if tuning.parameters is None:
        axes.legend()
    return figure


def _scatter(axes: Axes, tuning: Tuning, rows: list[Row], points: Floats) -> None:
    """A colour for each cluster, if they are few. Test instances are hollow."""
    few = len(tuning.titles) <= len(COLOURS)
    groups = np.array([row.cluster * few for row in rows])
    tests = np.array([row.test for row in rows])
    for group, colour in enumerate(COLOURS):
        for test, kind in enumerate(("training", "test")):
            if (own := (groups == group) & (tests == test)).any():
                name = f"{label(tuning.titles[group])}, {kind}" if few and groups.any() else kind
                face = "none" if test else colour
                axes.plot(*points[own].T, "o", color=colour, markerfacecolor=face, label=name)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.grid()
