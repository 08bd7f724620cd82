from pathlib import Path
from typing import Any

import click

import mpiaco
from mpiaco.cli.common import options, output


@click.command("score")
@options.instance
@click.argument("solution", type=options.FILE, required=False)
@options.as_json
def command(instance: Any, solution: Path | None, as_json: bool) -> None:
    """Measure a tour, or a QAP assignment.

    SOLUTION is a tour file or a .sln file. Without one, the order 1, 2, 3, ... is measured.
    """
    output.show(
        mpiaco.score(instance, solution), as_json, lambda score: output.say(score.describe())
    )
