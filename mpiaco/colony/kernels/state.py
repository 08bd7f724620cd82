"""The state of a colony, as the kernels see it: frozen, with every array read as flat.

Evaporation scales all trails alike, which changes no choice. So a trail is kept as its *level*,
log2(trail) + frame, and evaporation only raises `Progress.frame`. An iteration then touches just
the edges that ants used, and no trail can underflow however long the run.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

signed: Any = np.int64
"""Widens a stored city or edge, so that each routine is compiled for one kind of integer."""

AS, EAS, RAS, MMAS, ACS = range(5)
"""The deposit rules."""

CITY_BITS = 15
"""Cities are ordered by a distance whose lowest bits give way to the city's number."""

BLOCK = 256
"""A set of cities is eight 32-bit words for each block of this many: see `sets`."""

GROUP = 64
"""A row of weights is summed in groups of this many, of which the last may pass its end."""

FETCHED_AHEAD = 24
"""The deposit of a tour's edge is fetched this many steps in advance."""

LAID_AT_ONCE = 256
"""Deposits become trails in runs of this many edges."""


def words_of_probes(width: int) -> int:
    """For a city with so many slots: see `sets.set_probe`."""
    return (width + 31) >> 5 << 4


class Graph(NamedTuple):
    """The instance, and the layout of the tables for it."""

    cities: int
    distance: NDArray[np.float64]
    """cities x cities. An edge's number is its place here."""
    least_distance: float
    """Distances are raised to this before they are inverted."""
    least_length: float
    """A positive lower bound on the length that a deposit divides by."""
    symmetric_trails: bool
    """If so, an edge's trail is kept under its lesser number."""
    order: NDArray[np.uint16]
    """For each city, the others from nearest to farthest: all if `listed`, else just the heads."""
    order_stride: int
    heads: int
    width: int
    """Slots for a city's heads: a multiple of 8."""
    listed: bool
    """Whether the heads are a fixed candidate list, or merely the seven heaviest edges."""
    stride: int
    """The length of a row of weights: `width` if `listed`, else `cities` rounded up to eights."""
    words: int
    """The length of a set of cities."""


class Weights(NamedTuple):
    """One caste's trail**alpha * visibility**beta, each row scaled by a power of two."""

    alpha: float
    beta: float
    weight: NDArray[np.float32]
    """cities x stride: to each candidate if `Graph.listed`, else to each city."""
    scale: NDArray[np.int64]
    """A row's true weights are those stored, times 2**scale."""
    head_city: NDArray[np.uint32]
    """cities x width. Spare slots name the city one past the last, which is always open."""
    probe: NDArray[np.uint32]
    """If listed: where a set keeps each head. See `sets.set_probe`."""
    head_weight: NDArray[np.float32]
    """Unless listed: the heads' weights, and in the last slot a bound on all the rest."""
    rest: NDArray[np.int32]
    """For each city, the set of those that are not its heads."""
    first_weight: NDArray[np.float32]
    """For MMAS and ACS, `weight` as it was on level trails."""
    first_scale: NDArray[np.int64]
    slot_back: NDArray[np.uint32]
    """For ACS, the place of the weight that shares each head's trail, or else a spare place."""


class Trails(NamedTuple):
    level: NDArray[np.float64]
    """For ACS, which never evaporates all trails, this is simply trail / tau0."""
    deposit: NDArray[np.int64]
    """This iteration's deposits. Integers add up the same in any order, on any ranks."""
    touched: NDArray[np.uint32]
    """The edges that have a deposit, each once."""
    marked: NDArray[np.int32]
    """If listed: for each city, a set that holds all whose trail differs from the common one."""
    given: NDArray[np.float64]
    """cities x cities: the user's starting trails, unless `highest_given` is zero."""
    lowest_given: float
    highest_given: float


