"""`mpiaco evaluate`, and the printed form of an evaluation."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import options, output

if TYPE_CHECKING:
    from mpiaco.study.evaluation import Evaluation, TupleEvaluation

_ROWS = 10


@click.command()
@options.instance
@options.study
@click.option(
    "--costs",
    type=options.FILE,
    metavar="CSV",
    help="Evaluate any solver's results in place of a study: columns index and cost.",
)
@options.target
@click.option("--bootstrap", default=10_000, show_default=True, help="Draws; 0 for no bootstrap.")
@click.option("-k", "--k", default=10, show_default=True, help="Also give the chance in K runs.")
@click.option("--preset", metavar="paper", help="Rank by fitted probability, as the paper does.")
@options.seed
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Say how often the winner reaches the target.

    It reads stored runs and makes none. With --costs, name the INSTANCE to use its known optimum;
    with neither that nor --target, the target is the best cost in the file.
    """
    from mpiaco.study.evaluate import evaluate

    if output.is_leader():
        output.show(evaluate(**arguments), as_json, show)


def show(evaluation: Evaluation) -> None:
    """Print the verdict, then the counts of the leading tuples, then the paper's extrapolation."""
    _verdict(evaluation)
    leaders = [
        row
        for place, row in enumerate(evaluation.tuples)
        if place < _ROWS or row.index == evaluation.winner
    ]
    output.say()
    _counts(evaluation, leaders)
    output.say()
    _extrapolation(evaluation, leaders)


def _verdict(evaluation: Evaluation) -> None:
    success, target, k = evaluation.success, evaluation.target, evaluation.resampling.k
    goal = f"{target.value:.15g} ({target.source})"
    if evaluation.instance:
        goal += f" on {evaluation.instance}"
    subject = f"One run of tuple {evaluation.winner} reaches {goal}"
    if success.hits and not success.fresh and len(evaluation.tuples) > 1:
        # The runs that chose the winner flatter it, so only the interval is fit to quote.
        output.say(f"{subject} with probability between {success.low:.3g} and {success.high:.3g}.")
    elif success.hits:
        odds = f", about 1 in {1 / success.p:,.0f}" if success.p <= 0.2 else ""
        output.say(f"{subject} with probability {success.p:.3g}{odds}.")
    else:
        output.say(f"{subject} with probability at most {success.high:.3g}.")

    parameters = evaluation.winning_tuple.parameters or {}
    judged = evaluation.confirmation or evaluation.winning_tuple
    runs = output.counted(judged.runs, "fresh run" if success.fresh else "run")
    lines = {
        "Parameters": ", ".join(f"{name} {output.number(v)}" for name, v in parameters.items()),
        "Evidence": f"{judged.hits:,} of {runs} reached it",
        "Method": success.method,
        "One run": _interval((success.p, success.low, success.high)) + ", a 95% interval",
        f"Any of {k:,}": _interval(success.within(k)) if k > 1 else "",
    }
    for label, text in lines.items():
        if text:
            output.say(f"  {label:11} {text}")
    for note in evaluation.notes:
        output.say(f"Note: {note}")


def _counts(evaluation: Evaluation, rows: Sequence[TupleEvaluation]) -> None:
    rule = "fitted probability" if evaluation.preset == "paper" else "hits, then mean"
    title = f"Counted in the {evaluation.stage} stage" if evaluation.stage else "Counted"
    title += f", ranked by {rule}"
    if len(rows) < len(evaluation.tuples):
        title += f" ({len(rows)} of {len(evaluation.tuples):,} tuples; --json has all)"
    labelled = [(str(row.index), row) for row in rows]
    if evaluation.confirmation:
        labelled.append((f"{evaluation.winner} fresh", evaluation.confirmation))
    output.table(
        ["tuple", "runs", "best", "mean", "hits", "p [95%]", "Beta posterior [95%]"],
        (
            [
                label,
                row.runs,
                f"{row.best:.10g}",
                output.number(row.mean, 6),
                row.hits,
                _interval(row.counted),
                _interval(row.posterior[2:]),
            ]
            for label, row in labelled
        ),
        title,
    )


def _extrapolation(evaluation: Evaluation, rows: Sequence[TupleEvaluation]) -> None:
    draws, k, _ = evaluation.resampling
    tail = f"P(X <= {evaluation.target.value:.15g})"
    output.table(
        [
            "tuple",
            "counted",
            "law",
            tail,
            *(["bootstrap, one run", f"any of {k:,}"] if draws else []),
        ],
        (
            [
                row.index,
                f"{row.hits}/{row.runs}",
                row.fits.best.family,
                f"{row.fits.best.p:.3g}",
                *(map(_interval, (row.bootstrap.one, row.bootstrap.k)) if row.bootstrap else []),
            ]
            for row in rows
        ),
        "The paper's extrapolation: the tail of a fitted law, which is no measurement",
    )
    for note in dict.fromkeys(row.fits.note for row in rows if row.fits.note):
        indices = ", ".join(str(row.index) for row in rows if row.fits.note == note)
        output.say(f"Tuple {indices}: {note}.")

    fits, success = evaluation.winning_tuple.fits, evaluation.success
    if fits.best.aic is None:
        return
    if not success.low <= fits.best.p <= success.high:
        output.say(
            f"The counted runs contradict the extrapolation for tuple {evaluation.winner}: "
            f"{fits.best.p:.3g} lies outside [{success.low:.3g}, {success.high:.3g}]."
        )
    output.say()
    output.table(
        ["law", "LL", "AIC", "AICc", "BIC", tail],
        (
            [
                fit.family,
                *(
                    None if criterion is None else f"{criterion:.3f}"
                    for criterion in (fit.log_likelihood, fit.aic, fit.aicc, fit.bic)
                ),
                f"{fit.p:.3g}",
            ]
            for fit in fits.ranked
        ),
        f"The laws fitted to tuple {evaluation.winner}",
    )


def _interval(figures: Iterable[float]) -> str:
    return "{:.3g} [{:.3g}, {:.3g}]".format(*figures)
