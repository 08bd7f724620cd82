"""The figures of a comparison."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mpiaco.comparing.comparison import Comparison, Contest
from mpiaco.outcomes import Outcomes
from mpiaco.report.style import BLUE, COLOURS, GREY, INK, label, new_figure
from mpiaco.stats.runtime import best_so_far

MOST_PANELS = 6
_MOST_CONTRASTS = 30
_MOST_DOTS = 300
_MOST_TRACES = 1000
_MOST_CURVES = 3 * len(COLOURS)
_ROW = 0.3
"""Inches."""


def summary_figure(comparison: Comparison) -> Figure:
    """The costs on the first instances, and below them the differences."""
    contests, rows = comparison.contests[:MOST_PANELS], len(comparison.contrasts[:_MOST_CONTRASTS])
    heights = [min(0.3 + _ROW * len(comparison.names), 8)] * len(contests) + [0.3 + _ROW * rows]
    figure, axes = new_figure(
        len(heights), height=sum(heights) + 0.65 * len(heights), height_ratios=heights
    )
    for panel, contest in zip(axes, contests, strict=False):
        _draw_costs(panel, contest)
    _draw_differences(axes[-1], comparison)
    return figure


def progress_figure(comparison: Comparison, runs: Mapping[int, Outcomes]) -> Figure:
    """The median best cost so far, within its quartiles. `runs` are by tuple."""
    contests = comparison.contests[:MOST_PANELS]
    columns, rows = min(len(contests), 2), (len(contests) + 1) // 2
    figure, grid = new_figure(rows, columns, height=0.8 + 2.6 * rows, squeeze=False)
    for axes, contest in zip(grid.flat, contests, strict=False):
        for place, entry in enumerate(contest.entries[:_MOST_CURVES]):
            steps, (low, median, high) = _quartiles(runs[entry.index])
            colour, dashes = _colour(place), ("-", "--", ":")[place // len(COLOURS)]
            axes.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
            axes.plot(steps, median, dashes, color=colour)
        axes.set(xlabel="evaluations", ylabel="best cost so far", xscale="log")
        axes.set_title(label(contest.instance))
        axes.grid(axis="y")
    for axes in grid.flat[len(contests) :]:
        axes.set_axis_off()
    names = [label(name) for name in comparison.names[:_MOST_CURVES]]
    figure.legend(grid[0, 0].lines, names, loc="outside lower center", ncols=3)
    return figure


def _colour(place: int) -> str:
    return COLOURS[place % len(COLOURS)]


def _draw_costs(axes: Axes, contest: Contest) -> None:
    samples = [entry.costs[np.isfinite(entry.costs)] for entry in contest.entries]
    for place, costs in enumerate(samples):
        dots = costs[:_MOST_DOTS]
        spread = np.random.default_rng(0).uniform(-0.25, 0.25, len(dots))
        axes.plot(dots, place + spread, "o", color=_colour(place), alpha=0.55, markeredgewidth=0)
        if len(costs):
            least, low, median, high, most = np.quantile(costs, [0, 0.25, 0.5, 0.75, 1])
            axes.hlines([place] * 2, [least, low], [most, high], INK, linewidth=[0.5, 2])
            axes.vlines(median, place - 0.3, place + 0.3, INK)
    names = [
        label(entry.name) + (f" ({entry.failures:,} failed)" if entry.failures else "")
        for entry in contest.entries
    ]
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="cost of a run, with the median and quartiles", ylim=(len(names) - 0.5, -0.5))
    axes.set_title(label(contest.conditions(), 90))
    axes.grid(axis="x")


def _draw_differences(axes: Axes, comparison: Comparison) -> None:
    shown, names = comparison.contrasts[:_MOST_CONTRASTS], []
    for row, each in enumerate(shown):
        first, second = (label(comparison.names[place], 20) for place in (each.first, each.second))
        scope = label(comparison.scope(each) or "all", 12)
        names.append(f"{scope}: " * (len(comparison.contests) > 1) + f"{second} vs {first}")
        if each.relative:
            value, low, high = 100 * np.array(each.relative)
            colour, fill = (GREY, "white") if each.better is None else (BLUE, BLUE)
            axes.hlines(row, low, high, colour)
            axes.plot(value, row, "o", color=colour, markerfacecolor=fill, markersize=5)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="difference in mean cost, %", ylim=(len(names) - 0.5, -0.5))
    axes.set_title("Differences and their intervals: filled where the rank test shows one")
    axes.grid(axis="x")


def _quartiles(runs: Outcomes) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Evaluation counts from a hundredth of the budget, and 3 x counts costs."""
    last = max(int(runs.evaluations.max()), 2)
    steps, drawn = np.geomspace(max(last / 100, 1), last, 200), runs.select(slice(_MOST_TRACES))
    at, to = drawn.improved_at, drawn.improved_to
    traces = best_so_far(at.values, to.values, at.offsets, steps.astype(np.int64))
    quartiles = np.quantile(traces, [0.25, 0.5, 0.75], axis=0, method="nearest")
    return steps, np.where(np.isfinite(quartiles), quartiles, np.nan)
