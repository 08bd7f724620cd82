"""Maximum-likelihood fits of four laws to many weightings of one sample at once.

`values` is sorted, with shape (m,). `weights` has shape (m, r): each column sums to 1, is one
resample, and holds at least two different values. Every result has shape (r,).

Tour lengths vary little against their mean, so the shapes of the gamma and Weibull laws are huge
and the textbook formulas cancel. Everything here works on deviations from a reference value.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, gammainc, gammaln, ndtr, zeta

from mpiaco.arrays import Floats

_LOG_2PI = math.log(2 * math.pi)
_LARGEST_EXPONENT = 700.0
_LARGE_SHAPE = 1000.0
"""From this gamma shape on, asymptotic forms replace direct ones, which cancel or stall."""


class Law(ABC):
    """One fitted law for each column of weights."""

    needs_positive = True

    @abstractmethod
    def __init__(self, values: Floats, weights: Floats) -> None: ...

    @abstractmethod
    def cdf(self, x: float) -> Floats: ...

    @abstractmethod
    def mean_log_density(self) -> Floats:
        """The log-likelihood of one run, on average."""

    @abstractmethod
    def parameters(self) -> dict[str, Floats]: ...


class Normal(Law):
    needs_positive = False

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.reference = values[np.abs(values).argmin()]
        unit = values[-1] - values[0]
        mean, sd = _moments((values - self.reference) / unit, weights)
        self.offset, self.sd = mean * unit, np.maximum(sd * unit, math.ulp(0))

    def cdf(self, x: float) -> Floats:
        with np.errstate(over="ignore"):
            return ndtr((x - self.reference - self.offset) / self.sd)

    def mean_log_density(self) -> Floats:
        return -np.log(self.sd) - (_LOG_2PI + 1) / 2

    def parameters(self) -> dict[str, Floats]:
        return {"mean": self.reference + self.offset, "sd": self.sd}


class _PositiveLaw(Law):
    """A law with location 0, fitted to the logarithms of the values over a reference value."""

    def __init__(self, values: Floats, weights: Floats) -> None:
        self.reference = values[len(values) // 2]
        logs = _log_ratio(values, self.reference)
        self.centre, self.spread = _moments(logs, weights)
        self.mean_log = math.log(self.reference) + self.centre
        self._fit(logs, weights)

    def cdf(self, x: float) -> Floats:
        if x <= 0:
            return np.zeros_like(self.centre)
        with np.errstate(over="ignore"):
            return self._cdf(_log_ratio(x, self.reference) - self.centre)

    def _fit(self, logs: Floats, weights: Floats) -> None:
        """Find whatever the law needs beyond the mean and spread of the logarithms."""

    @abstractmethod
    def _cdf(self, deviation: Floats) -> Floats:
        """The CDF at the point whose logarithm lies `deviation` above the mean logarithm."""


class Lognormal(_PositiveLaw):
    def _cdf(self, deviation: Floats) -> Floats:
        return ndtr(deviation / self.spread)

    def mean_log_density(self) -> Floats:
        return -np.log(self.spread) - (_LOG_2PI + 1) / 2 - self.mean_log

    def parameters(self) -> dict[str, Floats]:
        return {"shape": self.spread, "scale": np.exp(self.mean_log)}


class Gamma(_PositiveLaw):
    def _fit(self, logs: Floats, weights: Floats) -> None:
        # log(mean) - mean(log), as a sum of terms that are all positive.
        self.gap = np.log1p(_dot(weights, _exp_remainder(logs[:, None] - self.centre)))
        # The shape solves log(a) - digamma(a) = gap; two terms of the series do for a large one.
        self.shape = (3 + np.sqrt(9 + 12 * self.gap)) / (12 * self.gap)
        self.small = self.shape < _LARGE_SHAPE
        a, gap = self.shape[self.small], self.gap[self.small]
        for _ in range(20):  # Newton's method in 1 / a, in which the equation is nearly linear
            step = (np.log(a) - digamma(a) - gap) / (1 - a * zeta(2, a))
            a = a / (1 + step)
            if np.all(np.abs(step) < 1e-6):
                break
        self.shape[self.small] = a

    def _cdf(self, deviation: Floats) -> Floats:
        # Barndorff-Nielsen's r* formula, whose relative error falls as shape^-1.5, tails included.
        v = np.minimum(deviation - self.gap, _LARGEST_EXPONENT)
        eta = np.sign(v) * np.sqrt(2 * _exp_remainder(v))
        with np.errstate(divide="ignore", invalid="ignore"):
            skew = np.where(np.abs(v) < 1e-4, 1 / 3 - v / 36, np.log(np.expm1(v) / eta) / eta)
        root = np.sqrt(self.shape)
        p = ndtr(eta * root + skew / root)
        a = self.shape[self.small]
        p[self.small] = gammainc(a, a * np.exp(v[self.small]))
        return p

    def mean_log_density(self) -> Floats:
        a = self.shape
        stirling = (np.log(a) - _LOG_2PI) / 2 - 1 / (12 * a)
        height = np.where(self.small, a * np.log(a) - a - gammaln(a), stirling)
        return height - a * self.gap - self.mean_log

    def parameters(self) -> dict[str, Floats]:
        return {"shape": self.shape, "scale": np.exp(self.mean_log + self.gap) / self.shape}


class Weibull(_PositiveLaw):
    def _fit(self, logs: Floats, weights: Floats) -> None:
        # With z the logarithms less their largest, the shape k solves k (top + E z) = 1, where E
        # weighs each value by exp(k z) and top is the largest less the mean.
        largest = logs[len(logs) - 1 - np.argmax(weights[::-1] > 0, axis=0)]
        z = np.minimum(logs[:, None] - largest, 0)
        top = -_dot(weights, z)
        low, high = 1 / top, np.full_like(top, np.inf)
        shape = np.maximum(low, math.pi / math.sqrt(6) / self.spread)
        for _ in range(100):  # Newton's method in log k, kept inside a shrinking bracket
            tilted = np.exp(z * shape)
            tilted *= weights
            total = tilted.sum(axis=0)
            tilted *= z
            first = tilted.sum(axis=0) / total
            variance = _dot(tilted, z) / total - first**2
            mean = top + first
            # The mean grows with k, so the root lies between k and 1 / mean.
            low = np.maximum(low, np.minimum(shape, 1 / mean))
            high = np.minimum(high, np.maximum(shape, 1 / mean))
            step = -np.log(shape * mean) / (1 + shape * variance / mean)
            change = shape * np.expm1(step)
            shape = shape + change
            if np.all(np.abs(step) < 1e-6):
                break
            astray = ((shape < low) | (shape > high)) & (np.abs(step) >= 1e-6)
            shape = np.where(astray, np.sqrt(low * high), shape)
        self.shape = shape
        self.offset = top + (np.log(total) + change * first) / shape
        """The logarithm of the scale, less the mean logarithm."""

    def _cdf(self, deviation: Floats) -> Floats:
        return -np.expm1(-np.exp(self.shape * (deviation - self.offset)))

    def mean_log_density(self) -> Floats:
        return np.log(self.shape) - self.shape * self.offset - 1 - self.mean_log

    def parameters(self) -> dict[str, Floats]:
        return {"shape": self.shape, "scale": np.exp(self.mean_log + self.offset)}


FAMILIES: dict[str, type[Law]] = {
    "normal": Normal,
    "lognormal": Lognormal,
    "gamma": Gamma,
    "weibull": Weibull,
}


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("mr,mr->r", a, b)


def _moments(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, in two passes so that nothing cancels."""
    mean = np.einsum("m,mr->r", values, weights)
    deviations = values[:, None] - mean
    return mean, np.sqrt(np.einsum("mr,mr,mr->r", weights, deviations, deviations))


def _log_ratio(x: ArrayLike, reference: float) -> Floats:
    """log(x / reference), to full precision when the two are close."""
    x = np.asarray(x, dtype=float)
    near = np.clip(x, reference / 2, reference * 2)
    return np.where(
        near == x, np.log1p((near - reference) / reference), np.log(x) - math.log(reference)
    )


def _exp_remainder(v: Floats) -> Floats:
    """exp(v) - 1 - v, to full precision for a tiny v."""
    return np.where(
        np.abs(v) < 1e-5, v * v * (0.5 + v / 6), np.expm1(np.minimum(v, _LARGEST_EXPONENT)) - v
    )
