"""The exploration: its ranking, its design, and success over the parameter space."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from mpiaco import words
from mpiaco.report.blocks import Block, Plot, Section, Table
from mpiaco.report.stages import space
from mpiaco.report.stages.ranking import box_plot, ranking_table, success_rule
from mpiaco.report.stages.view import View
from mpiaco.report.style import BLUE, LIGHT, RED, new_figure
from mpiaco.study.explore import explored_order
from mpiaco.study.samplers import sample
from mpiaco.study.space import Space

_SAMPLERS = {
    "grid": "Grid",
    "random": "Random",
    "lhs": "Latin hypercube",
    "sobol": "Sobol",
    "saltelli": "Saltelli",
}
_POINTS = 100
_TOP = 10


def exploration(view: View) -> Section | None:
    if "explore" not in view.summaries:
        return None
    stages, order = view.study.stages, explored_order(view.study)
    stage = stages["explore"]
    followed = "exploit" in stages and stages["exploit"].settings.get("follows") == "explore"
    chosen = set(stages["exploit"].tuples if followed else order[:1])
    why = "Red tuples went on to the exploitation." if followed else "The first is red."
    sampler = stage.settings.get("sampler")
    origin = f"drawn by {_SAMPLERS.get(sampler, sampler)} sampling" if sampler else "as given"
    rule = stage.settings["rank_by"]
    rule = success_rule(view, "explore") if rule == "success" else f"{rule} cost"
    begun = f" Only {len(order):,} of them have runs so far." * (len(order) < len(stage.tuples))
    blocks: list[Block] = [
        f"{words.counted(len(stage.tuples), 'tuple')}, {origin}, with "
        f"{words.counted(stage.settings['runs'], 'run')} of each.{begun} The best of many "
        "estimates is too high, so these figures choose tuples and do not judge them.",
        box_plot(view, "explore", order, chosen, why),
        ranking_table(view, "explore", order, chosen, f"The tuples by {rule}."),
    ]
    if len(order) > 1:
        blocks += [_by_statistic(view), *space.plots(view, chosen, why)]
    if names := view.varied("explore"):
        rows = [[index, *map(own.get, names)] for index, own in stage.tuples.items()]
        caption = "The design. Its CSV file can be given to --tuples."
        blocks.append(Table("design", caption, ["index", *names], rows, shown=6))
    if sampler:
        caption = (
            f"{_POINTS} points in the unit square from each sampler, this study's in red. A lower "
            "discrepancy is a more even spread. Saltelli's points repeat coordinates on purpose: "
            "the sensitivity analysis needs that."
        )
        blocks.append(Plot("samplers", caption, partial(_samplers, sampler)))
    return Section("Exploration", blocks)


def _by_statistic(view: View) -> Table:
    summary = view.summaries["explore"]
    indices, mean, median = summary.indices, summary.mean, summary.quantiles[:, 2]
    by_mean, by_median = np.lexsort((indices, mean)), np.lexsort((indices, mean, median))
    top = min(_TOP, len(indices))
    shared = len(np.intersect1d(by_mean[:top], by_median[:top]))
    columns = indices[by_mean], mean[by_mean], indices[by_median], median[by_median]
    return Table(
        "explore-mean-and-median",
        f"The tuples by mean and by median cost. The two share {shared} of their first {top}.",
        ["rank", "tuple by mean", "mean", "tuple by median", "median"],
        list(zip(range(1, len(indices) + 1), *(each.tolist() for each in columns), strict=True)),
        shown=_TOP,
        exact={"median"},
    )


def _samplers(used: str) -> Figure:
    from scipy.stats.qmc import discrepancy

    square = Space.from_bounds({"x": (0.0, 1.0), "y": (0.0, 1.0)})
    figure, panels = new_figure(1, len(_SAMPLERS), height=1.95)
    for axes, (sampler, title) in zip(panels, _SAMPLERS.items(), strict=True):
        drawn = sample(square, sampler, _POINTS // 4 if sampler == "saltelli" else _POINTS, 1)
        points = np.array([list(each.values()) for each in drawn.values()], dtype=float)
        axes.plot(*points.T, "o", color=RED if sampler == used else BLUE, markersize=2)
        axes.set(title=title, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[], yticks=[])
        axes.set_xlabel(f"discrepancy {np.sqrt(discrepancy(points)):.3f}", size=7.5)
        axes.spines[:].set(visible=True, color=LIGHT)
    return figure
