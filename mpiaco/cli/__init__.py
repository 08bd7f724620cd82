"""The command line: it parses, calls the library and prints.

Each module of this package is the command of that name, and holds it as `command`. `--help`
imports them all, so they import the library inside their functions.
"""

import atexit
import contextlib
import gc
import importlib
import io
import pkgutil
from collections.abc import Sequence

import click

import mpiaco
from mpiaco.cli.common import output
from mpiaco.errors import InputError, Stopped
from mpiaco.parallel import limit_threads

BAD_INPUT = 2
STOPPED = 75


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        names = self.list_commands(ctx)
        if cmd_name not in names:
            ctx.fail(f"There is no command {cmd_name!r}. The commands are {', '.join(names)}.")
        return importlib.import_module(f"{__name__}.{cmd_name}").command


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(mpiaco.__version__, message="%(prog)s %(version)s")
@click.pass_context
def _program(ctx: click.Context) -> None:
    """Tune ant colonies across MPI ranks, and say how reliably they find the optimum.

    `mpiaco eee` makes a whole study of berlin52, and `mpiaco solve FILE` finds a short tour.
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Under a launcher, only rank 0 prints."""
    limit_threads()
    if arguments is None:
        _spare_the_collector()
    leader = output.is_leader()
    with contextlib.ExitStack() as stack:
        stack.enter_context(output.showing_notes())
        if not leader:
            stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        status, message = _run(arguments)
    if not leader:
        # Launchers kill every rank when one fails, perhaps before rank 0 has said why.
        return 0
    if message:
        output.note(message)
    return status


def _spare_the_collector() -> None:
    """Searching the libraries' objects for cycles, at import and at exit, slows a short job."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _run(arguments: Sequence[str] | None) -> tuple[int, str]:
    try:
        return _program.main(arguments, "mpiaco", standalone_mode=False) or 0, ""
    except click.ClickException as error:
        return BAD_INPUT, f"Error: {error.format_message()}"
    except InputError as error:
        return BAD_INPUT, f"Error: {error}"
    except (Stopped, click.Abort) as stop:
        return STOPPED, str(stop) or "Stopped."
