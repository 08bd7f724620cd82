from __future__ import annotations

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import mpiaco
from mpiaco.cli.common import ends, options, output, plots, results, sections
from mpiaco.progress import Progress

if TYPE_CHECKING:
    from mpiaco.study.solve import Solution

_MOST_SHOWN = 5000
_BESTS_DRAWN = 5


@click.command("solve", cls=sections.Command)
@click.argument("instance", required=False)
@ends.options
@options.file(
    "--output", "Write the route: a .csv table, .txt names, or else a TSPLIB tour.", multiple=True
)
@plots.plot("Draw the route")
@options.count("--runs", "Independent runs, of which the best counts.  [default: 1]")
@click.option("--target", type=float, help="End a run as soon as it reaches this cost.")
@options.seed
@options.file("--save-trails", "Write the best run's final trails, as an edge table.")
@options.file("--plot-iterations", "Draw the five best tours of each iteration of the best run.")
@options.file("--study", "Store and resume the runs here.")
@options.outside
@options.running
def command(as_json: bool, plot: Path | None, plot_iterations: Path | None, **given: Any) -> None:
    """Find a short tour.

    INSTANCE is a CSV file of stops (x,y or lat,lon), of distances or of edges, a TSPLIB or QAPLIB
    file, or an embedded name; by default berlin52. The colony options that are not given are
    chosen to suit it. Ctrl-C prints the best tour so far.

    \b
      mpiaco solve stops.csv --start Depot --output route.csv --plot route.png
      mpiaco solve cities.tsp --time 60
    """
    others = given["instance"], given["study"], given["save_trails"], *given["output"]
    if plot or plot_iterations:
        plots.check_plot(plot, *others)
        plots.check_plot(plot_iterations, plot, *others)
    solution = mpiaco.solve(
        progress=Progress(),
        chart=plot is not None,
        iteration_bests=_BESTS_DRAWN if plot_iterations else None,
        **given,
    )
    brief = bool(given["output"]) and len(solution.solution) > _MOST_SHOWN
    output.show(solution, as_json, lambda result: _describe(result, brief))
    if output.is_leader():
        _draw(solution, plot, plot_iterations)
    if solution.stopped:
        raise mpiaco.Stopped(f"Stopped: this is the best {solution.score.kind} so far.")


def _describe(solution: Solution, brief: bool) -> None:
    output.say(solution.score.describe(solution.unit))
    outside = solution.score.kind == "cost"
    if len(solution.costs) > 1:
        costs = solution.costs[solution.costs < float("inf")]
        parts = (
            [f"mean {results.cost(costs.mean())}, worst {results.cost(costs.max())}"]
            if len(costs)
            else []
        )
        if failed := len(solution.costs) - len(costs):
            parts.insert(0, f"{failed:,} {'failed' if outside else 'found no route'}")
        output.say(f"{len(solution.costs):,} runs: {'; of the others, '.join(parts)}")
    if outside:
        settings = ", ".join(f"{name} {value}" for name, value in solution.parameters.items())
        output.say(
            f"With {settings or 'no parameters'}, in {output.duration(solution.search_seconds)}"
        )
        return
    output.say(
        f"Algorithm {solution.parameters['algorithm']}: "
        f"{output.counted(solution.evaluations, solution.score.kind)} "
        f"in {output.duration(solution.search_seconds)}"
    )
    if brief:
        return
    route, kind = solution.route, "Path" if solution.open else "Route"
    if solution.names:
        output.say(f"{kind}:")
        width = len(str(len(route))) + 2
        output.say("\n".join(f"{i:>{width}}  {name}" for i, name in enumerate(route, 1)))
        if not solution.open:
            output.say(f"{'':{width}}  and back to {route[0]}")
        return
    is_tour = solution.score.kind == "tour"
    output.say(
        f"{kind}, with the cities counted from 1:"
        if is_tour
        else "Place of each item, counted from 1:"
    )
    output.say(textwrap.fill(" ".join(route), 100))


def _draw(solution: Solution, route: Path | None, iterations: Path | None) -> None:
    score = solution.score
    if route and (chart := solution.chart):
        from mpiaco.report.tour import plot_tour

        title = f"{score.instance}: length {score.cost:.8g} {solution.unit or ''}".strip()
        plot_tour(
            route,
            chart.points,
            solution.solution,
            title=title + " (positions estimated from the distances)" * chart.estimated,
            names=solution.names,
            closed=not solution.open,
            geographic=chart.geographic,
        )
    if iterations and solution.iteration_bests is not None:
        from mpiaco.report.iterations import plot_iterations

        title = f"{score.instance}: {solution.parameters['algorithm']}"
        plot_iterations(iterations, solution.iteration_bests, title=title, optimum=score.optimum)
