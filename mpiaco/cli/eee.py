from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import mpiaco
from mpiaco.cli import evaluate, report
from mpiaco.cli.common import options, output, sections, stages
from mpiaco.progress import Progress

if TYPE_CHECKING:
    from mpiaco.study.forecast import Forecast


@click.command("eee", cls=sections.Command)
@options.studying
@stages.optimal_tour
@stages.exploring
@options.count("--explore-runs", "Runs of each tuple in the exploration.  [default: 3 to 12]")
@options.count("--top", "How many of the best tuples to exploit.  [default: 10]")
@options.count("--runs", "Runs of each of those.  [default: 10 to 400, to suit the instance]")
@stages.confirming
@stages.summarising
@click.option("--dry-run", is_flag=True, help="Time a trial, predict the study, and store nothing.")
@options.count("--cores", "With --dry-run: the cores to predict for.  [default: this job's]")
@click.option("--price", type=float, help="With --dry-run: the price of one core-hour.")
@report.files
@options.outside
@options.running
def command(as_json: bool, **arguments: Any) -> None:
    """Make a whole study: explore, exploit, evaluate and report.

    INSTANCE is a file or an embedded name; by default the study's own, or berlin52. A colony option
    fixes that parameter in every stage. A tuple is one choice of all the parameters. Ctrl-C keeps
    the finished runs, and the same command goes on from there.

    \b
      mpiaco eee cities.tsp --algorithm mmas
      mpiaco eee cities.tsp --samples 1024 --dry-run
      mpiaco eee case.txt --solver ./target-runner --parameters parameters.txt
    """
    describe: Callable[[Any], None] = _forecast if arguments["dry_run"] else evaluate.show
    output.show(mpiaco.eee(progress=Progress(), **arguments), as_json, describe)


def _forecast(forecast: Forecast) -> None:
    output.table(
        ["stage", "tuples", "runs each", "on one core", "wall time"],
        (
            [name, f"{tuples:,}", f"{runs:,}", output.duration(core), output.duration(wall)]
            for name, tuples, runs, core, wall in forecast.stages
        ),
        f"{forecast.instance}, from a trial of {output.counted(forecast.trial_runs, 'run')}",
    )
    least, most = map(output.duration, (forecast.least_wall_seconds, forecast.wall_seconds))
    hours = f"{output.number(forecast.core_hours, 3)} core-hours"
    if forecast.cost is not None:
        hours += f", costing {output.number(forecast.cost, 3)} at {forecast.price:g} each"
    output.say(f"\nIt should take {most} on {output.counted(forecast.cores, 'core')}: {hours}.")
    if forecast.preparation_seconds >= 1:
        seconds = output.duration(forecast.preparation_seconds)
        output.say(f"That includes {seconds} to collect the tours that meet the target.")
    if least != most:
        output.say(f"The confirmation is taken at its cap; at its shortest, the total is {least}.")
    output.say("Start-up and the report add a few seconds. Nothing was stored.")
