"""The options --start, --end and --open."""

import functools
from typing import Any

import click

_OPTIONS = (
    click.option("--start", metavar="CITY", help="Start here: a name, or a number from 1."),
    click.option("--end", metavar="CITY", help="End here, and do not return to the start."),
    click.option("--open", is_flag=True, help="End anywhere, and do not return to the start."),
)


def options(command: Any) -> Any:
    """Add the three options, as arguments of their own."""
    return functools.reduce(lambda f, add: add(f), reversed(_OPTIONS), command)


def within_instance(command: Any) -> Any:
    """Add the three options. They arrive as part of the argument `instance`."""

    @functools.wraps(command)
    def gathered(start: str | None, end: str | None, open: bool, **arguments: Any) -> Any:
        if start is not None or end is not None or open:
            from mpiaco.problems.sources import with_ends

            arguments["instance"] = with_ends(arguments["instance"], start, end, open)
        return command(**arguments)

    return options(gathered)
