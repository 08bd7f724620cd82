"""`mpiaco status`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import options, output
from mpiaco.words import duration

if TYPE_CHECKING:
    from mpiaco.study.status import Status

_STATES = {
    "stopped": "stopped with runs still to make. Repeat its command to go on",
    "finished": "no job is running, and every stage that was begun is finished",
}


@click.command("status")
@options.instance
@options.study
@options.as_json
def command(as_json: bool, **arguments: Any) -> None:
    """Show how far a running or stopped study has come."""
    if output.is_leader():
        from mpiaco.study.status import status

        output.show(status(**arguments), as_json, _describe)


def _describe(status: Status) -> None:
    job = status.job
    output.say(f"{status.study}: {f'running ({job})' if job else _STATES[status.state]}.")
    width = max(map(len, status.stages), default=0)
    for name, (runs, planned, failed, best) in status.stages.items():
        facts = [f"{runs:,} of {planned:,} runs saved" if planned else f"{runs:,} runs saved"]
        facts += [f"{failed:,} failed"] if failed else []
        facts += [] if best is None else [f"least cost {best:.10g}"]
        output.say(f"  {name:{width}}  {', '.join(facts)}")
    if job and job.seconds_left:
        output.say(f"The job needs about {duration(job.seconds_left)} more for {job.stage}.")
