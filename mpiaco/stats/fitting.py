"""The paper's extrapolation: fit laws to the costs, and read the best one's CDF at the target."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mpiaco.stats.counting import meets
from mpiaco.stats.families import FAMILIES

CONSTANT = "constant"
"""The family reported for costs that do not vary: all its mass lies on their one value."""

_PARAMETERS = 2


@dataclass(frozen=True)
class Fit:
    """One family's maximum-likelihood fit. A criterion that does not exist is None."""

    family: str
    parameters: dict[str, float]
    p: float
    """P(X <= target)."""
    log_likelihood: float | None = None
    aic: float | None = None
    aicc: float | None = None
    bic: float | None = None


@dataclass(frozen=True)
class Fits:
    """Every family that applies, the best first, and what kept others or a criterion out."""

    ranked: tuple[Fit, ...]
    note: str | None = None

    @property
    def best(self) -> Fit:
        return self.ranked[0]


def fit_families(costs: ArrayLike, target: float) -> Fits:
    """Fit one or more finite costs.

    All families have two parameters, so AICc ranks them as the likelihood does, and the likelihood
    still serves where AICc is undefined.
    """
    values, counts = np.unique(np.asarray(costs, dtype=float), return_counts=True)
    runs = int(counts.sum())
    if meets(values[-1], values[0]):
        constant = Fit(CONSTANT, {"value": float(values[0])}, float(meets(values[0], target)))
        cause = "there is only one run" if runs == 1 else f"all {runs:,} runs are equal"
        return Fits((constant,), f"{cause}, so no law can be fitted")

    fits = []
    for family, law_type in FAMILIES.items():
        if law_type.needs_positive and values[0] <= 0:
            continue
        law = law_type(values, (counts / runs)[:, None])
        log_likelihood = runs * law.mean_log_density().item()
        aic = 2 * _PARAMETERS - 2 * log_likelihood
        spare = runs - _PARAMETERS - 1
        fits.append(
            Fit(
                family,
                {name: value.item() for name, value in law.parameters().items()},
                law.cdf(target).item(),
                log_likelihood,
                aic,
                aic + 2 * _PARAMETERS * (_PARAMETERS + 1) / spare if spare > 0 else None,
                _PARAMETERS * math.log(runs) - 2 * log_likelihood,
            )
        )

    notes = []
    if values[0] <= 0:
        notes.append("only the normal law fits costs that are zero or negative")
    if fits[0].aicc is None:
        notes.append("AICc needs at least 4 runs, so AIC chose the law")
    return Fits(tuple(sorted(fits, key=lambda fit: fit.aic or 0.0)), "; ".join(notes) or None)
