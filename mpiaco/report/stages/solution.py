"""The best solution that any run found."""

from functools import partial

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mpiaco.problems import Instance, is_proven
from mpiaco.problems.positions import positions
from mpiaco.report.blocks import Block, Plot, Section, Table
from mpiaco.report.stages.view import View
from mpiaco.report.style import BLUE, ORANGE, new_figure
from mpiaco.report.tour import draw_tour, map_height
from mpiaco.stats.counting import meets

Order = NDArray[np.int32]

_MOST_LISTED = 200


def solution(view: View) -> Section:
    stages = {name: view.study.outcomes(name) for name in view.summaries}
    stage = min(stages, key=lambda name: stages[name].cost.min())
    runs, (problem,) = stages[stage], view.study.instances
    row = int(runs.cost.argmin())
    cost, order = float(runs.cost[row]), runs.solution(row)

    text = f"The best cost of any run is {cost:.10g}"
    if problem.optimum is not None and meets(cost, problem.optimum):
        text += ", the optimum" if is_proven(problem) else ", the best known"
    elif (goal := problem.optimum or view.target) and not meets(cost, goal):
        text += f", {100 * (cost - goal) / abs(goal):.3g}% above {goal:.10g}"
    text += f". Run {runs.run[row]} of tuple {runs.index[row]} found it, in the {stage} stage."
    blocks: list[Block] = [text]
    if isinstance(problem, Instance) and len(order) == problem.size:
        return Section("Best tour", [*blocks, *_tour(problem, order, cost)])
    if len(order):
        rows = [[item + 1, place + 1] for item, place in enumerate(order.tolist())]
        if len(order) <= _MOST_LISTED:
            blocks.append("Counted from 1: " + " ".join(str(place) for _, place in rows))
        caption = "The best solution, counted from 1."
        blocks.append(Plot("best-solution", caption, partial(_permutation, order)))
        blocks.append(Table("best-solution", caption, ["item", "place"], rows, shown=5))
    return Section("Best solution", blocks)


def _tour(instance: Instance, tour: Order, cost: float) -> list[Block]:
    legs = instance.legs(tour)
    beaten = instance.optimum is not None and not meets(cost, instance.optimum)
    optimal = instance.optimal_tour if beaten else None
    caption = "The best tour" + (
        "." if optimal is None else ". Orange edges are the optimal tour's."
    )
    if instance.display is None:
        caption += (
            " The instance has no coordinates: positions are estimated from the costs, so a good "
            "tour may cross itself here."
        )
    plot = Plot("best-tour", caption, partial(_map, instance, tour, optimal))
    cities = [instance.city(city) if instance.names else city + 1 for city in tour.tolist()]
    rows = list(zip(range(1, len(tour) + 1), cities, [*legs.tolist(), None], strict=False))
    header = ["stop", "city", "cost to the next"]
    return [plot, Table("best-tour", "The best tour.", header, rows, shown=5, exact=header[2:])]


def _map(instance: Instance, tour: Order, optimal: Order | None) -> Figure:
    points = positions(instance)
    figure, axes = new_figure(height=map_height(points, 6.0), width=6.5)
    if optimal is not None:
        missing = np.array(sorted(_edges(optimal) - _edges(tour)), int)
        axes.add_collection(LineCollection(list(points[missing]), colors=ORANGE, zorder=1))
    draw_tour(
        axes,
        points,
        tour,
        names=instance.names,
        closed=not instance.open,
        geographic=instance.geographic,
        directed=not instance.symmetric,
    )
    return figure


def _edges(tour: Order) -> set[tuple[int, int]]:
    return {(min(pair), max(pair)) for pair in zip(tour.tolist(), np.roll(tour, 1), strict=True)}


def _permutation(order: Order) -> Figure:
    figure, axes = new_figure(height=3.4, width=3.8)
    size = float(np.clip(120 / len(order), 1, 6))
    axes.plot(np.arange(len(order)) + 1, order + 1, "s", color=BLUE, markersize=size)
    axes.set(xlabel="item", ylabel="place")
    axes.locator_params(integer=True)
    axes.grid()
    return figure
