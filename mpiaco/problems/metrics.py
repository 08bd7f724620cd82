"""The distance formulas of TSPLIB (Reinelt, 1991), and two that are not rounded.

Each takes the coordinates of two cities, as scalars or as arrays that broadcast, and calls nothing
but NumPy ufuncs, so numba can compile it as it stands. Each uses only operations that IEEE 754
defines exactly, and so gives the same bits on every CPU.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

Real = Any
"""A float, or an array of them."""


def euclidean(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    dx, dy = x1 - x2, y1 - y2
    return np.sqrt(dx * dx + dy * dy)


def euc_2d(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    dx, dy = x1 - x2, y1 - y2
    return np.floor(np.sqrt(dx * dx + dy * dy) + 0.5)


def ceil_2d(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    dx, dy = x1 - x2, y1 - y2
    return np.ceil(np.sqrt(dx * dx + dy * dy))


def att(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    dx, dy = x1 - x2, y1 - y2
    return np.ceil(np.sqrt((dx * dx + dy * dy) / 10.0))


def man_2d(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    return np.floor(np.abs(x1 - x2) + np.abs(y1 - y2) + 0.5)


def max_2d(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    return np.floor(np.maximum(np.abs(x1 - x2), np.abs(y1 - y2)) + 0.5)


def euc_3d(x1: Real, y1: Real, z1: Real, x2: Real, y2: Real, z2: Real) -> Real:
    dx, dy, dz = x1 - x2, y1 - y2, z1 - z2
    return np.floor(np.sqrt(dx * dx + dy * dy + dz * dz) + 0.5)


def man_3d(x1: Real, y1: Real, z1: Real, x2: Real, y2: Real, z2: Real) -> Real:
    return np.floor(np.abs(x1 - x2) + np.abs(y1 - y2) + np.abs(z1 - z2) + 0.5)


def max_3d(x1: Real, y1: Real, z1: Real, x2: Real, y2: Real, z2: Real) -> Real:
    flat = np.maximum(np.abs(x1 - x2), np.abs(y1 - y2))
    return np.floor(np.maximum(flat, np.abs(z1 - z2)) + 0.5)


def _xray(x_speed: float, y_speed: float, z_speed: float) -> Callable[..., Real]:
    """The time of a diffractometer's slowest motor. The first one can turn either way round."""

    def xray(x1: Real, y1: Real, z1: Real, x2: Real, y2: Real, z2: Real) -> Real:
        turn = np.minimum(np.abs(x1 - x2), np.abs(np.abs(x1 - x2) - 360.0))
        others = np.maximum(np.abs(y1 - y2) / y_speed, np.abs(z1 - z2) / z_speed)
        return np.floor(100.0 * np.maximum(turn / x_speed, others) + 0.5)

    return xray


def geo_degrees(coordinate: Real) -> Real:
    """Decimal degrees from TSPLIB's DDD.MM."""
    degrees = np.trunc(coordinate)
    return degrees + 5.0 * (coordinate - degrees) / 3.0


