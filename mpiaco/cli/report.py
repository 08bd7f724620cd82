"""`mpiaco report`."""

from typing import Any

import click

from mpiaco.cli.common import options, output, stages
from mpiaco.report.formats import FIGURE_FORMATS

_destination = options.together(
    options.file(
        "--output", "The report, or a folder for it.  [default: the study's name, with .html]"
    ),
    click.option(
        "--figures",
        type=click.Choice([*FIGURE_FORMATS, "none"], False),
        default="png",
        show_default=True,
        help="The format of the figures' own files; none writes the page alone.",
    ),
)
files = options.together(
    _destination,
    click.option("--report/--no-report", default=True, help="Whether to write the report."),
)
"""The options of a command that ends with a report."""


@click.command("report")
@options.instance
@options.study
@_destination
@options.target
@stages.summarising
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Write a study as one HTML page, with its figures and tables.

    It reads stored runs and makes none, so it also shows a study that is stopped or still running.
    """
    if output.is_leader():
        from mpiaco.report.report import write_report

        output.show(write_report(**arguments), as_json, lambda done: output.say(done.describe()))
