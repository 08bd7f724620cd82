"""What an evaluation holds, and its JSON form."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from mpiaco.runs import Parameters
from mpiaco.stats.bootstrap import Spread, bootstrap_probabilities, summarise
from mpiaco.stats.counting import Estimate, Posterior, at_least_once, count_hits, counted, posterior
from mpiaco.stats.families import Floats
from mpiaco.stats.fitting import Fits, fit_families
from mpiaco.study.winner import Target


class Resampling(NamedTuple):
    draws: int
    k: int
    seed: int


class Bootstrap(NamedTuple):
    """The fitted chance of success in one run, in ten and in k, over the resamples."""

    one: Spread
    ten: Spread
    k: Spread


@dataclass(frozen=True, eq=False)
class TupleEvaluation:
    """One tuple's runs against the target, with no allowance for how either was chosen.

    Fits and bootstraps are made when first read, so ten rows of 2,000 cost ten bootstraps.
    """

    index: int
    parameters: Parameters | None
    costs: Floats = field(repr=False)
    target: float
    resampling: Resampling = field(repr=False)
    hazard: Estimate | None = None

    @property
    def runs(self) -> int:
        return len(self.costs)

    @property
    def best(self) -> float:
        return float(self.costs.min())

    @property
    def mean(self) -> float:
        return float(self.costs.mean())

    @cached_property
    def hits(self) -> int:
        return count_hits(self.costs, self.target)

    @property
    def counted(self) -> Estimate:
        return counted(self.hits, self.runs)

    @property
    def posterior(self) -> Posterior:
        return posterior(self.hits, self.runs)

    @cached_property
    def fits(self) -> Fits:
        """The paper's extrapolation."""
        return fit_families(self.costs, self.target)

    @cached_property
    def bootstrap(self) -> Bootstrap | None:
        """The bootstrap of the best fit, or None if no draws were asked for."""
        draws, k, seed = self.resampling
        if not draws:
            return None
        p = bootstrap_probabilities(self.costs, self.target, self.fits.best.family, draws, seed)
        spreads = {runs: summarise(p, runs) for runs in {1, 10, k}}
        return Bootstrap(spreads[1], spreads[10], spreads[k])

    def as_json(self) -> dict[str, Any]:
        best = self.fits.best
        one, ten, k = (s._asdict() for s in self.bootstrap) if self.bootstrap else (None,) * 3
        return {
            "index": self.index,
            "parameters": None if self.parameters is None else dict(self.parameters),
            "runs": self.runs,
            "hits": self.hits,
            "best": self.best,
            "mean": self.mean,
            "counted": self.counted._asdict(),
            "posterior": self.posterior._asdict(),
            "hazard": self.hazard._asdict() if self.hazard else None,
            "fitted": {
                "family": best.family,
                "p": best.p,
                "aicc": best.aicc,
                "bootstrap": one,
                "bootstrap_10": ten,
                "bootstrap_k": k,
                "families": [asdict(fit) for fit in self.fits.ranked],
                "note": self.fits.note,
            },
        }


@dataclass(frozen=True)
class Success:
    """The headline: the chance that one run of the winner reaches the target, and its evidence."""

    p: float
    low: float
    high: float
    method: str
    hits: int
    runs: int
    fresh: bool
    """Whether these runs were made after the winner was chosen."""

    def within(self, k: int) -> Estimate:
        """The chance that at least one of k runs succeeds."""
        return Estimate(*at_least_once([self.p, self.low, self.high], k).tolist())


@dataclass(frozen=True, eq=False)
class Evaluation:
    instance: str | None
    target: Target
    winner: int
    success: Success
    tuples: tuple[TupleEvaluation, ...]
    """In rank order. The confirmation's runs are not among theirs."""
    confirmation: TupleEvaluation | None
    """The winner's fresh runs, if it has any."""
    stage: str | None
    """The stage that `tuples` describes, or None for a table of costs."""
    preset: str | None
    resampling: Resampling
    notes: tuple[str, ...]
    """What a reader must know before quoting `success`."""

    @property
    def winning_tuple(self) -> TupleEvaluation:
        return next(row for row in self.tuples if row.index == self.winner)

    def as_json(self) -> dict[str, Any]:
        parameters = self.winning_tuple.parameters
        return {
            "instance": self.instance,
            "target": self.target.value,
            "target_source": self.target.source,
            "winner": self.winner,
            "parameters": None if parameters is None else dict(parameters),
            "success": asdict(self.success),
            "k": self.resampling.k,
            "success_k": self.success.within(self.resampling.k)._asdict(),
            "notes": list(self.notes),
            "stage": self.stage,
            "preset": self.preset,
            "bootstrap_draws": self.resampling.draws,
            "seed": self.resampling.seed,
            "confirmation": self.confirmation.as_json() if self.confirmation else None,
            "tuples": [row.as_json() for row in self.tuples],
        }
