"""The paper's extrapolation: the fitted laws, their criteria and their bootstrap."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.special import gammaincinv, ndtri

from mpiaco.arrays import Floats
from mpiaco.report.blocks import Block, Plot, Section, Table
from mpiaco.report.charts import few_ticks, intervals
from mpiaco.report.stages.view import View
from mpiaco.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, new_figure
from mpiaco.stats.fitting import Fit
from mpiaco.study.evaluation import Bootstrap, TupleEvaluation

_LAWS = {"normal": BLUE, "lognormal": ORANGE, "gamma": GREEN, "weibull": PURPLE}
_RIVALS = 4
_MOST_POINTS = 400


def extrapolation(view: View) -> Section:
    title, winner = "The paper's fit", view.evaluation.winning_tuple
    fitted = [row for row in view.leaders if row.fits.best.aic is not None]
    blocks: list[Block] = [
        "The paper fits four continuous laws to each tuple's costs, takes the one of least AICc, "
        "and reads its distribution function at the target. That puts mass on costs that no "
        "solution has, so it can be far from the truth however well the law fits."
    ]
    if winner.fits.note:
        blocks.append(f"Tuple {winner.index}: {winner.fits.note}.")
    if not fitted:
        return Section(title, blocks)

    caption = f"Q-Q plots of tuple {fitted[0].index}. Where a law fits, the dots lie on the line."
    blocks.append(Plot("qq", caption, partial(_by_law, fitted[0])))
    if rivals := fitted[1 : 1 + _RIVALS]:
        caption = "Q-Q plots of the next tuples, against all the laws, which often overlap."
        blocks.append(Plot("qq-others", caption, partial(_by_tuple, rivals)))
    blocks.append(_criteria(fitted))
    if resampled := [(row, row.bootstrap) for row in fitted if row.bootstrap]:
        draws, k, _ = view.evaluation.resampling
        caption = f"The mean and central 95% of the fitted chance over {draws:,} resamples."
        rows = [[r.index, r.fits.best.family, r.fits.best.p, b.one, b.k] for r, b in resampled]
        header = ["tuple", "law", "fitted p", "one run", f"any of {k}"]
        blocks.append(Plot("bootstrap", caption, partial(_bootstrap, resampled, k)))
        blocks.append(Table("bootstrap", "The same intervals.", header, rows))
    return Section(title, blocks)


def _criteria(tuples: Sequence[TupleEvaluation]) -> Table:
    fits = [(row, fit) for row in tuples for fit in row.fits.ranked]
    header = ["tuple", "law", "log-likelihood", "AIC", "AICc", "BIC", "P(X ≤ target)"]
    return Table(
        "information-criteria",
        "The information criteria. Each tuple's best law is marked.",
        header,
        [[row.index, f.family, f.log_likelihood, f.aic, f.aicc, f.bic, f.p] for row, f in fits],
        marked={place for place, (row, fit) in enumerate(fits) if fit is row.fits.best},
        shown=20,
        exact=header[2:6],
    )


def quantiles(fit: Fit, levels: Floats) -> Floats:
    """The costs at which a fitted law reaches these levels."""
    given = fit.parameters
    match fit.family:
        case "normal":
            return given["mean"] + given["sd"] * ndtri(levels)
        case "lognormal":
            return given["scale"] * np.exp(given["shape"] * ndtri(levels))
        case "gamma":
            return given["scale"] * gammaincinv(given["shape"], levels)
    return given["scale"] * (-np.log1p(-levels)) ** (1 / given["shape"])


def _qq(axes: Axes, row: TupleEvaluation, fits: Sequence[Fit]) -> None:
    costs = np.sort(row.costs)
    # Evenly in the normal score, which keeps the tails when there are many runs.
    ranks = np.arange(len(costs))
    scores = ndtri((ranks + 0.5) / len(costs))
    if len(costs) > _MOST_POINTS:
        levels = np.linspace(scores[0], scores[-1], _MOST_POINTS)
        ranks = np.unique(np.searchsorted(scores, levels))
    size = 3 if len(ranks) <= 50 else 1.8
    for place, fit in enumerate(fits):
        # Laws often all but coincide, so each dot is smaller than the one beneath it.
        width = size * (1 + 0.45 * max(len(fits) - 2 - place, 0))
        expected = quantiles(fit, (ranks + 0.5) / len(costs))
        colour = _LAWS[fit.family]
        axes.plot(expected, costs[ranks], "o", color=colour, ms=width, mew=0, label=fit.family)
    axes.axline((costs[0], costs[0]), slope=1, color=GREY, linewidth=0.7, zorder=0)
    axes.set_xlabel("the law's quantile")
    few_ticks(axes.xaxis, most=3)
    few_ticks(axes.yaxis)


def _by_law(row: TupleEvaluation) -> Figure:
    fits = sorted(row.fits.ranked, key=lambda fit: list(_LAWS).index(fit.family))
    figure, panels = new_figure(
        1, len(fits), 2.2, 2 * max(len(fits), 2), sharey=True, squeeze=False
    )
    for axes, fit in zip(panels[0], fits, strict=True):
        _qq(axes, row, [fit])
        axes.set_title(fit.family + " (best)" * (fit is row.fits.best))
    panels[0, 0].set_ylabel("cost")
    return figure


def _by_tuple(rows: Sequence[TupleEvaluation]) -> Figure:
    figure, panels = new_figure(
        1, len(rows), 2.4, 2 * max(len(rows), 2), sharey=True, squeeze=False
    )
    for axes, row in zip(panels[0], rows, strict=True):
        _qq(axes, row, sorted(row.fits.ranked, key=lambda fit: list(_LAWS).index(fit.family)))
        axes.set_title(f"tuple {row.index}")
    panels[0, 0].set_ylabel("cost")
    laws = {fit.family for row in rows for fit in row.fits.ranked}
    keys = [Patch(color=colour, label=law) for law, colour in _LAWS.items() if law in laws]
    figure.legend(handles=keys, loc="outside upper center", ncols=4, columnspacing=1)
    return figure


def _bootstrap(rows: Sequence[tuple[TupleEvaluation, Bootstrap]], k: int) -> Figure:
    figure, axes = new_figure(height=1.0 + 0.2 * len(rows))
    series = {
        "one run": (ORANGE, [each.one for _, each in rows]),
        f"any of {k:,}": (PURPLE, [each.k for _, each in rows]),
    }
    intervals(axes, [str(row.index) for row, _ in rows], series)
    axes.set(xlabel="fitted chance of success", ylabel="tuple")
    figure.legend(loc="outside upper center", ncols=2)
    return figure
