"""`mpiaco recommend`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import mpiaco
from mpiaco.cli.common import options, output

if TYPE_CHECKING:
    from mpiaco.tuning.recommend import Recommendation


@click.command("recommend")
@options.instance
@options.file("--study", "What tune made.  [default: the only tuning in results/]")
@click.option(
    "--solver",
    "--target-runner",
    metavar="COMMAND",
    help="The outside solver that was tuned, if the study's features are probes.",
)
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Print the tuned parameters for an instance.

    They are all that goes to stdout, so they can be passed on:

    \b
      mpiaco solve new.tsp $(mpiaco recommend new.tsp --study mixed.h5)
    """
    output.show(mpiaco.recommend(**arguments), as_json, _describe)


def _describe(found: Recommendation) -> None:
    if found.nearest:
        output.note(f"{found.instance} is nearest to {found.nearest}, in cluster {found.cluster}.")
    for note in found.notes:
        output.note(f"Warning: {note}")
    output.say(found.arguments)
