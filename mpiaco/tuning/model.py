"""What the runs so far say of any configuration: a sparse Gaussian process.

A run's score is f(configuration) + the effect of its block (an instance with a seed) + noise. So
configurations are only ever compared on common blocks, and similar ones share their evidence. The
process is projected on a few anchors, which makes a fit linear in the number of configurations.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.tuning.cube import Ints

_OWN_VARIANCE = 0.05
"""Of what sets a configuration apart from its neighbours, in units of the scores' variance."""
_USUAL_LOG_SCALE, _USUAL_LOG_SIGNAL, _USUAL_NOISE = 1.5, 0.5, 0.4
"""Where the fit starts, and what it is drawn towards while the runs are few."""
_LONGEST_STEP = 0.35
_JITTER = 0.003


class Evidence(NamedTuple):
    """One entry for each configuration of each round. All of a round ran on all of its blocks."""

    who: Ints
    round: Ints
    blocks: Floats
    """The number of runs behind each entry."""
    totals: Floats
    """The sum of their scores, each less the mean of its block."""
    squares: float
    """The sum of the squares of all such differences."""
    freedom: int


@dataclass(frozen=True)
class Belief:
    """The posterior of f. Lower is better."""

    standing: Floats
    """Of each configuration that has run: f, corrected by how its own runs differ from f."""
    _anchors: Floats
    _scales: Floats
    _signal: float
    _weights: Floats
    _known: Floats

    def mean(self, points: Floats) -> Floats:
        return _matern(points * self._scales, self._anchors)[0] @ self._weights

    def joint(self, points: Floats) -> tuple[Floats, Floats]:
        """The mean and the covariance at the points."""
        scaled = points * self._scales
        across = _matern(scaled, self._anchors)[0]
        covariance = self._signal * _matern(scaled, scaled)[0] - across @ self._known @ across.T
        return across @ self._weights, covariance


class Model:
    """Each fit also moves the length scales and the variances a step towards the likeliest."""

    def __init__(self, owners: Ints, dimensions: int) -> None:
        self._owners = owners
        self.log_scales = np.full(dimensions, _USUAL_LOG_SCALE)
        """How fast f changes along each dimension."""
        self._log_signal, self.noise = _USUAL_LOG_SIGNAL, _USUAL_NOISE

    def fit(self, points: Floats, anchors: Ints, evidence: Evidence) -> Belief:
        who, blocks = evidence.who, evidence.blocks
        totals = evidence.totals / (np.sqrt(evidence.squares / evidence.freedom) or 1.0)
        scales, signal = np.exp(self.log_scales)[self._owners], float(np.exp(self._log_signal))
        noise, scaled = self.noise, points[who] * scales
        fixed = points[anchors] * scales
        basis, slope = _matern(scaled, fixed)
        among, slope_among = _matern(fixed, fixed)
        among.flat[:: len(among) + 1] += _JITTER

        # Taking out each round's mean takes out the effects of its blocks.
        sizes = np.bincount(evidence.round)
        means = np.add.reduceat(basis, np.cumsum(sizes) - sizes) / sizes[:, None]
        basis -= means[evidence.round]
        weighted = basis * blocks[:, None]
        prior = signal * np.linalg.inv(among)
        gram = weighted.T @ basis / noise
        posterior = np.linalg.inv(among / signal + gram)
        weights = posterior @ (totals @ basis) / noise
        fitted = basis @ weights
        residuals = totals - blocks * fitted

        levels = fitted + (means @ weights)[evidence.round]
        standing = np.full(len(points), levels.max())  # For those that have only failed.
        standing[who] = levels
        own_runs = np.bincount(who, blocks, len(points))
        standing += np.bincount(who, residuals, len(points)) / (own_runs + noise / _OWN_VARIANCE)
        belief = Belief(standing, fixed, scales, signal, weights, prior - posterior)

        # The gradient of the marginal likelihood.
        surprise = prior - posterior - np.outer(weights, weights)
        pull = (np.outer(residuals, weights) - weighted @ posterior) * slope / noise
        by_column = _spread(pull, scaled, fixed)
        by_column += _spread(surprise * slope_among, fixed, fixed) / (2 * signal)
        gradient = -np.bincount(self._owners, by_column, len(self.log_scales)) / 3
        self.log_scales = _step(self.log_scales, gradient - self.log_scales + _USUAL_LOG_SCALE)
        by_signal = -np.vdot(surprise, among) / (2 * signal) - self._log_signal + _USUAL_LOG_SIGNAL
        self._log_signal = float(_step(np.array(self._log_signal), by_signal))
        left = evidence.freedom * bool(evidence.squares) - fitted @ (totals + residuals)
        spare = max(evidence.freedom - np.vdot(posterior, gram), 0)
        self.noise = max(round(float((left + _USUAL_NOISE) / (spare + 1)), 3), 0.01)
        return belief


def _spread(pull: Floats, a: Floats, b: Floats) -> Floats:
    """For each column, the sum over i and j of pull[i, j] (a[i] - b[j])²."""
    return pull.sum(axis=1) @ (a * a) + pull.sum(axis=0) @ (b * b) - 2 * (pull @ b * a).sum(axis=0)


def _step(values: Floats, gradient: Floats) -> Floats:
    # Rounding keeps the last bits, which vary with the CPU's linear algebra, from adding up.
    return np.round(values + _LONGEST_STEP * gradient / np.sqrt(gradient * gradient + 9), 2)


def _matern(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The Matérn 5/2 correlations, and -6 times their slopes against the squared distance."""
    squares = (-2 * a) @ b.T
    squares += (a * a).sum(axis=1)[:, None]
    squares += (b * b).sum(axis=1)
    slope = np.sqrt(np.abs(squares, out=squares))
    decay = np.exp(-slope)
    slope += 1
    slope *= decay
    squares *= decay
    squares *= 1 / 3
    squares += slope
    return squares, slope
