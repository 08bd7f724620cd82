"""`mpiaco report`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import options, output
from mpiaco.report.formats import FIGURE_FORMATS

if TYPE_CHECKING:
    from mpiaco.report.report import Report


@click.command("report")
@options.instance
@options.study
@click.option(
    "--output", type=options.FILE, metavar="FILE", help="The page.  [default: the study's, .html]"
)
@click.option(
    "--figures",
    type=click.Choice([*FIGURE_FORMATS, "none"], False),
    default="png",
    show_default=True,
    help="The format of the figures' own files; none writes the page alone.",
)
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Write a study as one HTML page, with its figures and tables.

    It reads stored runs and makes none, so it also shows a study that is stopped or still running.
    """
    if output.is_leader():
        from mpiaco.report.report import report

        output.show(report(**arguments), as_json, show)


def show(report: Report) -> None:
    beside = f", and its figures and tables in {report.folder}" if report.files else ""
    output.say(f"The report is in {report.page}{beside}.")
