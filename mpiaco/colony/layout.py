"""The arrays of a dense colony: their sizes, and their allocation."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.goal import Goal, KnownTours
from mpiaco.colony.kernels import state as kernels
from mpiaco.colony.settings import Settings
from mpiaco.colony.survey import survey
from mpiaco.problems import Instance

_LANES = 8
_LINE = 64


class Layout(NamedTuple):
    """What the arrays depend on. Runs that share a layout can reuse them."""

    cities: int
    heads: int
    listed: bool
    symmetric_trails: bool
    castes: int
    keeps_first: bool
    batch: int
    keep: int

    @classmethod
    def of(cls, settings: Settings, cities: int, keep: int = 1) -> "Layout":
        wanted = settings.candidates or cities
        in_step = settings.algorithm == "acs"
        # ACS changes weights as it walks, which a bound on the rest would not follow.
        listed = wanted < cities - 1 or in_step
        return cls(
            cities=cities,
            heads=min(wanted if listed else _LANES - 1, cities - 1),
            listed=listed,
            symmetric_trails=settings.trails == "symmetric",
            castes=2 if settings.algorithm == "double" else 1,
            keeps_first=settings.algorithm in ("mmas", "acs"),
            batch=_padded(settings.ants) if in_step else _batch(cities),
            keep=max(keep, (settings.ranked or 0) - 1),
        )

    @property
    def width(self) -> int:
        return _padded(self.heads)

    @property
    def stride(self) -> int:
        return self.width if self.listed else _padded(self.cities)

    @property
    def words(self) -> int:
        blocks = self.cities // kernels.BLOCK + 1
        return _LANES * (4 if blocks == 3 else blocks)

    @property
    def bytes(self) -> int:
        """About how much memory a run takes, with the distances."""
        edges = self.cities * (8 + 8 + 8 + 2 * self.listed)
        table = 4 * (self.stride * (1 + self.keeps_first) + 2 * self.width + self.words)
        ant = 4 * (self.cities + self.width + self.words + 16)
        return self.cities * (edges + self.castes * table + 4 * self.keep) + self.batch * ant


def _batch(cities: int) -> int:
    """An odd number of vectors, so that a tour's cities spread over the sets of the cache."""
    return 264 if cities < kernels.BLOCK else 136


