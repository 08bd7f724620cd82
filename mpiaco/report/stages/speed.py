"""Cost in evaluations: convergence, run lengths, expected running time and restarts."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from mpiaco.arrays import Floats
from mpiaco.outcomes import Outcomes
from mpiaco.report.blocks import Block, Plot, Section, Table
from mpiaco.report.charts import few_ticks, percent
from mpiaco.report.formats import number
from mpiaco.report.stages.view import View
from mpiaco.report.style import GREEN, GREY, RED, new_figure
from mpiaco.stats import runtime
from mpiaco.stats.runtime import Integers
from mpiaco.study.winner import NEGLIGIBLE

_MOST_CURVED = 5_000
"""A curve over many targets or budgets takes no more runs than this. Tables take all."""

_LOOSER = 4


class Traces(NamedTuple):
    """The improvements of one tuple's runs."""

    at: Integers
    to: Floats
    offsets: Integers
    budgets: Integers

    @classmethod
    def of(cls, runs: Outcomes, index: int, most: int | None = None) -> Self:
        first, last = np.searchsorted(runs.index, [index, index + 1])
        last = min(last, first + (most or len(runs)))
        offsets = runs.improved_at.offsets[first : last + 1]
        span = slice(offsets[0], offsets[-1])
        at, to = runs.improved_at.values[span], runs.improved_to.values[span]
        return cls(at, to, offsets - offsets[0], runs.evaluations[first:last])

    def times(self, target: float) -> Floats:
        return runtime.hitting_times(self.at, self.to, self.offsets, target)

    def spent(self, target: float) -> float:
        """The mean evaluations of a run that ends when it hits."""
        return float(np.minimum(self.times(target), self.budgets).mean())

    def grid(self, start: float = 1) -> Integers:
        return np.unique(np.geomspace(start, self.budgets.max(), 120).round().astype(np.int64))


Lines = list[tuple[str, str, Traces]]
"""Labels, colours and runs."""


def speed(view: View) -> Section | None:
    evaluation = view.evaluation
    runs = view.study.outcomes(evaluation.stage or "")
    fresh = evaluation.confirmation is not None
    winner = Traces.of(view.study.outcomes("confirm") if fresh else runs, evaluation.winner)
    lines = [
        (f"tuple {row.index}", colour, traces)
        for row, colour in view.coloured
        if len((traces := Traces.of(runs, row.index, _MOST_CURVED)).at)
    ]
    if not lines or not len(winner.at) or winner.budgets.max() < 2:
        return None
    targets, times = _targets(view, winner)
    restarts = {name: runtime.best_restart(each, winner.budgets) for name, each in times.items()}
    whose = f"the winner's {len(winner.budgets):,} {'fresh ' * fresh}runs"

    blocks: list[Block] = [
        "Work is counted in evaluations, so tuples with different ant counts compare fairly. "
        "The expected running time is what one success costs when every failed run is restarted.",
        Plot(
            "convergence",
            "Left: the median of the best cost so far for the leading tuples, with the middle half "
            "of the winner's runs. Right: each tuple's mean cost against the size of its runs.",
            partial(_convergence, view, lines),
        ),
        Plot(
            "run-lengths",
            f"Left: the run-length distributions of {whose}. Right: their expected running time "
            "if each were cut off and restarted; a dot is the best cutoff.",
            partial(_run_lengths, winner, times, restarts),
        ),
        _winner_table(targets, times, restarts, winner.budgets, whose),
    ]
    success = evaluation.success
    if evaluation.verdict.measured and success.method.startswith("hazard"):
        spent = winner.spent(view.target)
        time = number((spent / success.p, spent / success.high, spent / success.low))
        blocks.append(f"With the hazard's p in place of the count, a hit takes {time} evaluations.")
    caption = "The expected running time of the leading tuples, for every cost that they reach."
    blocks.append(Plot("running-time", caption, partial(_by_target, lines, view.target)))
    if len(view.leaders) > 1:
        blocks.append(_leaders_table(view, runs, targets))
    return Section("Running time", blocks)


def _targets(view: View, winner: Traces) -> tuple[dict[str, float], dict[str, Floats]]:
    """The target, then the nearest looser ones that each show something new; and their times."""
    targets, times = {"target": view.target}, {"target": winner.times(view.target)}
    last = times["target"]
    for name, value in view.looser_targets.items():
        if len(targets) <= _LOOSER and not np.array_equal(own := winner.times(value), last):
            targets[name], times[name], last = value, own, own
    return targets, times


def _winner_table(
    targets: Mapping[str, float],
    times: Mapping[str, Floats],
    restarts: Mapping[str, runtime.Restart | None],
    budgets: Integers,
    whose: str,
) -> Table:
    rows = [
        [
            name,
            value,
            int(np.isfinite(times[name]).sum()),
            runtime.expected_running_time(times[name], budgets),
            *(restarts[name] or (None, None)),
        ]
        for name, value in targets.items()
    ]
    header = ["target", "cost", "hits", "expected evaluations", "best cutoff", "with restarts"]
    caption = (
        f"The expected running time of {whose}, with 95% intervals. A cutoff needs "
        f"{2 * runtime.LEAST_HITS} hits, and its time comes from runs that did not choose it."
    )
    return Table("running-time", caption, header, rows, exact={"cost"})


