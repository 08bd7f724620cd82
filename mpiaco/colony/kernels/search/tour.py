"""A tour that takes and takes back exchanges of edges at a cost that follows the changes made.

City c has the ports 2c and 2c + 1, and an edge ties two ports. Under directed costs a tour always
enters a city by its even port and leaves by the odd one.

The *source* is the tour as it was last committed, laid out in slots 0 to n - 1. The current tour
is a few segments of the source, each moved and perhaps turned round. So an exchange reverses
nothing: it reties its ports, splits a segment at each edge that it removes, and walks the
segments once to give them their new places. A journal of the ports lets it be undone.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mpiaco.colony.kernels.search.costs import Costs, distance, signed
from mpiaco.jit import inline, routine

SEGMENTS = 256
"""The most segments. A byte names one, so that relabelling a segment is a short memset."""
JOURNAL = 4096

_PORT = np.dtype([("mate", "u4"), ("stamp", "i4"), ("length", "f8")])
_ENTRY = np.dtype([("port", "u4"), ("mate", "u4"), ("stamp", "i8"), ("length", "f8")])
_SEGMENT = np.dtype(
    [("low", "u4"), ("high", "u4"), ("parent", "u4"), ("turned", "u4"), ("base", "i8")]
)
_USED = np.dtype([("segments", "i8"), ("entries", "i8")])


class Tour(NamedTuple):
    ports: NDArray[Any]
    """Each port's mate, their edge's length, and the journal entry that tied them (or -1)."""
    order: NDArray[np.uint32]
    """The port by which the source leaves the city in each slot, then n words of scratch."""
    slots: NDArray[np.uint32]
    """Twice each city's slot, plus the side of the port by which the source leaves it."""
    labels: NDArray[np.uint8]
    """The segment that holds each slot."""
    segments: NDArray[Any]
    """The slots low to high, which now have the places base + slot, or base - slot if turned."""
    journal: NDArray[Any]
    used: NDArray[Any]
    pairs: NDArray[np.uint32]
    """The ports that the next exchange will tie: 0 with 1, 2 with 3, and so on."""


def new_tour(size: int) -> Tour:
    """The buffers for a tour of `size` cities, which `load` fills."""
    return Tour(
        ports=np.zeros(2 * size, _PORT),
        order=np.zeros(2 * size, np.uint32),
        slots=np.zeros(size, np.uint32),
        labels=np.zeros(size, np.uint8),
        segments=np.zeros(SEGMENTS, _SEGMENT),
        journal=np.zeros(JOURNAL, _ENTRY),
        used=np.zeros(1, _USED),
        pairs=np.zeros(2 * SEGMENTS, np.uint32),
    )


@inline
def load(tour: Tour, costs: Costs, cities: NDArray[np.int32]) -> None:
    """Make the source, and the current tour, visit `cities` in order."""
    size = len(cities)
    before = signed(np.uint32(cities[size - 1]))
    for slot in range(size):
        city = signed(np.uint32(cities[slot]))
        tour.order[slot] = 2 * city + 1
        tour.slots[city] = 2 * slot + 1
        tour.labels[slot] = 0
        leaving, entering = tour.ports[2 * before + 1], tour.ports[2 * city]
        leaving.mate, entering.mate = 2 * city, 2 * before + 1
        leaving.length = entering.length = distance(costs, before, city)
        leaving.stamp = entering.stamp = -1
        before = city
    whole, used = tour.segments[0], tour.used[0]
    whole.low, whole.high, whole.turned, whole.base = 0, size - 1, 0, 0
    used.segments, used.entries = 1, 0


@inline
def store(tour: Tour, cities: NDArray[np.int32]) -> float:
    """Write the source into `cities`, and return its length."""
    length = 0.0
    for slot in range(len(cities)):
        cities[slot] = tour.order[slot] >> 1
        length += tour.ports[tour.order[slot]].length
    return length


@inline
def locate(tour: Tour, city: int) -> tuple[int, int]:
    """A city's place in the current tour, and the port by which the tour leaves it."""
    word = signed(tour.slots[np.uint64(city)])
    slot = word >> 1
    segment = tour.segments[tour.labels[slot]]
    turned = signed(segment.turned)
    return segment.base + (slot ^ -turned) + turned, 2 * city + ((word ^ turned) & 1)


@inline
def edge_length(costs: Costs, port: int, other: int) -> float:
    """The length of an edge that ties the two ports."""
    leaves = port & 1
    return distance(costs, (port if leaves else other) >> 1, (other if leaves else port) >> 1)


@inline
def has_room(tour: Tour, edges: int) -> bool:
    """Whether so many more edges can be exchanged before the next commit."""
    used = tour.used[0]
    return used.segments + edges <= SEGMENTS and used.entries + 2 * edges <= JOURNAL