class Ants(NamedTuple):
    """A batch of ants that walk in step, eight to a vector."""

    batch: int
    """The most ants that walk together, and the length of a row of `tour`."""
    tour: NDArray[np.uint32]
    """(cities + 1) x batch: each ant's city at each step."""
    length: NDArray[np.float64]
    amount: NDArray[np.int64]
    """What each of eight ants deposits on an edge."""
    open: NDArray[np.int32]
    """Each ant's set of unvisited cities."""
    key: NDArray[np.uint64]
    generator: NDArray[np.uint32]
    offer: NDArray[np.float32]
    """batch x width: the weights of the heads that are open to each ant."""
    slot: NDArray[np.uint32]
    """The place in `head_city` of each ant's chosen head."""
    head_sum: NDArray[np.float32]
    rest_bound: NDArray[np.float32]
    fraction: NDArray[np.float32]
    """If listed: each ant's draw for a column of `offer`, and then each one's for a row."""
    column_sums: NDArray[np.float32]
    column: NDArray[np.uint32]
    greed: NDArray[np.float32]
    """ACS: 1 for an ant that takes the heaviest edge at this step, and 0 for one that draws."""
    waiting: NDArray[np.uint32]
    """The ants that must look beyond their heads at this step."""
    worn_at: NDArray[np.int32]
    """ACS: the last step at which each city had a trail worn."""


class Scratch(NamedTuple):
    """Working space that carries nothing from one routine to the next."""

    sums: NDArray[np.float32]
    row: NDArray[np.float32]
    numbers: NDArray[np.uint32]
    values: NDArray[np.float64]
    cities: NDArray[np.int32]
    members: NDArray[np.int32]


class Records(NamedTuple):
    """The best tours."""

    keep: int
    """How many of an iteration's best ants are kept."""
    elite_length: NDArray[np.float64]
    elite_row: NDArray[np.int64]
    """The row of `elite_tour` that holds each, best first."""
    elite_tour: NDArray[np.int32]
    best_tour: NDArray[np.int32]
    restart_tour: NDArray[np.int32]
    improved_at: NDArray[np.int64]
    improved_to: NDArray[np.float64]


class Rules(NamedTuple):
    """The settings of a run."""

    deposit_rule: int
    ants: int
    first_caste: int
    """Ants numbered below this follow the first table of weights, and the others the second."""
    castes: int
    rho: float
    q: float
    tau0: float
    unit: float
    """The integer deposit of a tour of `Graph.least_length`."""
    elitists: int
    ranks: int
    q0: float
    xi: float
    searches: bool
    """Whether local search is on, which changes the limits and the schedule of MMAS."""
    start: int
    """The city at which every ant starts, or -1 for a random one."""
    evaluations: int
    stop_at: float


class Watch(NamedTuple):
    """The known tours that meet a target, for the hazard. Each direction is a tour of its own."""

    tours: int
    target: float
    tour: NDArray[np.uint32]
    """tours x (2 cities): each tour, twice round."""
    successor: NDArray[np.uint32]
    odds: NDArray[np.float64]
    rival: NDArray[np.float64]


PROGRESS = np.dtype(
    [
        ("seed", np.uint64),
        ("iteration", np.int64),
        ("evaluations", np.int64),
        ("best", np.float64),
        ("improvements", np.int64),
        ("touched", np.int64),
        ("frame", np.float64),
        ("floor", np.float64),  # MMAS: no level is below this
        ("restart_best", np.float64),
        ("restarted", np.int64),
        ("restart_improved", np.int64),
        ("hazard", np.float64),
        ("built_known", np.int64),  # ants that built a known tour, up to the first hit
    ]
)
Progress = Annotated[Any, PROGRESS]

IMPROVEMENTS = 256
"""The kernel returns to Python when it has recorded this many."""


class State(NamedTuple):
    graph: Graph
    rules: Rules
    castes: tuple[Weights, Weights]
    trails: Trails
    ants: Ants
    records: Records
    watch: Watch
    scratch: Scratch
    progress: Progress
