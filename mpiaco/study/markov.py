"""Analyse the four-city trap: exactly, and by Monte Carlo across the ranks."""

import contextlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.parallel import collective
from mpiaco.study.checks import check_choice, check_counts, check_seed_and_target
from mpiaco.study.protocol import chosen_seed
from mpiaco.study.setup import given_options
from mpiaco.study.stage import Job, Plan, Progress, missing_runs, run_stage, run_unstored
from mpiaco.study.store import Study, claim_study
from mpiaco.trap.chain import Chain, Exact, check_horizon, solve_chain
from mpiaco.trap.model import Trap
from mpiaco.trap.options import FATES, SWEEPS
from mpiaco.trap.simulation import Error, Simulator, block_size, counts_of, errors, tally

STAGE = "markov"
TRIALS = 1_000_000
SWEEP_TRIALS = 100_000
MOST_BLOCKS = 1 << 20
MOST_VALUES = 1000


class MonteCarlo(NamedTuple):
    success: float
    stagnation: float
    undecided: float
    trials: int
    intervals: dict[str, tuple[float, float]]
    """Each fate's exact binomial 95% interval."""


@dataclass(frozen=True)
class Point:
    """The fates of one trap."""

    trap: Trap
    exact: Exact | None
    monte_carlo: MonteCarlo | None
    errors: list[Error]
    """Monte Carlo's error against its number of trials, if there are both."""

    def chain(self) -> Chain:
        """The sparse matrices Q and R, which give N and B."""
        return Chain.of(self.trap)

    def estimates(self) -> dict[str, Any]:
        both = {"exact": self.exact, "monte_carlo": self.monte_carlo}
        return {name: each and each._asdict() for name, each in both.items()}


class Sweep(NamedTuple):
    parameter: str
    points: list[Point]

    @property
    def values(self) -> list[float]:
        return [getattr(point.trap, self.parameter) for point in self.points]


@dataclass(frozen=True)
class TrapAnalysis(Point):
    sweep: Sweep | None
    search_seconds: float

    def as_json(self) -> dict[str, Any]:
        sweep = self.sweep and {
            "parameter": self.sweep.parameter,
            "points": [
                {"value": value, **point.estimates()}
                for value, point in zip(self.sweep.values, self.sweep.points, strict=True)
            ],
        }
        return {
            "parameters": self.trap.as_parameters(),
            **self.estimates(),
            "errors": [error._asdict() for error in self.errors],
            "sweep": sweep,
            "search_seconds": self.search_seconds,
        }


@collective
def markov(
    *,
    trials: int | None = None,
    exact: bool = True,
    first_crossing: bool = False,
    sweep: str | None = None,
    values: Iterable[float | str] | None = None,
    seed: int | None = None,
    study: str | Path | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
    **options: float | None,
) -> TrapAnalysis:
    """The chances that a colony on the trap succeeds, stagnates or stays undecided.

    Further keywords are the trap's options, such as `alpha` and `horizon`. `sweep` names one to
    take each of `values` as well. `trials=0` leaves out Monte Carlo, and `exact=False` the chain.
    Trials are stored only in a given `study`.
    """
    trap = Trap.of(first_crossing, **given_options(options))
    stages = {STAGE: [trap], **_swept(trap, sweep, values)}
    most = MOST_BLOCKS // sum(map(len, stages.values())) * block_size(trap)
    check_counts(0, most, trials=trials)
    check_seed_and_target(seed, None)
    trials = int((SWEEP_TRIALS if sweep else TRIALS) if trials is None else trials)
    if exact:
        check_horizon(trap)
    elif not trials:
        raise InputError("--no-exact and --trials 0 leave nothing to compute")

    points, seconds = [], 0.0
    with contextlib.nullcontext() if study is None else claim_study(study) as writer:
        for name, traps in stages.items():
            plan = Plan(
                name,
                [trap.instance()],
                [Simulator()],
                dict(enumerate(each.as_parameters() for each in traps)),
                -(-trials // block_size(trap)),
                chosen_seed(seed),
                notes={"trials": trials, "exact": bool(exact)},
            )
            job = Job(overwrite, 1, progress)
            blocks, spent = run_stage(writer, plan, job) if writer else run_unstored(plan, job)
            points += _points(traps, blocks, plan.notes, progress)
            seconds += spent
    swept = Sweep(sweep, points[1:]) if sweep else None
    return TrapAnalysis(**vars(points[0]), sweep=swept, search_seconds=seconds)


def stored_points(study: Study, sweep: str | None = None) -> list[Point]:
    """The trap that a study holds, or the points of one sweep. It is empty while trials lack."""
    name = f"{STAGE}_{sweep}" if sweep else STAGE
    if name not in study.stages or missing_runs(study, name):
        return []
    stage = study.stages[name]
    traps = [Trap.of(**parameters) for parameters in stage.tuples.values()]
    return _points(traps, study.outcomes(name), stage.settings, None)


def _swept(
    trap: Trap, sweep: str | None, values: Iterable[float | str] | None
) -> dict[str, list[Trap]]:
    check_choice("sweep", sweep, SWEEPS)
    if sweep is None:
        if values is not None:
            raise InputError("--values needs --sweep, to name their parameter")
        return {}
    chosen = list(SWEEPS[sweep] if values is None else values)
    if not 1 <= len(chosen) <= MOST_VALUES:
        raise InputError(f"--values takes 1 to {MOST_VALUES:,} numbers, not {len(chosen):,}")
    return {f"{STAGE}_{sweep}": [Trap.of(**{**vars(trap), sweep: value}) for value in chosen]}


def _points(
    traps: list[Trap], blocks: Outcomes, settings: Mapping[str, Any], progress: Progress | None
) -> list[Point]:
    report = progress or (lambda name, fraction: None)
    points, trials, blocks_of = [], settings["trials"], blocks.by_index()
    for index, trap in enumerate(traps):
        report("exact", index / len(traps))
        exact, estimate, curve = solve_chain(trap) if settings["exact"] else None, None, []
        if trials:
            counts = counts_of(blocks_of[index])
            estimate = _estimate(tally(counts, trials).tolist(), trials)
            curve = errors(counts, trials, exact[: len(FATES)]) if exact else []
        points.append(Point(trap, exact, estimate, curve))
    report("exact", 1.0)
    return points


def _estimate(met: list[int], trials: int) -> MonteCarlo:
    from mpiaco.stats.counting import counted  # SciPy, on rank 0 alone

    success, stagnation, undecided = estimates = [counted(count, trials) for count in met]
    intervals = {fate: (each.low, each.high) for fate, each in zip(FATES, estimates, strict=True)}
    return MonteCarlo(success.p, stagnation.p, undecided.p, trials, intervals)
