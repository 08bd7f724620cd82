"""Choose the parameter tuples that a study tries."""

import itertools
import logging
import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.runs import Parameters
from mpiaco.study.dimensions import Choice
from mpiaco.study.space import Space
from mpiaco.study.tuples import MAX_TUPLES


def _saltelli(dimensions: int, samples: int, seed: int) -> NDArray[np.float64]:
    from SALib.sample import sobol

    names = [f"x{i}" for i in range(dimensions)]
    problem = {"num_vars": dimensions, "names": names, "bounds": [[0.0, 1.0]] * dimensions}
    return sobol.sample(problem, samples, calc_second_order=False, seed=seed)


def _sobol(dimensions: int, samples: int, seed: int) -> NDArray[np.float64]:
    from scipy.stats import qmc

    return qmc.Sobol(dimensions, rng=seed).random(samples)


def _lhs(dimensions: int, samples: int, seed: int) -> NDArray[np.float64]:
    from scipy.stats import qmc

    return qmc.LatinHypercube(dimensions, rng=seed).random(samples)


def _random(dimensions: int, samples: int, seed: int) -> NDArray[np.float64]:
    return np.random.default_rng(seed).random((samples, dimensions))


_UNIT_SAMPLERS = {"saltelli": _saltelli, "sobol": _sobol, "lhs": _lhs, "random": _random}

SAMPLERS = (*_UNIT_SAMPLERS, "grid")


def sample(space: Space, sampler: str, samples: int, seed: int) -> dict[int, Parameters]:
    """Tuples numbered from 0. `samples` is Saltelli's N, and otherwise the number of tuples."""
    count = tuple_count(space, sampler, samples)
    if sampler == "grid":
        shape = _grid_shape(space, samples)
        if count != samples:
            logging.getLogger("mpiaco").info(
                "A full grid within %d samples is %s: %d tuples.",
                *(samples, " x ".join(map(str, shape)), count),
            )
        levels = (each.levels(n) for each, n in zip(space.dimensions, shape, strict=True))
        rows = list(itertools.product(*levels))
    else:
        varied = [each for each in space.dimensions if each.count > 1]
        with warnings.catch_warnings():
            # Powers of two spread best, but any number of Sobol points is a valid design.
            warnings.filterwarnings("ignore", message="The balance properties")
            units: Any = _UNIT_SAMPLERS[sampler](len(varied), samples, seed).T if varied else []
        # The EEE paper's rule, which never draws the upper end. It would halve a range like 0..1.
        truncated = "ants" if sampler == "saltelli" else None
        axes = dict(zip(varied, units, strict=True))
        columns = (
            each.at(axes.get(each, np.zeros(count)), truncate=each.name == truncated)
            for each in space.dimensions
        )
        rows = list(zip(*columns, strict=True))
    names = space.names
    return {index: dict(zip(names, row, strict=True)) for index, row in enumerate(rows)}


def tuple_count(space: Space, sampler: str, samples: int) -> int:
    """How many tuples `sample` gives, without drawing them. Fixed parameters add none."""
    varied = sum(each.count > 1 for each in space.dimensions)
    count = samples * (varied + 2) if sampler == "saltelli" else samples
    if count > MAX_TUPLES:
        raise InputError(
            f"{samples} {sampler} samples make {count:,} tuples; the limit is {MAX_TUPLES:,}"
        )
    if sampler == "grid":
        return math.prod(_grid_shape(space, samples))
    return count if varied else 1


def _grid_shape(space: Space, samples: int) -> list[int]:
    """Every choice, then one more level at a time for the coarsest range that still fits."""
    shape = [len(each.choices) if isinstance(each, Choice) else 1 for each in space.dimensions]
    points = math.prod(shape)
    if points > samples:
        raise InputError(f"a grid over all the choices needs {points} samples, not {samples}")
    growing = list(range(len(shape)))
    while growing:
        for i in growing.copy():
            larger = points // shape[i] * (shape[i] + 1)
            if larger <= samples and shape[i] < space.dimensions[i].count:
                shape[i], points = shape[i] + 1, larger
            else:
                growing.remove(i)
    return shape