def _padded(size: int) -> int:
    return -(-size // _LANES) * _LANES


def _zeros(size: int, dtype: Any) -> NDArray[Any]:
    """An array that starts on a cache line, so that no vector straddles two."""
    spare = np.zeros(size + _LINE, dtype)
    start = -spare.ctypes.data % _LINE // spare.itemsize
    return spare[start : start + size]


def allocate(layout: Layout, instance: Instance, settings: Settings, goal: Goal) -> kernels.State:
    graph = _graph(layout, instance)
    n, batch, width, stride = layout.cities, layout.batch, layout.width, _padded(layout.cities)
    tables = [_weights(layout) for _ in range(layout.castes)]
    progress = np.zeros(1, kernels.PROGRESS)[0]
    return kernels.State(
        graph=graph,
        rules=_rules(settings, layout, goal),
        castes=(tables[0], tables[-1]),
        trails=_trails(layout, instance),
        ants=kernels.Ants(
            batch=batch,
            tour=_zeros((n + 1) * batch, np.uint32),
            length=_zeros(batch, np.float64),
            amount=_zeros(_LANES, np.int64),
            open=_zeros(batch * layout.words, np.int32),
            key=_zeros(batch, np.uint64),
            generator=_zeros(3 * batch, np.uint32),
            offer=_zeros(batch * width, np.float32),
            fraction=_zeros(2 * batch, np.float32),
            column_sums=_zeros((batch + _LANES) * _LANES, np.float32),
            column=_zeros(batch + _LANES, np.uint32),
            greed=_zeros(batch + _LANES, np.float32),
            head_sum=_zeros(batch, np.float32),
            rest_bound=_zeros(batch, np.float32),
            slot=_zeros(batch, np.uint32),
            waiting=_zeros(batch + 2 * _LANES, np.uint32),
            worn_at=_zeros(n, np.int32),
        ),
        records=kernels.Records(
            keep=layout.keep,
            elite_length=np.zeros(layout.keep),
            elite_row=np.arange(layout.keep, dtype=np.int64),
            elite_tour=np.zeros((layout.keep, n), np.int32),
            best_tour=np.zeros(n, np.int32),
            restart_tour=np.zeros(n, np.int32),
            improved_at=np.zeros(kernels.IMPROVEMENTS, np.int64),
            improved_to=np.zeros(kernels.IMPROVEMENTS),
        ),
        watch=_watch(goal.known, n),
        scratch=kernels.Scratch(
            sums=_zeros(stride + 3 * kernels.GROUP, np.float32),
            row=_zeros(_LANES, np.float32),
            numbers=_zeros(_LANES * (n + kernels.FETCHED_AHEAD + _LANES), np.uint32),
            values=_zeros(max(stride + _LANES, kernels.LAID_AT_ONCE), np.float64),
            cities=_zeros(n + 1, np.int32),
            members=_zeros(layout.words, np.int32),
        ),
        progress=progress,
    )


def configure(
    state: kernels.State, settings: Settings, layout: Layout, goal: Goal
) -> kernels.State:
    """The same arrays, under other settings."""
    first, second = (
        table._replace(alpha=alpha, beta=beta)
        for table, (alpha, beta) in zip(state.castes, settings.powers, strict=True)
    )
    return state._replace(castes=(first, second), rules=_rules(settings, layout, goal))


def _rules(settings: Settings, layout: Layout, goal: Goal) -> kernels.Rules:
    deposit_rule = {
        "eas": kernels.EAS,
        "ras": kernels.RAS,
        "mmas": kernels.MMAS,
        "acs": kernels.ACS,
    }
    share = 1.0 if settings.explorer_share is None else settings.explorer_share
    elitists, ranked = settings.elitists or 0, settings.ranked or 0
    most_on_an_edge = 2 * (settings.ants + elitists + ranked * ranked)
    return kernels.Rules(
        deposit_rule=deposit_rule.get(settings.algorithm, kernels.AS),
        ants=settings.ants,
        first_caste=math.floor(share * settings.ants + 0.5),
        castes=layout.castes,
        rho=settings.rho,
        q=settings.q or 1.0,
        tau0=settings.tau0 or 1.0,
        unit=float(1 << (62 - most_on_an_edge.bit_length())),
        elitists=elitists,
        ranks=ranked,
        q0=settings.q0 or 0.0,
        xi=settings.xi or 0.0,
        searches=settings.local_search != "none",
        start=-1 if goal.start is None else goal.start,
        evaluations=settings.most_evaluations,
        stop_at=-math.inf if goal.stop_at is None else float(goal.stop_at),
    )


def _graph(layout: Layout, instance: Instance) -> kernels.Graph:
    n, distances = layout.cities, instance.distances()
    ordered = n - 1 if layout.listed else layout.heads
    found = survey(distances, ordered, _padded(ordered + 1))
    return kernels.Graph(
        cities=n,
        distance=distances,
        least_distance=found.least_distance,
        least_length=found.least_length,
        symmetric_trails=layout.symmetric_trails,
        order=found.order,
        order_stride=found.order.shape[1],
        heads=layout.heads,
        width=layout.width,
        listed=layout.listed,
        stride=layout.stride,
        words=layout.words,
    )


def _trails(layout: Layout, instance: Instance) -> kernels.Trails:
    n, given = layout.cities, np.zeros((1, 1))
    if instance.trails is not None:
        given = np.array(instance.trails, np.float64, order="C")
        if layout.symmetric_trails:
            given = given / 2 + given.T / 2
        np.fill_diagonal(given, 0.0)
    if given.any():  # like a distance, a trail of zero counts as a tenth of the least other
        least = given.min(initial=math.inf, where=given > 0)
        np.fill_diagonal(given, least)
        given = np.maximum(given, max(least / 10, 1e-300))
        np.fill_diagonal(given, given.min())
    return kernels.Trails(
        level=_zeros(n * n, np.float64),
        deposit=_zeros(_padded(n * n), np.int64),
        touched=_zeros(n * n + 2 * _LANES, np.uint32),
        marked=_zeros(n * layout.words * layout.listed, np.int32),
        given=given,
        lowest_given=float(given.min()),
        highest_given=float(given.max()),
    )


def _weights(layout: Layout) -> kernels.Weights:
    n = layout.cities
    kept = n if layout.keeps_first else 0
    return kernels.Weights(
        alpha=1.0,
        beta=1.0,
        weight=_zeros(n * layout.stride + kernels.GROUP, np.float32),
        scale=_zeros(n, np.int64),
        head_city=_zeros(n * layout.width + 4 * _LANES, np.uint32),
        probe=_zeros(n * kernels.words_of_probes(layout.width) * layout.listed, np.uint32),
        head_weight=_zeros(n * _LANES, np.float32),
        rest=_zeros(n * layout.words, np.int32),
        first_weight=_zeros(kept * layout.stride + 1, np.float32),
        first_scale=_zeros(kept, np.int64),
        slot_back=_zeros(kept * layout.width, np.uint32),
    )


def _watch(known: KnownTours | None, cities: int) -> kernels.Watch:
    tours = np.zeros((0, cities), np.uint32) if known is None else known.tours.astype(np.uint32)
    successor = np.empty_like(tours)
    np.put_along_axis(successor, tours, np.roll(tours, -1, axis=1), axis=1)
    return kernels.Watch(
        tours=len(tours),
        target=-math.inf if known is None else float(known.target),
        tour=np.ascontiguousarray(np.tile(tours, 2)),
        successor=np.ascontiguousarray(successor),
        odds=np.zeros(2 * cities),
        rival=np.zeros(_padded(cities)),
    )
