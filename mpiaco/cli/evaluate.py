"""`mpiaco evaluate`, and the printed form of an evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import options, output, stages
from mpiaco.words import interval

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
@stages.summarising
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
    output.say(repr(evaluation))
    leaders = [
        row
        for place, row in enumerate(evaluation.tuples)
        if place < _ROWS or row.index == evaluation.winner
    ]
    output.say()
    _counts(evaluation, leaders)
    output.say()
    _extrapolation(evaluation, leaders)


def _counts(evaluation: Evaluation, rows: Sequence[TupleEvaluation]) -> None:
    rule = "fitted probability" if evaluation.preset == "paper" else "the lower end, then mean"
    title = f"Measured in the {evaluation.stage} stage" if evaluation.stage else "Counted"
    title += f", ranked by {rule}"
    if len(rows) < len(evaluation.tuples):
        title += f" ({len(rows)} of {len(evaluation.tuples):,} tuples; --json has all)"
    labelled = [(str(row.index), row) for row in rows]
    if evaluation.confirmation:
        labelled.append((f"{evaluation.winner} fresh", evaluation.confirmation))
    hazards = any(row.hazard for row in rows)
    header = ["tuple", "runs", "best", "mean", "hits", "counted [95%]", "Beta posterior [95%]"]
    output.table(
        header + ["hazard [95%]"] * hazards,
        (
            [
                label,
                row.runs,
                output.number(row.best, 10),
                output.number(row.mean, 6),
                row.hits,
                interval(row.counted),
                interval(row.posterior[2:]),
            ]
            + [interval(row.hazard) if row.hazard else None] * hazards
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
                *(map(interval, (row.bootstrap.one, row.bootstrap.k)) if row.bootstrap else []),
            ]
            for row in rows
        ),
        "The paper's extrapolation: the tail of a fitted law, which is no measurement",
    )
    for note in dict.fromkeys(row.fits.note for row in rows if row.fits.note):
        indices = ", ".join(str(row.index) for row in rows if row.fits.note == note)
        output.say(f"Tuple {indices}: {note}.")

    fits = evaluation.winning_tuple.fits
    if fits.best.aic is None:
        return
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
