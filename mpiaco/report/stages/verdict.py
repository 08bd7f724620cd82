"""The first section: the answer."""

from functools import partial

import numpy as np
from matplotlib.figure import Figure

from mpiaco import words
from mpiaco.report.blocks import Block, Cards, Facts, Headline, Note, Plot, Section, Table
from mpiaco.report.charts import percent
from mpiaco.report.formats import roughly
from mpiaco.report.stages.view import View
from mpiaco.report.style import GREY, ORANGE, RED, new_figure
from mpiaco.stats.counting import at_least_once
from mpiaco.study.evaluation import CONFIDENCE, Evaluation

_MOST_RUNS = 1e9


def verdict(view: View) -> Section:
    evaluation = view.evaluation
    said = evaluation.verdict
    blocks: list[Block] = [Headline(said.headline), _cards(evaluation, said.measured)]
    blocks += [Note(text) for text in (said.contradiction, *evaluation.notes) if text]
    on_cards = "One run", "Any of"
    blocks.append(Facts({k: v for k, v in said.facts.items() if not k.startswith(on_cards)}))
    caption = "The chance that at least one of several independent runs reaches the target."
    blocks.append(Plot("success-over-runs", caption, partial(_curve, evaluation, said.measured)))
    if evaluation.reached:
        rows = [
            [f"{100 * each.gap:g}%", each.target, each.hits, each.runs, each.counted]
            for each in evaluation.reached
        ]
        header = ["above", "target", "hits", "runs", "counted p"]
        caption = "How often the same runs reach looser targets, with 95% intervals."
        blocks.append(Table("looser-targets", caption, header, rows, exact={"target"}))
    return Section("Verdict", blocks)


def _cards(evaluation: Evaluation, measured: bool) -> Cards:
    k, needed = evaluation.resampling.k, evaluation.needed

    def chance(label: str, runs: int) -> tuple[str, str, str]:
        p, low, high = evaluation.success.within(runs)
        ends = f"95%: {words.chance(low)} to {words.chance(high)}"
        return label, words.chance(p) if measured else f"≤ {high:.3g}", ends

    cards = [chance("Success in one run", 1)]
    if k > 1:
        cards.append(chance(f"Success in any of {k:,}", k))
    runs, sign = (needed.runs, "") if measured else (needed.fewest, "≥ ")
    if runs:
        sample = evaluation.judged.sample
        evaluations = runs * (sample.evaluations or 0.0)
        work = f"{sign}{roughly(evaluations)} evaluations" if evaluations else ""
        cards.append((f"Runs for {CONFIDENCE:.0%} confidence", sign + roughly(runs), work))
        if sample.seconds:
            time = words.duration(runs * sample.seconds)
            cards.append((f"Time for {CONFIDENCE:.0%} confidence", sign + time, "on one core"))
    return Cards(cards)


def _curve(evaluation: Evaluation, measured: bool) -> Figure:
    success, fit = evaluation.success, evaluation.winning_tuple.fits.best
    least = success.low if measured else success.high / 10
    most = float(np.clip(8 / max(least, 1 / _MOST_RUNS), 10, _MOST_RUNS))
    runs = np.unique(np.geomspace(1, most, 200).round())

    def within(p: float) -> list[float]:
        return [float(at_least_once(p, k)) for k in runs]

    figure, axes = new_figure(height=2.3)
    if measured:
        axes.plot(runs, within(success.p), color=RED, label="measured")
    band = within(success.low), within(success.high)
    axes.fill_between(runs, *band, color=RED, alpha=0.18, linewidth=0, label="95% interval")
    if fit.aic is not None:
        axes.plot(runs, within(fit.p), "--", color=ORANGE, label="the paper's extrapolation")
    axes.axhline(CONFIDENCE, color=GREY, linestyle=":", linewidth=0.8, label=f"{CONFIDENCE:.0%}")
    axes.set(xscale="log", xlim=(1, most), ylim=(0, 1.02), xlabel="runs", ylabel="success")
    percent(axes.yaxis)
    axes.grid()
    figure.legend(loc="outside upper center", ncols=4)
    return figure
