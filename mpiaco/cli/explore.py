from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

import mpiaco
from mpiaco.cli.common import options, output, results, sections, stages
from mpiaco.progress import Progress

if TYPE_CHECKING:
    from mpiaco.study.explore import Exploration


@click.command("explore", cls=sections.Command)
@options.studying
@stages.optimal_tour
@stages.exploring
@options.count("--runs", "Runs of each tuple.  [default: 3 to 12, to suit the instance]")
@click.option("--output", type=options.FILE, metavar="CSV", help="Write the ranked tuples here.")
@options.outside
@options.running
def command(as_json: bool, **arguments: Any) -> None:
    """Sample parameter tuples, and rank them by a few runs of each.

    INSTANCE is a file or an embedded name; by default the study's own, or berlin52. A colony option
    fixes that parameter here and in the later stages.
    """
    output.show(mpiaco.explore(progress=Progress(), **arguments), as_json, _describe)


def _describe(exploration: Exploration) -> None:
    rule = "success, then mean" if exploration.success else exploration.rank_by
    results.describe_ranking(exploration, f"ranked by {rule} cost", {})
    output.say(
        f"\nSearched for {output.duration(exploration.search_seconds)}. "
        f"The runs are in {exploration.study}; exploit comes next."
    )
