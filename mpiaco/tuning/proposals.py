"""New candidates for a race: variations of its leaders, chosen by Thompson sampling."""

from typing import NamedTuple

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.tuning.cube import Cube, snapped
from mpiaco.tuning.model import Belief

FAILURE_PENALTY = 3.0
"""In standard deviations of a run's score, for failing every time where others did not."""
_VARIATIONS = 300
_PARENTS = 24
_SHORTLIST = 80
_PICKS = 40
_LEAST_STEP, _MOST_STEP = 0.06, 0.5
_REDRAWN_CHOICES, _REDRAWN_NUMBERS = 0.2, 0.25


class Tried(NamedTuple):
    ranked: Floats
    """The positions of the configurations that have run, the best first."""
    points: Floats
    failing: Floats
    """Their coordinates and their shares of failed runs, by number."""


def propose(
    cube: Cube, tried: Tried, belief: Belief, daring: float, rng: np.random.Generator
) -> Floats:
    """Positions, each the best of one draw from the belief. With no `daring`, of its mean."""
    units = _variations(cube, tried.ranked[:_PARENTS], rng)
    points = cube.coordinates(units)
    risks = _risks(points, tried)
    order = np.argsort(np.round(belief.mean(points) + risks, 5), kind="stable")
    half = _SHORTLIST // 2  # The most promising, and as many others at random.
    chosen = np.concatenate([order[:half], np.sort(order[half:])[:half]])
    mean, covariance = belief.joint(points[chosen])
    covariance.flat[:: len(chosen) + 1] += 1e-3
    draws = np.linalg.cholesky(covariance) @ rng.standard_normal((len(chosen), _PICKS))
    preferences = np.argsort(np.round(mean + risks[chosen] + daring * draws.T, 5), kind="stable")
    picks: dict[int, None] = {}
    for row in preferences.tolist():
        picks[next(each for each in row if each not in picks)] = None
    return units[chosen[list(picks)]]


def _risks(points: Floats, tried: Tried) -> Floats:
    """A candidate is taken to fail as often as the nearest configuration that has run."""
    if not tried.failing.any():
        return np.zeros(len(points))
    known = tried.points[: len(tried.failing)]
    farness = np.round((known * known).sum(axis=1) - 2 * points @ known.T, 7)
    return FAILURE_PENALTY * tried.failing[farness.argmin(axis=1)]


def _variations(cube: Cube, leaders: Floats, rng: np.random.Generator) -> Floats:
    parents = leaders[(rng.random(_VARIATIONS) ** 2 * len(leaders)).astype(int)]
    steps = _LEAST_STEP + (_MOST_STEP - _LEAST_STEP) * rng.random((_VARIATIONS, 1)) ** 2
    units = parents + steps * rng.standard_normal(parents.shape) * ~cube.unordered
    chances = np.where(cube.unordered, _REDRAWN_CHOICES, _REDRAWN_NUMBERS)
    redrawn = (rng.random(parents.shape) < chances) | ~cube.active(parents)
    return snapped(np.where(redrawn, rng.random(parents.shape), units))
