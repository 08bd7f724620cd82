from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import ends, options, output, plots, results, sections
from mpiaco.progress import Progress

if TYPE_CHECKING:
    from mpiaco.comparing.comparison import Comparison, Contest

_MOST_ROWS = 30


@click.command("compare", cls=sections.Command)
@click.argument("instances", nargs=-1, metavar="[INSTANCE]...")
@ends.options
@click.option(
    "--config",
    "-c",
    "configurations",
    multiple=True,
    metavar="'[NAME:] WORDS'",
    help="A configuration: an algorithm, OPTION=VALUE words, or a study for its winner. Repeat it.",
)
@options.count("--runs", "Runs of each configuration on each instance.  [default: 40]")
@options.together(options.study, options.seed, options.target)
@plots.plot("Draw the costs and the differences")
@options.outside
@options.running
def command(as_json: bool, plot: Path | None, **arguments: Any) -> None:
    """Say which of several configurations is better, if any is.

    An INSTANCE may be a folder of them. All configurations get one budget, --evaluations or --time;
    by default the least of their own. Any other colony option goes to each that does not set it.

    \b
      mpiaco compare a280 -c 'as beta=5' -c double --evaluations 5000
      mpiaco compare a.tsp b.tsp -c 'tuned: results/a.h5' -c mmas --time 0.5
    """
    from mpiaco.comparing.compare import compare

    plots.check_plot(plot, arguments["study"], *arguments["instances"])
    comparison = compare(progress=Progress(), **arguments)
    output.show(comparison, as_json, _describe)
    if plot and output.is_leader():
        from mpiaco.report.comparison import summary_figure
        from mpiaco.report.style import save_figure

        save_figure(partial(summary_figure, comparison), plot)


def _describe(comparison: Comparison) -> None:
    for contest in comparison.contests:
        _describe_contest(contest)
    _describe_contrasts(comparison)
    for text in (*comparison.notes, comparison.verdict):
        output.paragraph(text)
    output.say(
        f"Searched for {output.duration(comparison.search_seconds)}. "
        f"The runs are in {comparison.study}, and report draws them."
    )


def _describe_contest(contest: Contest) -> None:
    timed = "time" in contest.budget
    work = ["evaluations"] * timed + ["seconds a run"]
    output.table(
        ["configuration", "mean", "sd", "median", "min", "hits", "success", *work],
        (
            [
                entry.name,
                *(
                    None if cost is None else results.cost(cost)
                    for cost in entry.summary().values()
                ),
                entry.hits,
                _interval(*(output.number(end, 2) for end in entry.success)),
                *[f"{entry.evaluations:,.0f}"] * timed,
                output.number(entry.seconds, 2),
            ]
            for entry in contest.entries
        ),
        contest.conditions(),
    )
    output.say()


def _describe_contrasts(comparison: Comparison) -> None:
    from mpiaco.comparing.comparison import percent

    several, names = len(comparison.contests) > 1, comparison.names
    output.table(
        [
            *["instance"] * several,
            "first",
            "second",
            "difference",
            "effect",
            "adjusted p",
            "better",
        ],
        (
            [
                *[comparison.scope(each) or "all"] * several,
                names[each.first],
                names[each.second],
                each.relative and _interval(*map(percent, each.relative)),
                _interval(*(f"{end:.2f}" for end in each.effect)),
                output.number(each.p_adjusted, 2),
                comparison.better(each),
            ]
            for each in comparison.contrasts[:_MOST_ROWS]
        ),
        "Difference: the second's mean less the first's. Effect: its chance of the better run.",
    )
    if (more := len(comparison.contrasts) - _MOST_ROWS) > 0:
        output.say(f"and {more:,} more, which --json and the report list.")


def _interval(value: str, low: str, high: str) -> str:
    return f"{value} [{low}, {high}]"
