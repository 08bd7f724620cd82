"""The box plots and the ranking, which both stages have."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from mpiaco.arrays import Floats
from mpiaco.report.blocks import Plot, Table
from mpiaco.report.charts import boxes, target_line
from mpiaco.report.stages.view import View
from mpiaco.report.style import BLUE, RED, new_figure
from mpiaco.study.winner import NEGLIGIBLE

_MOST_LABELS = 60
_MOST_BOXES = 4_000


def box_plot(
    view: View, stage: str, order: Sequence[int], marked: Collection[int], why: str
) -> Plot:
    """`why` says what the `marked` tuples are."""
    summary = view.summaries[stage]
    caption = (
        "Each tuple's costs, in rank order. A box holds the middle half of the runs, and its "
        f"whiskers reach the best and the worst. {why}"
    )
    if len(order) > _MOST_BOXES:
        caption += f" The first {_MOST_BOXES:,} of {len(order):,} tuples."
    shown = order[:_MOST_BOXES]
    quantiles = summary.quantiles[summary.rows(shown)]
    return Plot(f"{stage}-boxes", caption, partial(_boxes, quantiles, shown, marked, view.target))


def success_rule(view: View, stage: str) -> str:
    """What a ranking by success came to, in words."""
    summary = view.summaries[stage]
    if not summary.hits.any() and not summary.hazard.max() >= NEGLIGIBLE:
        return "mean cost, since none has a useful chance of success"
    if stage == "explore":
        return "success: in turn the best by its interval's lower end, and the best by its estimate"
    return "the lower end of their interval for success, so that luck does not beat a steady record"


def _boxes(
    quantiles: Floats, order: Sequence[int], marked: Collection[int], target: float
) -> Figure:
    figure, axes = new_figure(height=2.9)
    boxes(axes, quantiles, [RED if index in marked else BLUE for index in order])
    target_line(axes, target)
    if len(order) <= _MOST_LABELS:
        turned = {"rotation": 90, "size": 6.5} if len(order) > 20 else {}
        axes.set_xticks(range(1, len(order) + 1), map(str, order), **turned)
    axes.set(xlabel="tuple" if len(order) <= _MOST_LABELS else "rank", ylabel="cost")
    if target > 0 and np.nanmax(quantiles, initial=0) > 1.5 * target and not (quantiles <= 0).any():
        axes.set_yscale("log")
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    return figure


def ranking_table(
    view: View,
    stage: str,
    order: Sequence[int],
    marked: Collection[int],
    caption: str,
    **more: Sequence[float],
) -> Table:
    """`more` are further columns, in rank order."""
    summary, tuples = view.summaries[stage], view.study.stages[stage].tuples
    rows = summary.rows(order)
    optional = {"failed": summary.failed, "evaluations": summary.evaluations}
    figures = {
        "runs": summary.runs,
        "hits": summary.hits,
        **({} if np.isnan(summary.hazard).all() else {"hazard p": summary.hazard.clip(max=1)}),
        **{name: values for name, values in optional.items() if values.any()},
        "best": summary.quantiles[:, 0],
        "median": summary.quantiles[:, 2],
        "mean": summary.mean,
        "sd": summary.sd,
    }
    names = view.varied(stage)
    columns = [
        range(1, len(order) + 1),
        order,
        *([tuples[index].get(name) for index in order] for name in names),
        *more.values(),
        *(values[rows].tolist() for values in figures.values()),
    ]
    return Table(
        f"{stage}-ranking",
        caption + " Evaluations are those of one run." * ("evaluations" in figures),
        ["rank", "tuple", *names, *more, *figures],
        list(zip(*columns, strict=True)),
        marked={place for place, index in enumerate(order) if index in marked},
        shown=15,
        exact={"best", "median"},
    )
