"""Before a stage runs, settle its target and collect the tours that meet it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.goal import KnownTours
from mpiaco.colony.settings import strongest
from mpiaco.colony.solver import Colony
from mpiaco.errors import InputError
from mpiaco.problems import Instance
from mpiaco.problems.tours import read_tour
from mpiaco.runs import Solver
from mpiaco.study.known import Known, Target, fixed_target
from mpiaco.study.protocol import DEFAULT_SEED
from mpiaco.study.setup import Setup, Tuples
from mpiaco.study.stage import Job, Plan, run_unstored

GivenTour = str | Path | Sequence[int] | NDArray[np.integer]
"""A tour file, or the cities counted from 0."""

MOST_CITIES = 1000
"""Beyond this a colony without local search has no chance worth summing, unless the user asks."""

_SEARCHES, _SEARCHED_CITIES = 4, 800
"""The most strong runs that seek a tour, and the most cities that they may have between them."""
_LONG_SECONDS = 0.5


def known_for(
    setup: Setup,
    tuples: Tuples,
    optimal_tour: GivenTour | None,
    stored: Sequence[Mapping[str, Any]],
    job: Job,
) -> Known | None:
    """What the runs of these tuples should know. `stored` has the settings of stages to reuse."""
    instance = setup.instance
    if optimal_tour is not None:
        return _from_given_tour(setup, optimal_tour)
    earlier = [(each, known) for each in stored if (known := Known.stored_in(each))]
    for settings, known in earlier:
        if settings["target"] == setup.target:
            return known
    if not isinstance(instance, Instance) or not 1 < instance.size <= MOST_CITIES:
        return None
    if not any(map(setup.has_hazard, tuples.values())):
        return None

    goal, cycle = fixed_target(setup.target, instance), instance.cycle
    at_hand = [
        (known.source, [cycle.route(np.array(tour, np.int32)) for tour in known.tours])
        for _, known in earlier
    ]
    if instance.optimal_tour is not None:
        at_hand.insert(0, ("embedded", [instance.optimal_tour]))
    for source, routes in at_hand:
        if routes and goal and (source == "embedded" or instance.cost(routes[0]) <= goal.value):
            return collect(instance, goal, routes, source)
    routes = _search(instance, job)
    return collect(instance, goal, routes, "search") if routes or goal else None


def collect(
    instance: Instance, goal: Target | None, routes: Sequence[NDArray[np.int32]], source: str
) -> Known:
    """The tours that meet the goal, starting from `routes`. With no goal, the shortest found."""
    from mpiaco.study import proof  # SciPy, on rank 0 alone
    from mpiaco.study.shortlist import Shortlist

    cycle, size = instance.cycle, instance.size
    # Each tour costs the hazard O(n^2) an iteration.
    room = min(32, 2400 // size) if size <= MOST_CITIES else 0
    shortlist = Shortlist(cycle.instance, _limit(instance, goal.value) if goal else None, room)
    shortlist.add(map(cycle.tour, routes))
    complete = proof.complete(shortlist)
    tours = shortlist.tours
    if shortlist.overflows:  # Counting must do most of the work, so spend little on these.
        tours = tours[: max(1, min(4, 200 // size))]
    if goal is None:
        shortest = instance.cost(cycle.route(np.array(tours[0], np.int32)))
        goal = Target(shortest, "proven optimum" if complete else "best of a search")
    return Known(goal, list(map(list, tours)), source, complete)


def solver_for(setup: Setup, known: Known | None) -> Solver:
    """The study's solver, which sums the hazard wherever it can."""
    instance = setup.instance
    if known is None or not known.tours or not isinstance(instance, Instance):
        return setup.solver()
    # A tour with the wrong ends is mended, so ants can hit without building a known tour.
    mended = instance.open and (instance.start, instance.end) != (None, None)
    return setup.solver(None if mended else watched(instance, known))


def watched(instance: Instance, known: Known) -> KnownTours:
    closed, limit = instance.cycle.instance, _limit(instance, known.target.value)
    return KnownTours.of(closed, known.tours, limit)


def knowing(plan: Plan, setup: Setup, known: Known | None) -> Plan:
    """The plan, with its runs bound to what they know."""
    return replace(
        plan,
        solvers=[solver_for(setup, known)],
        binding={**plan.binding, "known_tours": known.signature if known else None},
        notes={**plan.notes, "known": known.as_record() if known else None},
    )


def _limit(instance: Instance, target: float) -> float:
    """The length of the longest closed tour that stands for a hit."""
    from mpiaco.stats.counting import with_rounding

    limit = instance.cycle.target(float(with_rounding(target)))
    assert limit is not None
    return limit


def _from_given_tour(setup: Setup, given: GivenTour) -> Known:
    from mpiaco.stats.counting import meets

    instance = setup.instance
    if not isinstance(instance, Instance):
        raise InputError(f"{instance.name} is not read as a TSP: give --target, not --optimal-tour")
    is_file = isinstance(given, str | Path)
    route = (
        read_tour(given, instance)
        if isinstance(given, str | Path)
        else instance.checked_tour(given)
    )
    cost = instance.cost(route)
    goal = fixed_target(setup.target, instance) or Target(cost, "given tour")
    if not meets(cost, goal.value):
        raise InputError(
            f"{given if is_file else 'the optimal tour'} has length {cost:.15g}, which does not "
            f"meet the target {goal.value:.15g} ({goal.source})"
        )
    return collect(instance, goal, [route], "file")


def _search(instance: Instance, job: Job) -> list[NDArray[np.int32]]:
    """The best routes of a few strong runs. Their seed is fixed, so all studies share a target."""
    solver, tuples = Colony(instance, stop_at=instance.optimum), {0: strongest(instance, {})}
    count = max(1, min(_SEARCHES, _SEARCHED_CITIES // instance.size))
    if solver.predicted_seconds(tuples[0]) > _LONG_SECONDS:
        logging.getLogger("mpiaco").info(
            "Seeking the shortest tour first, for the hazard estimator; --optimal-tour saves this."
        )
    plan = Plan("search", [instance], [solver], tuples, count, DEFAULT_SEED)
    runs = run_unstored(plan, replace(job, ranks_per_colony=None)).outcomes
    return [
        runs.solution(row)
        for row in np.argsort(runs.cost, kind="stable")
        if runs.cost[row] < np.inf
    ]
