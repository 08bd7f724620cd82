"""Random numbers that depend on (seed, iteration, ant) and never on the rank."""

import numpy as np

from mpiaco.jit import inline

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inline
def draw(key: np.uint64, counter: int) -> np.uint64:
    """The 64 bits at place `counter` of the SplitMix64 stream `key` (Steele et al., 2014)."""
    z = key + (np.uint64(counter) + np.uint64(1)) * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def ant_key(seed: np.uint64, iteration: int, ant: int) -> np.uint64:
    """The stream of one ant in one iteration."""
    return draw(draw(seed, iteration), ant)


@inline
def uniform(bits: np.uint64) -> float:
    """A number in [0, 1), from the top 53 bits."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@inline
def below(bits: np.uint64, bound: int) -> np.uint64:
    """An integer in [0, bound), for a bound under 2**24, from the top 40 bits."""
    return ((bits >> np.uint64(24)) * np.uint64(bound)) >> np.uint64(40)
