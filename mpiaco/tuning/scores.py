"""From the losses of a race's runs to what its model is told."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.tuning.cube import Ints
from mpiaco.tuning.model import Evidence


class Round(NamedTuple):
    field: list[int]
    """The numbers of its configurations."""
    blocks: range


class Record(NamedTuple):
    evidence: Evidence
    runs: Ints
    """Of each configuration."""
    failing: Floats
    """The share of each one's runs that failed where another configuration's did not."""


def record(rounds: Sequence[Round], losses: Floats) -> Record:
    """A configuration that failed in a round is left out of that round's evidence.

    Any score for a failure would be a cliff, and the model would shun the good ground beside it.
    """
    who = np.concatenate([each.field for each in rounds])
    sizes = np.array([len(each.field) for each in rounds])
    depths = np.array([len(each.blocks) for each in rounds])
    rivals, firsts = sizes.repeat(depths), sizes.cumsum() - sizes
    block = np.arange(len(rivals)).repeat(rivals)
    entry = np.arange(len(block)) + (firsts.repeat(depths) - rivals.cumsum() + rivals)[block]
    of_entry = np.arange(len(rounds)).repeat(sizes)

    worked = np.isfinite(losses)
    failed = ~worked & (np.bincount(block, worked) > 0)[block]
    kept = np.bincount(entry, failed) == 0
    kept[firsts] |= np.bincount(of_entry, kept) == 0  # Alone in its round, it says nothing.
    counts = kept[entry]
    scores = _scores(np.where(worked, losses, 0.0)) * counts
    means = np.bincount(block, scores) / np.bincount(block, counts)
    scores = np.round(scores - means[block], 9) * counts
    evidence = Evidence(
        who[kept],
        of_entry[kept],
        depths[of_entry[kept]].astype(float),
        np.asarray(np.bincount(entry, scores), float)[kept],
        float(scores @ scores),
        max(int(counts.sum()) - len(rivals), 1),
    )
    runs = np.bincount(who[entry])
    return Record(evidence, runs, np.bincount(who[entry], failed) / runs)


def _scores(losses: Floats) -> Floats:
    """Losses on a scale that is linear among the good runs, and logarithmic among the bad."""
    positive = losses[losses > 0]
    scale = np.partition(positive, len(positive) // 4)[len(positive) // 4] if len(positive) else 1
    return np.log1p(losses / max(scale, 1e-150))
