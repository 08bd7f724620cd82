"""`mpiaco tune`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import mpiaco
from mpiaco.cli.common import ends, options, output, sections
from mpiaco.progress import Progress

if TYPE_CHECKING:
    from mpiaco.tuning.result import Tuning

_MOST_ROWS = 30


@click.command("tune", cls=sections.Command)
@click.argument("instances", nargs=-1, metavar="[INSTANCE]...")
@ends.options
@click.option("--test", multiple=True, metavar="PATH", help="An instance or a folder to check on.")
@click.option("--hold-out", type=float, help="Keep this share of the instances for the check.")
@click.option(
    "--mode",
    type=click.Choice(["single", "instance", "cluster"]),
    default="single",
    show_default=True,
    help="One configuration for all, for each instance, or for each cluster.",
)
@options.count("--budget", "The runs of the search, in all.  [default: 1000, or 200 an instance]")
@options.file(
    "--space", "What to vary: CSV, or irace's parameters.txt.  [default: the algorithms' own]"
)
@click.option(
    "--objective",
    type=click.Choice(["gap", "success", "time"]),
    default="gap",
    show_default=True,
    help="The mean gap H, the chance of reaching the target, or the time to reach it.",
)
@options.target
@click.option("--target-gap", type=float, help="Set each target this far above the best: 0.01.")
@options.file("--optima", "Best known costs, as CSV: instance,optimum.")
@click.option(
    "--features",
    type=click.Choice(["structure", "probes"]),
    help="What describes an instance.  [default: structure; probes for an outside solver]",
)
@options.count("--clusters", "How many clusters to make.  [default: as many as stand apart]")
@options.file("--labels", "True classes to score the clusters by, as CSV: instance,label.")
@options.count("--check-runs", "Fresh runs on each instance.  [default: to suit the budget]")
@options.count("--width", "Runs in a round of the race.  [default: from the budget's root]")
@options.file("--output", "Write the winners here, as exploit takes them for --tuples.")
@options.together(options.study, options.seed)
@options.outside
@options.running
def command(as_json: bool, **arguments: Any) -> None:
    """Find good parameters for a set of instances.

    An INSTANCE may be a folder. The search covers every algorithm unless one is named, and a colony
    option fixes what it names. All configurations get one budget: --evaluations or --time.

    \b
      mpiaco tune train/ --test test/ --algorithm mmas --evaluations 5000
      mpiaco tune mixed/ --hold-out 0.3 --mode cluster --budget 4000
      mpiaco tune train/ --solver ./target-runner --parameters parameters.txt
    """
    output.show(mpiaco.tune(progress=Progress(), **arguments), as_json, _describe)


def _describe(tuning: Tuning) -> None:
    from mpiaco.tuning.recommend import arguments

    header, rows = tuning.table()
    output.table(
        header,
        [[output.number(cell, 3) for cell in row] for row in rows[:_MOST_ROWS]],
        tuning.caption,
    )
    if len(rows) > _MOST_ROWS:
        output.say(f"and {len(rows) - _MOST_ROWS:,} more, which --json and the report list.")
    output.say()
    for title, parameters in [*zip(tuning.titles, tuning.configurations, strict=True)][:_MOST_ROWS]:
        output.say(f"{title}: {arguments(parameters, tuning.switches)}")
    for text in filter(None, (tuning.clustering, *tuning.notes, tuning.verdict)):
        output.paragraph(text)
    output.say(
        f"Searched for {output.duration(tuning.search_seconds)}. The runs are in {tuning.study}, "
        "which report and recommend take as --study."
    )
