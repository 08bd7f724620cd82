"""New candidates for a race: variations of its leaders, chosen by Thompson sampling."""

import numpy as np

from mpiaco.tuning.cube import Cube, Floats, snapped
from mpiaco.tuning.model import Belief

_VARIATIONS = 300
_PARENTS = 12
_SHORTLIST = 80
_PICKS = 40
_LEAST_STEP, _MOST_STEP = 0.03, 0.3
_REDRAWN_CHOICES, _REDRAWN_NUMBERS = 0.2, 0.05


def propose(
    cube: Cube, ranked: Floats, belief: Belief, daring: float, rng: np.random.Generator
) -> Floats:
    """Positions, each the best of one draw from the belief. With no `daring`, of its mean."""
    units = _variations(cube, ranked[:_PARENTS], rng)
    points = cube.coordinates(units)
    order = np.argsort(np.round(belief.mean(points), 5), kind="stable")
    half = _SHORTLIST // 2  # The most promising, and as many others at random.
    chosen = np.concatenate([order[:half], np.sort(order[half:])[:half]])
    mean, covariance = belief.joint(points[chosen])
    covariance.flat[:: len(chosen) + 1] += 1e-3
    draws = np.linalg.cholesky(covariance) @ rng.standard_normal((len(chosen), _PICKS))
    preferences = np.argsort(np.round(mean + daring * draws.T, 5), kind="stable")
    picks: dict[int, None] = {}
    for row in preferences.tolist():
        picks[next(each for each in row if each not in picks)] = None
    return units[chosen[list(picks)]]


def _variations(cube: Cube, leaders: Floats, rng: np.random.Generator) -> Floats:
    parents = leaders[(rng.random(_VARIATIONS) ** 2 * len(leaders)).astype(int)]
    steps = _LEAST_STEP + (_MOST_STEP - _LEAST_STEP) * rng.random((_VARIATIONS, 1)) ** 2
    units = parents + steps * rng.standard_normal(parents.shape) * ~cube.unordered
    chances = np.where(cube.unordered, _REDRAWN_CHOICES, _REDRAWN_NUMBERS)
    redrawn = (rng.random(parents.shape) < chances) | ~cube.active(parents)
    return snapped(np.where(redrawn, rng.random(parents.shape), units))
