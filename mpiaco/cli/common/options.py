"""Options that several commands take.

They only convert text. The library checks values, so that Python callers get the same messages,
and it alone looks at files, which only rank 0 need be able to see.
"""

import functools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import ends, sections
from mpiaco.parallel import stop_signals
from mpiaco.study.protocol import PRESETS

if TYPE_CHECKING:
    from mpiaco.colony.options import Option

Command = Callable[..., Any]

FILE = click.Path(path_type=Path, readable=False)

_LIBRARY_ARGUMENTS = ("solver", "progress", "start", "end", "open", "chart", "iteration_bests")
"""Keywords of the library's functions that a command may not yet hold when --set is read."""

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
study = click.option(
    "--study", type=FILE, metavar="FILE", help="The study file.  [default: results/INSTANCE.h5]"
)
seed = click.option("--seed", type=int, help="The seed of every random choice.  [default: 1]")
target = click.option(
    "--target", type=float, help="The cost that counts as a success.  [default: the optimum]"
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Discard stored runs that were made with other settings."
)
ranks_per_colony = click.option(
    "--ranks-per-colony", type=int, help="The ranks that share a run.  [default: to suit the work]"
)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in the order given."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(options), command)


instance = together(click.argument("instance", required=False), ends.within_instance)


def _colony_options() -> dict[str, "Option"]:
    """Those of the TSP and of the QAP. The library knows which an instance takes."""
    from mpiaco.colony.options import OPTIONS
    from mpiaco.colony.qap import settings as qap

    merged = dict(OPTIONS)
    for name, option in qap.OPTIONS.items():
        if choices := merged.setdefault(name, option).choices:
            both = tuple(dict.fromkeys([*choices, *(option.choices or ())]))
            merged[name] = replace(merged[name], choices=both)
    return merged


def colony(command: Command) -> Command:
    """Add every colony option. Those that the user does not give arrive as None."""
    from mpiaco.colony.options import BUDGETS

    return together(
        *(
            sections.option_in(sections.BUDGET if option.name in BUDGETS else sections.COLONY)(
                f"--{option.name.replace('_', '-')}",
                option.name,
                type=click.Choice(option.choices, False) if option.choices else option.type,
                help=option.help,
            )
            for option in _colony_options().values()
        )
    )(command)


def outside(command: Command) -> Command:
    """Add the options of an outside solver. They arrive as one argument, `solver`."""

    @functools.wraps(command)
    def gathered(solver: str | None, settings: tuple[str, ...], **arguments: Any) -> Any:
        names = ("parameters", "timeout", "forbidden", "default")
        details = {name: arguments.pop(name) for name in names}
        if solver is None:
            for name, value in {**details, "set": settings or None}.items():
                if value is not None:
                    raise click.UsageError(f"--{name} needs --solver")
            return command(solver=None, **arguments)
        from mpiaco.study.outside import Outside

        for setting in settings:
            name, equals, value = setting.partition("=")
            if not (name and equals):
                raise click.UsageError(f"--set takes NAME=VALUE, not {setting!r}")
            if name in {*arguments, *_LIBRARY_ARGUMENTS} - {*_colony_options()}:
                raise click.UsageError(f"--set cannot fix {name}: give it one value in its file")
            arguments[name] = value
        return command(solver=Outside(solver, *details.values()), **arguments)

    option = sections.option_in(sections.OUTSIDE)

    def its_file(name: str, help: str) -> Callable[[Command], Command]:
        return option(name, type=FILE, metavar="FILE", help=help)

    return together(
        option(
            "--solver",
            "--target-runner",
            metavar="COMMAND",
            help="Study this program, an irace target-runner, in place of our colonies.",
        ),
        its_file("--parameters", "The solver's parameters: irace's parameters.txt, or CSV."),
        its_file("--forbidden", "Combinations never to run, as in irace's forbidden.txt."),
        its_file("--default", "The solver's default configuration, as in irace's default.txt."),
        option(
            "--set",
            "settings",
            multiple=True,
            metavar="NAME=VALUE",
            help="Fix one of the solver's parameters.",
        ),
        option("--timeout", type=float, metavar="SECONDS", help="End a longer run, as a failure."),
    )(gathered)


def file(name: str, help: str, **more: Any) -> Callable[[Command], Command]:
    return click.option(name, type=FILE, metavar="FILE", help=help, **more)


def count(name: str, help: str) -> Callable[[Command], Command]:
    return click.option(name, type=int, metavar="N", help=help)


tuples = click.option(
    "--tuples", type=FILE, metavar="CSV", help="Run these tuples (index,alpha,beta,rho,ants)."
)

running = together(overwrite, ranks_per_colony, as_json, colony, stop_signals())
"""The last options of every command that runs colonies. It also notes signals during imports."""

studying = together(
    instance,
    study,
    click.option(
        "--preset",
        type=click.Choice(list(PRESETS)),
        help="Take the defaults from the EEE paper's protocol.",
    ),
    seed,
    target,
)
"""The first options of every stage."""
