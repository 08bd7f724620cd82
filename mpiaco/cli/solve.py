from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

import click

import mpiaco
from mpiaco.cli.common import options, output, results
from mpiaco.cli.common.progress import Progress

if TYPE_CHECKING:
    from mpiaco.study.solve import Solution


@click.command("solve")
@options.instance
@options.count("--runs", "Independent runs, of which the best counts.  [default: 1]")
@click.option("--target", type=float, help="End a run as soon as it reaches this cost.")
@options.seed
@click.option("--output", type=options.FILE, metavar="FILE", help="Write the best tour here.")
@click.option("--study", type=options.FILE, metavar="FILE", help="Store and resume the runs here.")
@options.running
def command(as_json: bool, **arguments: Any) -> None:
    """Find a short tour.

    INSTANCE is a file or an embedded name; by default berlin52. The colony options that are not
    given are chosen to suit it. Ctrl-C prints the best tour so far.
    """
    solution = mpiaco.solve(progress=Progress(), **arguments)
    output.show(solution, as_json, _describe)
    if solution.stopped:
        raise mpiaco.Stopped("Stopped: this is the best tour so far.")


def _describe(solution: Solution) -> None:
    results.describe_score(solution.score)
    if len(costs := solution.costs) > 1:
        output.say(
            f"{len(costs):,} runs: mean {results.cost(costs.mean())}, "
            f"worst {results.cost(costs.max())}"
        )
    output.say(
        f"Algorithm {solution.parameters['algorithm']}: {solution.evaluations:,} tours "
        f"in {output.duration(solution.search_seconds)}"
    )
    output.say("Route, with the cities counted from 1:")
    output.say(textwrap.fill(" ".join(map(str, (solution.solution + 1).tolist())), 100))
