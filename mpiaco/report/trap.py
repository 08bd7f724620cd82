"""The figures of the four-city trap."""

import numpy as np
from matplotlib.figure import Figure

from mpiaco.report.style import BLUE, GREY, INK, RED, new_figure
from mpiaco.study.markov import Point, Sweep
from mpiaco.trap.model import Trap
from mpiaco.trap.options import FATES

SYMBOLS = {
    "alpha": "\N{GREEK SMALL LETTER ALPHA}",
    "beta": "β",
    "rho": "\N{GREEK SMALL LETTER RHO}",
}


def sweep_figure(sweep: Sweep) -> Figure:
    """Each fate's chance against the swept parameter: lines are exact, and rings Monte Carlo."""
    figure, axes = new_figure(height=3.8, width=6.4)
    order = np.argsort(sweep.values)
    values, points = np.array(sweep.values)[order], [sweep.points[place] for place in order]
    for fate, colour in zip(FATES, (BLUE, RED, GREY), strict=True):
        if points[0].exact:
            chances = [getattr(point.exact, fate) for point in points]
            axes.plot(values, chances, ".-", color=colour, markersize=2, label=fate)
        if points[0].monte_carlo:
            chances = [getattr(point.monte_carlo, fate) for point in points]
            name = None if points[0].exact else fate
            axes.plot(values, chances, "o", color=colour, fillstyle="none", label=name)
    if estimate := points[0].monte_carlo:
        name = f"Monte Carlo, {estimate.trials:,} trials"
        axes.plot([], [], "o", color=INK, fillstyle="none", label=name)
    axes.set(xlabel=SYMBOLS[sweep.parameter], ylabel="probability", ylim=(-0.02, 1.02))
    axes.set_title(_title(points[0].trap, sweep.parameter))
    axes.grid(axis="y")
    figure.legend(loc="outside lower center", ncols=4)
    return figure


def error_figure(point: Point) -> Figure:
    """Monte Carlo's mean absolute error against its number of trials."""
    figure, axes = new_figure(height=3.8, width=6.4)
    trials, measured, _, expected = np.array(point.errors).T
    axes.plot(trials, expected, color=GREY, label="expected, in proportion to 1/√trials")
    axes.plot(trials, measured, "o", color=BLUE, label="measured")
    # Where the fate is certain there is no error, and no logarithm of it.
    axes.set(xscale="log", yscale="log" if measured.all() and expected.all() else "linear")
    axes.set(xlabel="trials", ylabel="mean absolute error of the three fates")
    axes.set_title(_title(point.trap))
    axes.grid()
    axes.legend()
    return figure


def _title(trap: Trap, swept: str | None = None) -> str:
    fixed = [f"{sign} = {getattr(trap, name):g}" for name, sign in SYMBOLS.items() if name != swept]
    rule = ", first crossing" if trap.first_crossing else ""
    return f"The four-city trap: {', '.join(fixed)}, Q = {trap.q:g}, horizon {trap.horizon:,}{rule}"
