"""Which parameters matter: Sobol indices from the Saltelli design."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from mpiaco.arrays import Floats
from mpiaco.report.blocks import Block, Note, Plot, Section, Table
from mpiaco.report.charts import few_ticks
from mpiaco.report.stages.view import View
from mpiaco.report.style import BLUE, GREY, INK, SKY, label, new_figure
from mpiaco.stats.sensitivity import LEAST_SAMPLES, USEFUL_MARGIN, Indices, sobol_indices
from mpiaco.study.space import Space

_TITLE = "Sensitivity"
_MOST_BARS = 20


def sensitivity(view: View) -> Section | None:
    if "explore" not in view.summaries or len(view.study.stages["explore"].tuples) < 2:
        return None
    settings = view.study.stages["explore"].settings
    if settings.get("sampler") != "saltelli":
        return Section(_TITLE, ["Sobol indices need an exploration made with --sampler saltelli."])
    space = Space.from_record(settings["space"])
    names = [each.name for each in space.dimensions if each.count > 1]
    found = _indices(view, settings["samples"], len(names))
    if not found:
        text = (
            f"There are no Sobol indices: they need at least {LEAST_SAMPLES} Saltelli samples in "
            "which every tuple has a cost, and costs that differ."
        )
        return Section(_TITLE, [text])

    rows = [
        [
            response,
            name,
            _interval(indices.first[i], indices.first_margin[i]),
            _interval(indices.total[i], indices.total_margin[i]),
            indices.noise,
            indices.samples,
        ]
        for response, indices in found.items()
        for i, name in enumerate(names)
    ]
    header = ["response", "parameter", "first order", "total", "noise", "N"]
    caption = (
        "Sobol indices with 95% bootstrap intervals. The dotted line is the variance due to seeds "
        "alone: the total index of a parameter with no effect. The axis is cut at -0.25 and 1.25."
    )
    if len(names) > _MOST_BARS:
        caption += f" The {_MOST_BARS} largest of {len(names)}."
    blocks: list[Block] = [
        "A first-order index is the share of the variance between tuples that one parameter "
        "explains alone. A total index adds its interactions with the others. A few "
        "extreme tuples can rule a variance, so ranks, which weigh all alike, are analysed too.",
        *_warnings(found, settings["samples"]),
        Plot("sensitivity", caption, partial(_bars, names, found)),
        Table(
            "sensitivity", "The Sobol indices. An estimate can fall outside 0 to 1.", header, rows
        ),
    ]
    return Section(_TITLE, blocks)


def _indices(view: View, samples: int, parameters: int) -> dict[str, Indices]:
    summary = view.summaries["explore"]

    def in_design_order(values: Floats) -> Floats:
        placed = np.full(samples * (parameters + 2), np.nan)
        placed[summary.indices] = values
        return placed

    with np.errstate(divide="ignore", invalid="ignore"):
        responses = {"mean cost": (summary.mean, summary.sd**2 / (summary.runs - summary.failed))}
        responses["rank by mean cost"] = _ranks(*responses["mean cost"])
        if summary.hazard_is_sharper:
            responses["rank by success"] = _ranks(
                summary.hazard, summary.hazard_sd**2 / summary.runs
            )
        elif np.count_nonzero(summary.hits) >= len(summary.hits) / 10:
            share = summary.hits / summary.runs
            responses["success"] = share, share * (1 - share) / (summary.runs - 1)
    found = {
        name: sobol_indices(in_design_order(values), parameters, in_design_order(errors))
        for name, (values, errors) in responses.items()
    }
    return {name: indices for name, indices in found.items() if indices}


def _ranks(means: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The ranks, and their variances from how far one standard error moves them."""
    ordered = np.sort(means[np.isfinite(means)])

    def rank(values: Floats) -> Floats:
        below, upto = np.searchsorted(ordered, values), np.searchsorted(ordered, values, "right")
        return np.where(np.isfinite(values), (below + upto) / 2, np.nan)

    error = np.sqrt(errors)
    return rank(means), ((rank(means + error) - rank(means - error)) / 2) ** 2


def _interval(index: float, margin: float) -> tuple[float, float, float]:
    return float(index), float(index - margin), float(index + margin)


def _warnings(found: dict[str, Indices], planned: int) -> list[Note]:
    notes = []
    if small := {response: indices for response, indices in found.items() if indices.too_small}:
        margins = ", ".join(
            f"{'over ±1' if each.margin > 1 else f'±{each.margin:.2f}'} for {name}"
            for name, each in small.items()
        )
        needed = max(min(each.samples_needed for each in small.values()), 2 * planned)
        text = (
            f"The sample is too small to quote these indices: the widest intervals are {margins}. "
            f"For ±{USEFUL_MARGIN}, raise --samples from {planned} to {needed} or more."
        )
        notes.append(Note(text))
    if lost := planned - min(indices.samples for indices in found.values()):
        text = f"{lost:,} of the {planned:,} Saltelli samples are left out, since one of their "
        notes.append(Note(text + "tuples has failed or has not run. That can bias the indices."))
    return notes


def _bars(names: Sequence[str], found: dict[str, Indices]) -> Figure:
    order = np.argsort(-next(iter(found.values())).total, kind="stable")[:_MOST_BARS]
    y = np.arange(len(order))
    figure, panels = new_figure(1, len(found), 1.1 + 0.32 * len(y), squeeze=False, sharey=True)
    for axes, (response, indices) in zip(panels[0], found.items(), strict=True):
        for name, shift, colour, values, margins in [
            ("first order", -0.19, SKY, indices.first, indices.first_margin),
            ("total", 0.19, BLUE, indices.total, indices.total_margin),
        ]:
            values, margins = values[order], margins[order]
            axes.barh(y + shift, values, 0.36, color=colour, label=name)
            axes.hlines(y + shift, values - margins, values + margins, colors=INK, linewidth=0.8)
        if indices.noise is not None:
            axes.axvline(indices.noise, color=GREY, linestyle=":", linewidth=1, label="noise")
        axes.set(title=response, xlabel="share of the variance", ylim=(len(y) - 0.5, -0.5))
        low, high = axes.get_xlim()
        axes.set_xlim(max(low, -0.25), min(high, 1.25))
        few_ticks(axes.xaxis)
        axes.set_yticks(y, [label(names[i]) for i in order])
        axes.grid(axis="x")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
