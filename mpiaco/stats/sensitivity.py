"""Sobol indices: how much of a response's variance each parameter explains."""

import math
from dataclasses import dataclass

import numpy as np

from mpiaco.arrays import Floats

LEAST_SAMPLES = 4
TRUSTED_SAMPLES = 64
"""Below this N, the bootstrap's intervals are themselves too narrow."""

USEFUL_MARGIN = 0.1

_RESAMPLED_AT_MOST = 2_000_000


@dataclass(frozen=True, eq=False)
class Indices:
    """One value for each parameter. A margin is half the width of a 95% interval."""

    first: Floats
    first_margin: Floats
    total: Floats
    total_margin: Floats
    samples: int
    """Saltelli's N, without the samples that lack a response."""
    noise: float | None
    """The share of the variance that is due to seeds: the total index of an idle parameter."""

    @property
    def margin(self) -> float:
        return float(max(self.first_margin.max(), self.total_margin.max()))

    @property
    def too_small(self) -> bool:
        return self.samples < TRUSTED_SAMPLES or self.margin > USEFUL_MARGIN

    @property
    def samples_needed(self) -> int:
        """The power of two at which every margin should be useful. A margin past 1 says no more."""
        needed = self.samples * (min(self.margin, 1.0) / USEFUL_MARGIN) ** 2
        return 2 ** math.ceil(math.log2(max(needed, TRUSTED_SAMPLES)))


def sobol_indices(
    response: Floats, parameters: int, errors: Floats | None = None
) -> Indices | None:
    """The indices of a response given in the order of Saltelli's design, N x (parameters + 2).

    `errors` are the variances of the responses as estimates. A sample counts only if all of its
    responses are finite. There are no indices if too few samples count, or if nothing varies.
    """
    from SALib.analyze import sobol

    samples = response.reshape(-1, parameters + 2)
    whole = np.isfinite(samples).all(axis=1)
    kept = samples[whole]
    ends = kept[:, [0, -1]]
    if len(kept) < LEAST_SAMPLES or not np.ptp(ends):
        return None
    found = sobol.analyze(
        {"num_vars": parameters, "names": [f"x{i}" for i in range(parameters)]},
        kept.ravel(),
        calc_second_order=False,
        num_resamples=min(max(_RESAMPLED_AT_MOST // len(kept), 100), 1000),
        seed=1,
    )
    noise = None
    if errors is not None:
        known = errors.reshape(samples.shape)[whole]
        known = known[np.isfinite(known)]
        noise = min(float(known.mean() / ends.var()), 1.0) if len(known) else None
    return Indices(found["S1"], found["S1_conf"], found["ST"], found["ST_conf"], len(kept), noise)
