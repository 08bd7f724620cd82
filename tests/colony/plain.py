"""The dense algorithms as the textbooks give them, and ways to hold the kernels against them."""

import itertools

import numpy as np
from scipy import special, stats

from mpiaco.colony.dense import DenseColony
from mpiaco.colony.goal import Goal
from mpiaco.colony.kernels.frozen import Frozen
from mpiaco.colony.kernels.iteration import WALK, advance
from mpiaco.colony.layout import Layout
from mpiaco.colony.settings import resolve
from mpiaco.problems import Instance
from mpiaco.team import Alone


def scattered(cities, symmetric=True):
    rng = np.random.default_rng(cities)
    if symmetric:
        return Instance.from_coordinates(rng.random((cities, 2)) * 100)
    return Instance.from_matrix(rng.uniform(5, 100, (cities, cities)) * (1 - np.eye(cities)))


class Plain:
    """A colony that builds nothing: it is told of tours, and keeps their trails as logarithms."""

    def __init__(self, instance, settings):
        self.settings, self.cities = settings, instance.size
        self.distance = distance = instance.distances()
        positive = distance[distance > 0]
        self.floor = positive.min() / 10 if len(positive) else 1.0
        self.log_distance = np.log(np.maximum(distance, self.floor))
        order = np.argsort(distance - np.eye(self.cities), kind="stable")
        self.rank = np.argsort(order)
        self.listed = self.rank <= (settings.candidates or self.cities)
        given = settings.tau0 if instance.trails is None else instance.trails + np.eye(self.cities)
        self.log_trail = np.log(np.broadcast_to(given, distance.shape))
        self.best, self.iteration = None, 0

    def length(self, tour):
        return self.distance[tour, np.roll(tour, -1)].sum()

    def log_weights(self, caste=0):
        alpha, beta = self.settings.powers[caste]
        return alpha * self.log_trail - beta * self.log_distance

    def law(self, here, is_open, log_weights):
        """For each ant, the chance of each next city."""
        logs = np.where(is_open, log_weights[here], -np.inf)
        tied = logs == logs.max(axis=1, keepdims=True)
        heaviest = np.where(tied, self.rank[here], self.cities).argmin(axis=1)
        outright = np.arange(self.cities) == heaviest[:, None]
        allowed = is_open & self.listed[here]
        allowed |= outright & ~allowed.any(axis=1, keepdims=True)
        logs = np.where(allowed, logs, -np.inf)
        greed = self.settings.q0 or 0
        chances = (1 - greed) * special.softmax(logs, axis=1)
        chances[np.arange(len(here)), logs.argmax(axis=1)] += greed
        return chances

    def steps(self, tours, caste=0):
        """For each step of some tours: the cities left and reached, and the law of the choice."""
        is_open, log_weights = np.ones(tours.shape, bool), self.log_weights(caste)
        for here, there in itertools.pairwise(tours.T):
            is_open[np.arange(len(tours)), here] = False
            yield here, there, self.law(here, is_open, log_weights)

    def chances(self, tours, caste=0):
        """The chance of each tour, given its first city."""
        ants = np.arange(len(tours))
        return np.prod([law[ants, there] for _, there, law in self.steps(tours, caste)], axis=0)

    def pull(self, here, there, rate, goal):
        """The update of ACS."""
        trail = (1 - rate) * np.exp(self.log_trail[here, there]) + rate * goal
        self.log_trail[here, there] = np.log(trail)
        if self.settings.trails == "symmetric":
            self.log_trail[there, here] = np.log(trail)

    def update(self, tours):
        """Evaporate and deposit, after an iteration that built these tours."""
        settings, tours = self.settings, sorted(tours, key=self.length)
        self.iteration += 1
        if self.best is None or self.length(tours[0]) < self.length(self.best):
            self.best = tours[0]
        best = max(self.length(self.best), self.floor)
        if settings.algorithm == "acs":
            return self.pull(self.best, np.roll(self.best, -1), settings.rho, settings.q / best)
        laid = np.zeros(self.distance.shape)
        for tour, times in self._depositors(tours):
            laid[tour, np.roll(tour, -1)] += times / max(self.length(tour), self.floor)
        if settings.trails == "symmetric":
            laid = laid + laid.T
        self.log_trail = self.log_trail + (np.log1p(-settings.rho) if settings.rho < 1 else -1e5)
        if settings.algorithm == "mmas":
            most = np.log(settings.q / (settings.rho * best))
            self.log_trail -= max(self.log_trail.max() - most, 0) * (self.iteration == 1)
        with np.errstate(divide="ignore"):
            self.log_trail = np.logaddexp(self.log_trail, np.log(laid) + np.log(settings.q))
        if settings.algorithm == "mmas":
            each = 0.05 ** (1 / self.cities)
            choices = (self.listed[0].sum()) // 2
            least = most + min(np.log((1 - each) / (each * choices)), 0)
            self.log_trail = np.clip(self.log_trail, least, most)

    def _depositors(self, tours):
        settings = self.settings
        if settings.algorithm == "mmas":
            return [(tours[0] if self.iteration % 25 else self.best, 1)]
        if settings.algorithm == "ras":
            return zip([self.best, *tours], range(settings.ranked, 0, -1), strict=False)
        return [*((tour, 1) for tour in tours), (self.best, settings.elitists or 0)]


