from typing import Any

import click

import mpiaco
from mpiaco.cli import evaluate
from mpiaco.cli.common import options, output
from mpiaco.cli.common.progress import Progress


@click.command("eee")
@options.studying
@options.exploring
@options.count("--explore-runs", "Runs of each tuple in the exploration.  [default: 3 to 10]")
@options.count("--top", "How many of the best tuples to exploit.  [default: 5]")
@options.count("--runs", "Runs of each of those.  [default: 10 to 200, to suit the instance]")
@options.confirm_runs
@click.option("--bootstrap", default=10_000, show_default=True, help="Draws; 0 for no bootstrap.")
@options.running
def command(as_json: bool, **arguments: Any) -> None:
    """Make a whole study: explore, exploit and evaluate.

    INSTANCE is a file or an embedded name; by default the study's own, or berlin52. A colony option
    fixes that parameter in every stage.
    """
    output.show(mpiaco.eee(progress=Progress(), **arguments), as_json, evaluate.show)