def geo(x1: Real, y1: Real, x2: Real, y2: Real) -> Real:
    """Kilometres on TSPLIB's globe, from latitude and longitude in DDD.MM.

    The last bit of a library's cos and acos varies with the CPU, so these are Taylor series.
    """

    def sine_and_cosine(coordinate: Real) -> tuple[Real, Real]:
        degrees = np.trunc(coordinate)
        angle = 3.141592 * (degrees + 5.0 * (coordinate - degrees) / 3.0) / 180.0
        angle = np.fmod(angle, 2.0 * np.pi)
        half = 0.5 * angle - np.pi * np.rint(angle / (2.0 * np.pi))
        square = half * half
        sine = cosine = 1.0 + 0.0 * half
        for k in range(22, 0, -2):
            sine = 1.0 - sine * square * (1.0 / (k * (k + 1)))
            cosine = 1.0 - cosine * square * (1.0 / (k * (k - 1)))
        sine = sine * half
        return 2.0 * sine * cosine, cosine * cosine - sine * sine

    def on_sphere(latitude: Real, longitude: Real) -> tuple[Real, Real, Real]:
        height, radius = sine_and_cosine(latitude)
        sine, cosine = sine_and_cosine(longitude)
        return radius * cosine, radius * sine, height

    a1, b1, c1 = on_sphere(x1, y1)
    a2, b2, c2 = on_sphere(x2, y2)
    chord = np.sqrt(np.square(a1 - a2) + np.square(b1 - b2) + np.square(c1 - c2))
    antipodal_chord = np.sqrt(np.square(a1 + a2) + np.square(b1 + b2) + np.square(c1 + c2))
    # This is the tangent of a quarter of the arc. Two halvings make the series converge fast.
    tangent = chord / (2.0 + antipodal_chord)
    for _ in range(2):
        tangent = tangent / (1.0 + np.sqrt(1.0 + tangent * tangent))
    square = tangent * tangent
    series = square * (1.0 / 23.0)
    for k in range(21, 1, -2):
        series = square * (1.0 / k - series)
    return np.floor(6378.388 * 16.0 * tangent * (1.0 - series) + 1.0)


def great_circle(x1: Real, y1: Real, z1: Real, x2: Real, y2: Real, z2: Real) -> Real:
    """Kilometres over the Earth's mean sphere, between points from `on_unit_sphere`."""
    near = np.sqrt(np.square(x1 - x2) + np.square(y1 - y2) + np.square(z1 - z2))
    far = np.sqrt(np.square(x1 + x2) + np.square(y1 + y2) + np.square(z1 + z2))
    # The tangent of an eighth of the arc is below 0.42, where Euler's arctangent converges fast.
    tangent = near / (2.0 + far + np.sqrt(8.0 + 4.0 * far))
    secant_squared = 1.0 + tangent * tangent
    ratio = tangent * tangent / secant_squared
    series = 1.0 + ratio
    for k in range(34, 0, -2):
        series = 1.0 + series * ratio * (k / (k + 1.0))
    return 8.0 * 6371.0088 * series * tangent / secant_squared


def on_unit_sphere(latitude: Real, longitude: Real) -> Real:
    """Rows of x, y and z, from decimal degrees. A library's sine would vary with the CPU."""

    def sine(degrees: Real) -> Real:
        turns = np.rint(degrees / 180.0)
        angle = (degrees - 180.0 * turns) * (np.pi / 180.0)
        series = 1.0
        for k in range(22, 0, -2):
            series = 1.0 - series * angle * angle / (k * (k + 1))
        return np.where(turns % 2, -angle, angle) * series

    radius = sine(90.0 - np.abs(latitude))
    return np.column_stack(
        [radius * sine(90.0 - np.abs(longitude)), radius * sine(longitude), sine(latitude)]
    )


class Metric(NamedTuple):
    distance: Callable[..., Real]
    axes: int


EXPLICIT = "EXPLICIT"
UNROUNDED = ("EUCLIDEAN", "GREAT_CIRCLE")
METRICS = {
    "EUC_2D": Metric(euc_2d, 2),
    "CEIL_2D": Metric(ceil_2d, 2),
    "ATT": Metric(att, 2),
    "GEO": Metric(geo, 2),
    "MAN_2D": Metric(man_2d, 2),
    "MAX_2D": Metric(max_2d, 2),
    "EUC_3D": Metric(euc_3d, 3),
    "MAN_3D": Metric(man_3d, 3),
    "MAX_3D": Metric(max_3d, 3),
    "XRAY1": Metric(_xray(1.0, 1.0, 1.0), 3),
    "XRAY2": Metric(_xray(1.25, 1.5, 1.15), 3),
    "EUCLIDEAN": Metric(euclidean, 2),
    "GREAT_CIRCLE": Metric(great_circle, 3),
}