def run_beside(instance, parameters, goal=None, before_update=None):
    """Run the real colony, and tell a plain one of its tours. Returns both, and the outcome."""
    settings = resolve(parameters, instance)
    layout = Layout.of(settings, instance.size, keep=settings.ants)
    colony, plain = (
        DenseColony(instance, settings, layout, goal or Goal()),
        Plain(instance, settings),
    )

    def observe(lengths):
        records = colony.state.records
        tours = records.elite_tour[records.elite_row[: len(lengths)]]
        if settings.algorithm == "acs":
            tours = walked(colony, len(lengths))
        assert (np.sort(tours) == np.arange(instance.size)).all()
        if before_update:
            before_update(plain, tours)
        plain.update(tours)

    return colony, plain, colony.run(1, Alone(), bool, observe)


def walked(colony, count):
    """The tours of the latest batch, in the order of the ants."""
    tours = colony.state.ants.tour.reshape(-1, colony.layout.batch)
    return tours[:-1, :count].T.astype(np.int16)


def more_tours(colony, count, caste=0):
    """Tours of further ants, on the trails that the colony's run has left."""
    state, words, tours = colony.state, Frozen(colony.state).words, []
    first = state.rules.first_caste * caste
    state.progress["evaluations"] = 0
    while count > 0:
        state.progress["iteration"] += 1
        tours.append(walked(colony, advance(words, WALK, first, state.rules.ants, 1) - first))
        count -= len(tours[-1])
    return np.concatenate(tours)


def all_tours(cities):
    """Every tour from city 0, in lexical order."""
    return np.array([(0, *rest) for rest in itertools.permutations(range(1, cities))], np.int16)


def frequency_p_value(tours, every, chances):
    """A chi-squared test of how often each tour came. The rare ones are pooled."""
    digits = len(every[0]) ** np.arange(len(every[0]))[::-1]
    seen = np.bincount(np.searchsorted(every @ digits, tours @ digits), minlength=len(every))
    assert not seen[chances == 0].any()
    order = np.argsort(chances)[np.count_nonzero(chances == 0) :]
    expected = chances[order] * len(tours)
    _, cell = np.unique(np.cumsum(expected) // 20, return_inverse=True)
    cell = np.maximum(cell, 1) - 1
    return stats.chisquare(np.bincount(cell, seen[order]), np.bincount(cell, expected)).pvalue


class Tally:
    """Choices seen against choices expected, by the kinds of city that the kernels tell apart."""

    def __init__(self, plain):
        city = np.arange(plain.cities)
        labels = (city % 8, city // 8 % 8, city // 64)
        self._kinds = np.hstack([np.eye(label.max() + 1)[label] for label in labels])
        self._nearness = plain.rank
        self.excess = self.variance = 0

    def add(self, here, there, law):
        ants = np.arange(len(here))
        assert (law[ants, there] > 0).all()
        nearness = self._nearness[here]
        kinds = [nearness <= most for most in (1, 7, 16)] + [law == law.max(axis=1)[:, None]]
        expected = np.column_stack([law @ self._kinds, *((law * kind).sum(1) for kind in kinds)])
        seen = np.column_stack([self._kinds[there], *(kind[ants, there] for kind in kinds)])
        self.excess += (seen - expected).sum(axis=0)
        self.variance += (expected * (1 - expected)).sum(axis=0)

    @property
    def worst(self):
        """The greatest excess, in standard deviations."""
        return np.max(np.abs(self.excess) / np.sqrt(self.variance + 1))
