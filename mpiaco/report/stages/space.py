"""Figures of the explored parameter space."""

import itertools
import math
from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mpiaco.arrays import Floats
from mpiaco.report.blocks import Plot
from mpiaco.report.charts import few_ticks
from mpiaco.report.stages.view import View
from mpiaco.report.style import BLUE, INK, LIGHT, RED, label, new_figure
from mpiaco.runs import Value
from mpiaco.stats.counting import meets

_MOST_PAIRED = 4
_MOST_PANELS = 8
_MOST_POINTS = 5_000
_MOST_CHOICES = 12
_COLOURS = ListedColormap(colormaps["YlGnBu"](np.linspace(0.2, 1, 64)))
_BINS = 8
_DECADES = 6
_COLOURED_DECADES = 2
_ENOUGH_HITS = 0.03
"""Below this share of the runs, counts are nearly all 0 and show no pattern."""


class Parameter(NamedTuple):
    name: str
    values: Floats
    """One a tuple: NaN where it does not apply, and a position in `choices` if there are any."""
    choices: Sequence[str]
    log: bool

    def spread(self) -> Floats:
        """The values, with choices scattered so that their points do not hide each other."""
        scatter = np.random.default_rng(len(self.name)).uniform(-0.25, 0.25, len(self.values))
        return self.values + scatter if self.choices else self.values

    def bins(self) -> list[NDArray[np.intp]]:
        """The tuples in groups of like value."""
        present = np.flatnonzero(np.isfinite(self.values))
        values = self.values[present]
        count = int(np.clip(len(values) // 8, 1, _BINS))
        edges = np.unique(values)
        if not self.choices and len(edges) > count:
            edges = np.quantile(values, np.arange(count) / count)
        group = np.searchsorted(edges, values, side="right")
        return [present[group == each] for each in np.unique(group)]


class Response(NamedTuple):
    name: str
    values: Floats
    log: bool

    def shown(self) -> Floats:
        """On a logarithmic scale, the hopeless share its lowest value."""
        floor = np.nanmax(self.values) / 10**_DECADES if self.log else -np.inf
        return np.maximum(self.values, floor)


def plots(view: View, chosen: Collection[int], why: str) -> list[Plot]:
    summary, stage = view.summaries["explore"], view.study.stages["explore"]
    tuples = [stage.tuples[index] for index in summary.indices.tolist()]
    logs = {each["name"] for each in stage.settings.get("space", []) if each.get("log")}
    parameters = [
        _parameter(name, [own.get(name) for own in tuples], name in logs)
        for name in view.varied("explore")
    ]
    if not parameters or np.isnan(summary.mean).all():
        return []
    success, meaning = _success(view)
    cost = Response("mean cost", summary.mean, False)
    marked = np.isin(summary.indices, list(chosen))

    def strongest(most: int) -> tuple[list[Parameter], str]:
        if len(parameters) <= most:
            return parameters, ""
        kept = sorted(parameters, key=lambda each: -_effect(each, summary.mean))[:most]
        return kept, f" Of {len(parameters)} parameters, the {most} that move the mean cost most."

    thinned = f" {_MOST_POINTS:,} of the tuples are drawn." if len(tuples) > _MOST_POINTS else ""
    shown, cut = strongest(_MOST_PANELS)
    caption = (
        f"Success and mean cost against each parameter, while the others vary. {meaning} A dot is "
        f"a tuple, and a line joins averages of neighbours. {why}{cut}{thinned}"
    )
    found = [
        Plot("success-by-parameter", caption, partial(_margins, shown, [success, cost], marked))
    ]
    if len(parameters) > 1:
        shown, cut = strongest(_MOST_PAIRED)
        caption = f"The design, two parameters at a time, coloured by success. {why}{cut}{thinned}"
        caption = caption.replace("Red tuples", "Ringed tuples").replace("is red", "is ringed")
        found.append(Plot("design", caption, partial(_pairs, shown, success, marked)))
    return found


def _parameter(name: str, values: Sequence[Value | None], log: bool) -> Parameter:
    if not any(isinstance(value, str) for value in values):
        return Parameter(name, np.array(values, dtype=float), (), log)
    choices = sorted({str(value) for value in values if value is not None})
    places = {choice: place for place, choice in enumerate(choices)}
    coded = [math.nan if value is None else places[str(value)] for value in values]
    return Parameter(name, np.array(coded, dtype=float), choices, False)


def _success(view: View) -> tuple[Response, str]:
    """The sharpest measure of success that every tuple has, and a sentence that says which."""
    summary, runs = view.summaries["explore"], view.study.outcomes("explore")
    if summary.hazard_is_sharper:
        meaning = "Success is the hazard's estimate; the hopeless share the lowest row."
        return Response("success", np.minimum(summary.hazard, 1), True), meaning
    targets = [view.target, *view.looser_targets.values()]
    target = next((t for t in targets if meets(runs.cost, t).mean() >= _ENOUGH_HITS), targets[0])
    hits = np.bincount(summary.rows(runs.index), meets(runs.cost, target))
    meaning = f"Success is the share of runs that reach {target:.7g}"
    meaning += "." if target == view.target else ", since too few reach the target."
    return Response(f"share ≤ {target:.6g}", hits / summary.runs, False), meaning


def _effect(parameter: Parameter, response: Floats) -> float:
    """The variance of the response between groups of like value."""
    filled = np.nan_to_num(response - np.nanmean(response))
    return sum(filled[rows].sum() ** 2 / len(rows) for rows in parameter.bins())


def _thinned(marked: NDArray[np.bool_]) -> NDArray[np.intp]:
    return np.sort(np.random.default_rng(0).permutation(len(marked))[:_MOST_POINTS])


def _dot_size(points: int) -> float:
    return float(np.clip(75 / math.sqrt(points), 1.8, 4.5))


def _label(axes: Axes, axis: Axis, parameter: Parameter) -> None:
    axis.set_label_text(label(parameter.name, 20))
    if parameter.log:
        (axes.set_xscale if axis is axes.xaxis else axes.set_yscale)("log")
    few_ticks(axis)
    if parameter.choices:
        step = math.ceil(len(parameter.choices) / _MOST_CHOICES)
        names = [label(choice, 14) for choice in parameter.choices[::step]]
        crowded = axis is axes.xaxis and len(names) * max(map(len, names)) > 20
        axis.set_ticks(range(0, len(parameter.choices), step), names, rotation=90 * crowded)


def _margins(
    parameters: Sequence[Parameter], responses: Sequence[Response], marked: NDArray[np.bool_]
) -> Figure:
    columns = len(parameters) if len(parameters) <= 4 else math.ceil(len(parameters) / 2)
    rows = len(responses) * math.ceil(len(parameters) / columns)
    figure, panels = new_figure(rows, columns, 0.4 + 1.75 * rows, squeeze=False, sharey="row")
    dots = _thinned(marked)
    for place, parameter in enumerate(parameters):
        x, bins = parameter.spread(), parameter.bins()
        for level, response in enumerate(responses):
            axes = panels[place // columns * len(responses) + level, place % columns]
            y = response.shown()
            dot: dict[str, Any] = {"markersize": _dot_size(len(dots)), "markeredgewidth": 0}
            axes.plot(x[dots], y[dots], "o", color=BLUE, alpha=0.4, **dot)
            axes.plot(x[marked], y[marked], "o", color=RED, markersize=4.5, markeredgewidth=0)
            groups = [kept for each in bins if len(kept := each[np.isfinite(y[each])])]
            means = [[values[each].mean() for each in groups] for values in (parameter.values, y)]
            axes.plot(*means, "_" if parameter.choices else "-", color=INK, markersize=14)
            axes.set_yscale("log" if response.log else "linear")
            _label(axes, axes.xaxis, parameter)
            few_ticks(axes.yaxis)
            if place % columns == 0:
                axes.set_ylabel(response.name)
            if level == 0:
                axes.set_xlabel("")
                axes.tick_params(labelbottom=False)
    for axes in panels.flat:
        axes.set_visible(axes.has_data())
    return figure


def _pairs(parameters: Sequence[Parameter], success: Response, marked: NDArray[np.bool_]) -> Figure:
    pairs = list(itertools.combinations(parameters, 2))
    rows = math.ceil(len(pairs) / 3)
    height = 3.4 if len(pairs) == 1 else 2.2 * rows
    figure, panels = new_figure(rows, min(len(pairs), 3), height, squeeze=False)
    colour, dots = success.shown(), _thinned(marked)
    dots = dots[np.argsort(colour[dots])]  # The best on top.
    # One lucky run can lift a tuple's hazard a hundredfold, and must not set the scale.
    top = np.quantile(colour, 0.98, method="higher") if success.log else colour.max() or 1
    scale = LogNorm(top / 10**_COLOURED_DECADES, top) if success.log else Normalize(0, top)
    size = (1.3 * _dot_size(len(dots))) ** 2
    for axes, (across, up) in zip(panels.flat, pairs, strict=True):
        x, y = across.spread(), up.spread()
        drawn = axes.scatter(
            x[dots], y[dots], size, colour[dots], norm=scale, cmap=_COLOURS, linewidths=0
        )
        axes.plot(x[marked], y[marked], "o", color=RED, markerfacecolor="none", markersize=8)
        _label(axes, axes.xaxis, across)
        _label(axes, axes.yaxis, up)
    ends = "both" if success.log else "neither"
    bar = figure.colorbar(
        drawn, ax=panels, label=success.name, aspect=15 * rows, pad=0.02, extend=ends
    )
    bar.outline.set_color(LIGHT)
    return figure
