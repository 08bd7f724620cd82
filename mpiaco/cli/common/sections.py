"""`--help` under headings, for the commands that have some fifty options."""

import functools
from collections.abc import Callable
from typing import Any

import click

BUDGET = "Budget (a run ends at the first that it reaches)"
COLONY = "Colony (the defaults are the algorithm's)"
OUTSIDE = "Your own solver"
_GENERAL = "Options"


class _Option(click.Option):
    def __init__(self, *names: Any, section: str, **settings: Any) -> None:
        super().__init__(*names, **settings)
        self.section = section


def option_in(section: str) -> Callable[..., Any]:
    """`click.option`, for the options under one heading."""
    return functools.partial(click.option, cls=_Option, section=section)


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records: dict[str, list[tuple[str, str]]] = {
            section: [] for section in (_GENERAL, BUDGET, COLONY, OUTSIDE)
        }
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                records[getattr(parameter, "section", _GENERAL)].append(record)
        for section, rows in records.items():
            with formatter.section(section):
                formatter.write_dl(rows, col_max=24)
