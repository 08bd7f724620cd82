"""log2 and exp2 on vectors of doubles, good to about 1e-12.

The C library's versions are scalar, and their last bit depends on the CPU.
"""

import math

import numpy as np

from mpiaco.colony.kernels.vector import Vector, lane, larger, smaller, splat, view
from mpiaco.jit import inline, routine

_ROUNDER = 1.5 * 2.0**52
"""Adding this rounds to an integer, and leaves that integer in the low bits."""
_ROUNDER_BITS = int(np.float64(_ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_ONE_BITS = 1023 << 52
_LOG = tuple(2 / math.log(2) / (2 * k + 1) for k in range(7))
_EXP = tuple(float(np.prod(np.full(k, math.log(2)))) / math.factorial(k) for k in range(10))


@inline
def log2(x: Vector) -> Vector:
    """For positive x: the exponent, plus the series of atanh on a mantissa around 1."""
    bits = view(x, np.uint64)
    biased = (bits + (_ONE_BITS - _ROOT_HALF_BITS)) >> 52
    mantissa = view(bits + _ONE_BITS - (biased << 52), np.float64)
    exponent = view(biased + _ROUNDER_BITS, np.float64) - (_ROUNDER + 1023)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    s2 = s * s
    s4 = s2 * s2
    low = (_LOG[0] + _LOG[1] * s2) + (_LOG[2] + _LOG[3] * s2) * s4
    high = (_LOG[4] + _LOG[5] * s2) + _LOG[6] * s4
    return exponent + s * (low + high * (s4 * s4))


@inline
def exp2_parts(x: Vector) -> tuple[Vector, Vector]:
    """2**x as a mantissa near 1 and an integer exponent, so that it cannot overflow."""
    x = smaller(larger(x, -(2.0**50)), 2.0**50)
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    f2 = f * f
    f4 = f2 * f2
    low = (_EXP[0] + _EXP[1] * f) + (_EXP[2] + _EXP[3] * f) * f2
    middle = (_EXP[4] + _EXP[5] * f) + (_EXP[6] + _EXP[7] * f) * f2
    high = _EXP[8] + _EXP[9] * f
    return low + (middle + high * f4) * f4, view(rounded, np.int64) - _ROUNDER_BITS


@inline
def exp2(x: Vector) -> Vector:
    """2**x, held within 2**-900 and 2**900."""
    mantissa, exponent = exp2_parts(smaller(larger(x, -900.0), 900.0))
    return view(view(mantissa, np.int64) + (exponent << 52), np.float64)


@routine
def scalar_log2(x: float) -> float:
    return lane(log2(splat(x)), 0)


@routine
def scalar_exp2(x: float) -> float:
    return lane(exp2(splat(x)), 0)