def _leaders_table(view: View, runs: Outcomes, targets: Mapping[str, float]) -> Table:
    rows = []
    for row in view.leaders:
        traces = Traces.of(runs, row.index)
        times = (traces.times(value) for value in targets.values())
        expected = (runtime.expected_running_time(each, traces.budgets).expected for each in times)
        by_hazard = None
        if row.complete and row.hazard and row.hazard.p >= NEGLIGIBLE:
            by_hazard = traces.spent(view.target) / row.hazard.p
        rows.append([row.index, float(traces.budgets.mean()), by_hazard, *expected])
    caption = "The expected evaluations of the leading tuples for each target; ∞ where no run hit."
    header = ["tuple", "one run", "target, by the hazard", *targets]
    return Table("running-time-by-tuple", caption, header, rows, {0})


def _convergence(view: View, lines: Lines) -> Figure:
    figure, (left, right) = new_figure(1, 2, 3.0, width_ratios=[3, 2], sharey=True)
    unit = abs(view.target) or 1.0
    for name, colour, traces in reversed(lines):
        grid = traces.grid(max(traces.at.min(), 1))
        gaps = (runtime.best_so_far(*traces[:3], grid) - view.target) / unit
        lower, median, upper = np.quantile(gaps, [0.25, 0.5, 0.75], axis=0, method="lower")
        left.plot(grid, median, color=colour, label=name)
        if colour == RED:
            left.fill_between(grid, lower, upper, color=RED, alpha=0.18, linewidth=0)
    left.set(xscale="log", xlabel="evaluations", ylabel="above the target")
    figure.legend(loc="outside upper center", ncols=len(lines), reverse=True)

    summary = view.summaries.get("explore") or view.summaries[view.evaluation.stage or ""]
    size = 2.5 if len(summary.indices) > 200 else 3.5
    gaps = (summary.mean - view.target) / unit
    right.plot(summary.evaluations, gaps, "o", color=GREY, alpha=0.6, ms=size, mew=0)
    stage = "explored " if "explore" in view.summaries else ""
    right.set_xlabel(f"evaluations of one {stage}run")
    few_ticks(right.xaxis)
    for axes in left, right:
        axes.axhline(0, color=GREEN, linestyle="--", linewidth=0.9)
        axes.grid()
    if view.target:
        low, high = min(left.dataLim.y0, right.dataLim.y0), max(left.dataLim.y1, right.dataLim.y1)
        if high > 0.2:
            left.set_yscale("symlog", linthresh=0.01, linscale=0.4)
            left.set_ylim(1.2 * low - 0.001, 1.2 * high)
        elif high - low < 1e-6:
            left.set_ylim(low - 0.001, high + 0.01)
        percent(left.yaxis)
    return figure


def _run_lengths(
    winner: Traces, times: Mapping[str, Floats], restarts: Mapping[str, runtime.Restart | None]
) -> Figure:
    figure, (left, right) = new_figure(1, 2, 3.0)
    colours = [RED, *colormaps["Blues"](np.linspace(0.95, 0.45, _LOOSER))]
    earliest = min(min(each.min() for each in times.values()), winner.budgets.max() / 5)
    grid = winner.grid(max(earliest / 1.2, 1))
    for (name, each), colour in zip(times.items(), colours, strict=False):
        shares = runtime.run_length_distribution(each, grid)
        line = {"color": colour, "zorder": 3 if name == "target" else 2}
        left.step(grid, shares, where="post", label=name, **line)
        cutoffs, expected = runtime.restart_curve(each, winner.budgets)
        if restart := restarts[name]:
            # With no further hit, the rest of a run only adds to the cost.
            whole = runtime.expected_running_time(each, winner.budgets).expected
            right.plot([*cutoffs, winner.budgets.max()], [*expected, whole], **line)
            right.plot(restart.cutoff, expected.min(), "o", **line)
    left.set(xscale="log", xlabel="evaluations", ylabel="runs that have hit", ylim=(-0.02, 1.02))
    percent(left.yaxis)
    left.grid()
    if right.has_data():
        right.set(xscale="log", yscale="log", xlabel="cutoff", ylabel="expected evaluations")
        right.grid()
    else:
        right.text(0.5, 0.5, "too few hits to judge a cutoff", color=GREY, ha="center")
        right.set_axis_off()
    figure.legend(loc="outside upper center", ncols=len(times))
    return figure


def _by_target(lines: Lines, target: float) -> Figure:
    figure, axes = new_figure(height=2.9)
    finals = [each.to[each.offsets[1:][np.diff(each.offsets) > 0] - 1] for _, _, each in lines]
    costs = np.concatenate(finals)
    loosest = max(np.quantile(costs, 0.95), costs.min() + 0.02 * abs(costs.min()))
    targets = np.linspace(costs.min(), loosest, 60)
    for name, colour, traces in reversed(lines):
        times = map(traces.times, targets)
        expected = [runtime.expected_running_time(each, traces.budgets).expected for each in times]
        axes.plot(targets, expected, ".-", color=colour, label=name, markersize=2)
    axes.axvline(target, color=GREEN, linestyle="--", linewidth=0.9)
    axes.set(yscale="log", xlabel="cost to reach", ylabel="expected evaluations")
    axes.grid()
    figure.legend(loc="outside upper center", ncols=len(lines), reverse=True)
    return figure
