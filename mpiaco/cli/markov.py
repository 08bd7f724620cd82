from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mpiaco.cli.common import options, output, plots
from mpiaco.errors import InputError
from mpiaco.parallel import stop_signals
from mpiaco.progress import Progress
from mpiaco.trap.options import DEFAULTS, FATES, OPTIONS, SWEEPS

if TYPE_CHECKING:
    from mpiaco.study.markov import Point, Sweep, TrapAnalysis

_trap_options = options.together(
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            type=option.type,
            help=f"{option.help}  [default: {DEFAULTS[name]:g}]",
        )
        for name, option in OPTIONS.items()
    )
)


@click.command("markov")
@_trap_options
@click.option("--first-crossing", is_flag=True, help="Stop as soon as a threshold is reached.")
@options.count("--trials", "Monte Carlo trials, or 0.  [default: 1000000; 100000 with --sweep]")
@click.option("--exact/--no-exact", default=True, help="Whether to solve the chain.")
@click.option("--sweep", type=click.Choice(list(SWEEPS), False), help="Vary this parameter too.")
@click.option("--values", metavar="X,Y,...", help="The values of the sweep.  [default: 21 steps]")
@plots.plot("Draw the sweep, or without one Monte Carlo's error against trials")
@options.seed
@options.file("--study", "Store and resume the trials here.")
@options.together(options.overwrite, options.as_json, stop_signals())
def command(as_json: bool, plot: Path | None, values: str | None, **arguments: Any) -> None:
    """Find how often a colony falls into the four-city trap.

    One ant an iteration takes the optimal path, or a longer one whose first edge is shorter. The
    optimal path's share of the trail decides between success, stagnation and undecided. The chances
    come from an absorbing Markov chain, with Monte Carlo trials beside them.
    """
    from mpiaco.study.markov import markov

    if plot and not (arguments["sweep"] or (arguments["exact"] and arguments["trials"] != 0)):
        raise InputError("--plot needs --sweep, or both the exact chain and trials")
    plots.check_plot(plot, arguments["study"])
    listed = None if values is None else values.replace(",", " ").split()
    analysis = markov(values=listed, progress=Progress(), **arguments)
    output.show(analysis, as_json, _describe)
    if plot and output.is_leader():
        from mpiaco.report.style import save_figure
        from mpiaco.report.trap import error_figure, sweep_figure

        sweep = analysis.sweep
        save_figure(
            partial(sweep_figure, sweep) if sweep else partial(error_figure, analysis), plot
        )


def _describe(analysis: TrapAnalysis) -> None:
    trap, exact, estimate = analysis.trap, analysis.exact, analysis.monte_carlo
    columns: dict[str, list[str]] = {"fate": list(FATES), **_chances(analysis)}
    if estimate:
        ends = estimate.intervals.values()
        columns["95% interval"] = [f"{low:.6f} to {high:.6f}" for low, high in ends]
    output.table(
        list(columns),
        zip(*columns.values(), strict=True),
        f"The trap at alpha {trap.alpha:g}, beta {trap.beta:g}, rho {trap.rho:g} and Q {trap.q:g}, "
        f"{'within' if trap.first_crossing else 'after'} "
        f"{output.counted(trap.horizon, 'iteration')}",
    )
    if exact:
        output.say(
            f"The chain has {output.counted(exact.states, 'transient state')}, and is absorbed "
            f"after {output.number(exact.iterations)} iterations on average."
        )
    if estimate:
        output.say(f"Monte Carlo made {output.counted(estimate.trials, 'trial')}.")
    if analysis.sweep:
        _describe_sweep(analysis.sweep)


def _describe_sweep(sweep: Sweep) -> None:
    methods = list(_chances(sweep.points[0]))
    output.say()
    output.table(
        [sweep.parameter, *(f"{method}\n{fate}" for method in methods for fate in FATES)],
        (
            [value, *(cell for cells in _chances(point).values() for cell in cells)]
            for value, point in zip(sweep.values, sweep.points, strict=True)
        ),
    )


def _chances(point: Point) -> dict[str, list[str]]:
    return {
        method: [f"{getattr(found, fate):.6f}" for fate in FATES]
        for method, found in [("exact", point.exact), ("Monte Carlo", point.monte_carlo)]
        if found
    }
