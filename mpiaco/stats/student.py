"""Student's quantile without SciPy, which takes longer to import than a brief tuning to run."""

import math

import numpy as np


def student_95(freedom: float) -> float:
    """The t such that |T| < t with probability 0.95, for 1 or more degrees of freedom.

    The angle atan(T / sqrt(freedom)) has a density in proportion to cos^(freedom - 1). That falls
    away from 0, so Newton's steps from there rise to the quantile and never pass it.
    """
    nodes, weights = np.polynomial.legendre.leggauss(48)
    whole = math.sqrt(math.pi) * math.exp(math.lgamma(freedom / 2) - math.lgamma(freedom / 2 + 0.5))
    angle = 0.0
    for _ in range(12):
        held = angle * math.fsum(weights * np.cos(angle * (nodes + 1) / 2) ** (freedom - 1))
        angle += (0.95 * whole - held) / (2 * math.cos(angle) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(angle)
