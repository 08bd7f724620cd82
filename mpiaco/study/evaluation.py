"""What an evaluation holds, and its JSON form."""

import itertools
import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.runs import Parameters
from mpiaco.stats.bootstrap import Spread, bootstrap_probabilities, summarise
from mpiaco.stats.counting import (
    Estimate,
    Posterior,
    at_least_once,
    count_hits,
    counted,
    posterior,
    runs_for_confidence,
)
from mpiaco.stats.fitting import CONSTANT, Fit, Fits, fit_families
from mpiaco.stats.hazard import best_estimate, from_hazards
from mpiaco.study.known import Known, Target
from mpiaco.study.sample import Sample
from mpiaco.study.verdict import Verdict, verdict_on

CONFIDENCE = 0.99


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
    sample: Sample = field(repr=False)
    target: float
    resampling: Resampling = field(repr=False)
    complete: bool = False
    """Whether the hazard knew every tour that meets the target."""

    @property
    def costs(self) -> Floats:
        """Of the runs that did not fail. The others count among `runs`, as misses."""
        return self.sample.finished

    @property
    def runs(self) -> int:
        return len(self.sample.costs)

    @property
    def best(self) -> float | None:
        return float(self.costs.min()) if len(self.costs) else None

    @property
    def mean(self) -> float | None:
        return self.sample.mean if len(self.costs) else None

    @cached_property
    def hits(self) -> int:
        return count_hits(self.costs, self.target)

    @property
    def counted(self) -> Estimate:
        return counted(self.hits, self.runs)

    @cached_property
    def hazard(self) -> Estimate | None:
        hazards = self.sample.hazards
        return None if hazards is None else from_hazards(hazards, self.complete)

    @cached_property
    def estimate(self) -> Estimate:
        """The hazard's estimate, or the count where there is none or it is sharper."""
        return best_estimate(self.hits, self.runs, self.sample.hazards, self.complete)[0]

    @property
    def posterior(self) -> Posterior:
        return posterior(self.hits, self.runs)

    @cached_property
    def fits(self) -> Fits:
        """The paper's extrapolation."""
        if not len(self.costs):
            return Fits((Fit(CONSTANT, {}, 0.0),), "every run failed, so no law can be fitted")
        return fit_families(self.costs, self.target)

    @cached_property
    def bootstrap(self) -> Bootstrap | None:
        """The bootstrap of the best fit, or None if no draws were asked for."""
        draws, k, seed = self.resampling
        if not draws or not len(self.costs):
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
            "failures": self.sample.failures,
            "evaluations": self.sample.evaluations,
            "best": self.best,
            "mean": self.mean,
            "counted": self.counted._asdict(),
            "posterior": self.posterior._asdict(),
            "hazard": self.hazard._asdict() if self.hazard else None,
            "unknown_hits": self.sample.unknown_hits if self.hazard else None,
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
    """It starts with "hazard" or "counted"."""
    hits: int
    runs: int
    fresh: bool
    """Whether these runs were made after the winner was chosen."""

    def within(self, k: int) -> Estimate:
        """The chance that at least one of k runs succeeds."""
        once = np.array([self.p, self.low, self.high])
        short_of_certain = np.maximum(once, np.nextafter(1, 0))
        return Estimate(*np.minimum(at_least_once(once, k), short_of_certain).tolist())


class Needed(NamedTuple):
    """What one success takes, with 99% confidence. None is out of reach, or unknown."""

    runs: int | None
    """At the estimate of p. `fewest` and `most` are at the ends of its interval."""
    fewest: int | None
    most: int | None
    evaluations: float | None
    seconds: float | None
    """Of one core."""


class Reached(NamedTuple):
    """How often the winner's runs reach a looser target."""

    gap: float
    """Its distance above the target, as a fraction."""
    target: float
    hits: int
    runs: int
    counted: Estimate

    def as_json(self) -> dict[str, Any]:
        return {**self._asdict(), "counted": self.counted._asdict()}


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
    known: Known | None = None
    """The tours that the hazard knew, if they were collected for this target."""
    study: Path | None = None

    @property
    def winning_tuple(self) -> TupleEvaluation:
        return next(row for row in self.tuples if row.index == self.winner)

    @property
    def judged(self) -> TupleEvaluation:
        """The runs that the headline rests on."""
        return self.confirmation or self.winning_tuple

    @property
    def needed(self) -> Needed:
        success, sample = self.success, self.judged.sample
        runs, fewest, most = (
            runs_for_confidence(p, CONFIDENCE) for p in (success.p, success.high, success.low)
        )
        totals = (
            runs * each if runs and each else None for each in (sample.evaluations, sample.seconds)
        )
        return Needed(runs, fewest, most, *totals)

    @property
    def reached(self) -> tuple[Reached, ...]:
        """At 0.5%, 1% and 2% above the target; then, if need be, the first wider gap with a hit."""
        judged, value = self.judged, self.target.value

        def at(gap: float) -> Reached:
            looser = value + gap * abs(value)
            hits = count_hits(judged.costs, looser)
            return Reached(gap, looser, hits, judged.runs, counted(hits, judged.runs))

        if value == 0 or not math.isfinite(2 * value):
            return ()
        near = tuple(map(at, (0.005, 0.01, 0.02)))
        wider = (each for each in map(at, (0.05, 0.1, 0.2, 0.5, 1.0)) if each.hits)
        return near if near[-1].hits else (*near, *itertools.islice(wider, 1))

    @property
    def verdict(self) -> Verdict:
        return verdict_on(self)

    def __repr__(self) -> str:
        headline, facts, contradiction, _ = self.verdict
        width = max(map(len, facts))
        lines = [headline, *(f"  {label:{width}}  {text}" for label, text in facts.items())]
        lines += [contradiction] if contradiction else []
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])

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
            "verdict": self.verdict.headline,
            "measured": self.verdict.measured,
            "contradiction": self.verdict.contradiction,
            "needed": {"confidence": CONFIDENCE, **self.needed._asdict()},
            "reached": [each.as_json() for each in self.reached],
            "known_tours": self.known.as_json() if self.known else None,
            "notes": list(self.notes),
            "stage": self.stage,
            "preset": self.preset,
            "bootstrap_draws": self.resampling.draws,
            "seed": self.resampling.seed,
            "confirmation": self.confirmation.as_json() if self.confirmation else None,
            "tuples": [row.as_json() for row in self.tuples],
        }
