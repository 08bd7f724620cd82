"""Which tuples an exploration tries: a sample of the space, or the user's own."""

from pathlib import Path
from typing import Any, NamedTuple

from mpiaco.errors import InputError
from mpiaco.study.checks import check_choice, check_counts
from mpiaco.study.effort import round_seconds
from mpiaco.study.samplers import SAMPLERS, sample, tuple_count
from mpiaco.study.setup import (
    Setup,
    Tuples,
    load_tuples,
)
from mpiaco.study.space import Space
from mpiaco.study.spacefile import SpaceSource
from mpiaco.study.tuples import distinct


class Design(NamedTuple):
    """The tuples that an exploration tries."""

    own: Tuples
    """With just the parameters that vary."""
    complete: Tuples
    notes: dict[str, Any]
    """The settings that say how they were drawn."""


def design(
    setup: Setup,
    sampler: str | None,
    samples: int | None,
    space: SpaceSource | None,
    tuples: str | Path | Tuples | None,
    explore_iterations: int | None,
) -> Design:
    check_counts(samples=samples, explore_iterations=explore_iterations)
    check_choice("sampler", sampler, SAMPLERS)
    if explore_iterations:
        setup = setup.with_budget(explore_iterations)
    if tuples is None:
        own, notes = _sample(setup, sampler, samples, space)
    elif (sampler, samples, space) == (None, None, None):
        own, notes = load_tuples(tuples, setup.colony, setup.method.types), {}
    else:
        raise InputError("--tuples takes the place of --sampler, --samples and --space")
    return Design(own, setup.complete(own, setup.protocol.explore_shorter), notes)


def _sample(
    setup: Setup, sampler: str | None, samples: int | None, given: SpaceSource | None
) -> tuple[Tuples, dict[str, Any]]:
    """The tuples, and the settings that say how they were drawn."""
    if (space := setup.space(given)) is None:
        return {0: {}}, {}
    sampler = sampler or setup.protocol.sampler
    samples = int(samples or _affordable_samples(setup, space, sampler))
    notes = {"sampler": sampler, "samples": samples, "space": space.to_record()}
    tuples = space.settled(sample(space, sampler, samples, setup.seed))
    return distinct(tuples) if sampler == "grid" else tuples, notes


def _affordable_samples(setup: Setup, space: Space, sampler: str) -> int:
    *larger, least = setup.protocol.samples(sampler)
    if not larger:
        return least
    some = space.settled(sample(space, "random", 32, setup.seed))
    try:
        seconds = round_seconds(setup.solver(), setup.complete(some)) / max(len(some), 1)
    except InputError:  # The design's own tuples will say what is wrong, by their numbers.
        return least
    effort = setup.protocol.explore
    counted_as = "random" if sampler == "grid" else sampler  # A grid has at most so many tuples.
    for samples in larger:
        if tuple_count(space, counted_as, samples) * effort.least * seconds <= effort.seconds:
            return samples
    return least
