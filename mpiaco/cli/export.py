"""`mpiaco export`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mpiaco import words
from mpiaco.cli.common import options, output
from mpiaco.report.formats import EXPORT_FORMATS

if TYPE_CHECKING:
    from mpiaco.report.export import Export


@click.command("export")
@options.instance
@options.study
@click.option(
    "--output", type=options.FILE, metavar="CSV", help="The file.  [default: beside the study]"
)
@click.option(
    "--format",
    type=click.Choice(EXPORT_FORMATS, False),
    default="csv",
    show_default=True,
    help="A row for each run, IOHanalyzer's form, or a row for each new best.",
)
@click.option("--stage", "stages", multiple=True, metavar="NAME", help="Just this; repeatable.")
@click.option("--solutions", is_flag=True, help="With csv: add each run's solution, 0-based.")
@click.option("--points", default=100, show_default=True, help="With ioh: the most rows of a run.")
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Write a study's runs as CSV, plain or for IOHanalyzer."""
    if output.is_leader():
        from mpiaco.report.export import export

        output.show(export(**arguments), as_json, show)


def show(done: Export) -> None:
    output.say(f"Wrote {words.counted(done.runs, 'run')} to {done.path}.")
    if done.left_out:
        output.note(f"Left out {words.counted(done.left_out, 'run')} that recorded no cost.")