@routine
def exchange(tour: Tour, costs: Costs, edges: int) -> float:
    """Tie the first `edges` of `tour.pairs`, and return the change in length.

    They must take in both ends of every edge that they displace. `arrange` must follow.
    """
    used = tour.used[0]
    entries = used.entries
    twice = length = 0.0
    for at in range(2 * edges):
        port, other = signed(tour.pairs[at]), signed(tour.pairs[at ^ 1])
        if at & 1 == 0:
            length = edge_length(costs, port, other)
        _cut(tour, port)
        end, entry = tour.ports[port], tour.journal[np.uint64(entries)]
        entry.port, entry.mate, entry.stamp, entry.length = port, end.mate, end.stamp, end.length
        twice += length - end.length
        end.mate, end.stamp, end.length = other, entries, length
        entries += 1
    used.entries = entries
    return twice / 2


@inline
def _cut(tour: Tour, port: int) -> None:
    """See that a segment ends at the port. The smaller part takes the new label."""
    word = signed(tour.slots[port >> 1])
    above = (word >> 1) + (~(word ^ port) & 1)
    label = tour.labels[word >> 1]
    old = tour.segments[label]
    low, high = signed(old.low), signed(old.high)
    if low < above <= high:
        fresh = tour.used[0].segments
        tour.used[0].segments = fresh + 1
        if above - low <= high - above:
            old.low, high = above, above - 1
        else:
            old.high, low = above - 1, above
        new = tour.segments[fresh]
        new.low, new.high, new.parent = low, high, label
        _relabel(tour.labels, low, high, fresh)


@inline
def _relabel(labels: NDArray[np.uint8], low: int, high: int, label: int) -> None:
    for slot in range(np.uint64(low), np.uint64(high + 1)):
        labels[slot] = label


@routine
def arrange(tour: Tour) -> bool:
    """Give the segments their places, and say whether the edges make a single tour."""
    first = label = tour.labels[0]
    place = turned = signed(0)
    while True:
        segment = tour.segments[label]
        low, high = signed(segment.low), signed(segment.high)
        segment.turned = turned
        segment.base = place + high if turned else place - low
        place += high - low + 1
        leaving = signed(tour.order[high if turned == 0 else low]) ^ turned
        entering = signed(tour.ports[leaving].mate)
        word = signed(tour.slots[entering >> 1])
        label, turned = tour.labels[word >> 1], ~(word ^ entering) & 1
        if label == first:
            return place == len(tour.slots)


@routine
def undo(tour: Tour, entries: int, segments: int) -> None:
    """Go back to the time when so many journal entries and segments were in use."""
    used = tour.used[0]
    for at in range(used.entries - 1, entries - 1, -1):
        entry = tour.journal[np.uint64(at)]
        end = tour.ports[entry.port]
        end.mate, end.stamp, end.length = entry.mate, entry.stamp, entry.length
    for label in range(used.segments - 1, segments - 1, -1):
        part = tour.segments[np.uint64(label)]
        whole = tour.segments[part.parent]
        whole.low, whole.high = min(whole.low, part.low), max(whole.high, part.high)
        _relabel(tour.labels, signed(part.low), signed(part.high), signed(part.parent))
    used.entries, used.segments = entries, segments
    arrange(tour)


@routine
def commit(tour: Tour) -> None:
    """Make the current tour the source. Only the segments that have moved are copied."""
    size, used = len(tour.slots), tour.used[0]
    for label in range(used.segments):
        segment = tour.segments[label]
        base, turned = segment.base, signed(segment.turned)
        if turned or base:
            for slot in range(signed(segment.low), signed(segment.high) + 1):
                place = base + (slot ^ -turned) + turned
                tour.order[np.uint64(size + place)] = tour.order[slot] ^ turned
    for label in range(used.segments):
        segment = tour.segments[label]
        low, high = signed(segment.low), signed(segment.high)
        if segment.turned or segment.base:
            start = segment.base - high if segment.turned else segment.base + low
            for place in range(start, start + high - low + 1):
                port = signed(tour.order[np.uint64(size + place)])
                tour.order[np.uint64(place)] = port
                tour.slots[port >> 1] = 2 * place + (port & 1)
        if label:
            _relabel(tour.labels, low, high, signed(0))
    for at in range(used.entries):
        tour.ports[tour.journal[at].port].stamp = -1
    whole = tour.segments[0]
    whole.low, whole.high, whole.turned, whole.base = 0, size - 1, 0, 0
    used.segments, used.entries = 1, 0


@inline
def source_mate(tour: Tour, port: int) -> int:
    """The port's mate in the source."""
    size = len(tour.slots)
    word = signed(tour.slots[port >> 1])
    slot = word >> 1
    if (word ^ port) & 1:
        return signed(tour.order[slot - 1 if slot else size - 1])
    return signed(tour.order[slot + 1 if slot + 1 < size else 0]) ^ 1


@inline
def is_source(tour: Tour) -> bool:
    """Whether every edge of the current tour joins two cities that the source joins."""
    for at in range(tour.used[0].entries):
        port = signed(tour.journal[at].port)
        if not is_kept(tour, port, signed(tour.ports[port].mate)):
            return False
    return True


@inline
def is_kept(tour: Tour, port: int, other: int) -> bool:
    """Whether the source joins the cities of these two ports."""
    apart = abs(signed(tour.slots[port >> 1] >> 1) - signed(tour.slots[other >> 1] >> 1))
    return apart == 1 or apart == len(tour.slots) - 1
