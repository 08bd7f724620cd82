"""The Evaluate stage: how often the winner reaches the target, from stored runs."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from mpiaco import words
from mpiaco.errors import InputError
from mpiaco.stats.counting import TAIL, Estimate, count_hits, counted_after_selection, meets
from mpiaco.stats.hazard import best_estimate
from mpiaco.study.checks import MOST_RUNS, check_choice, check_counts, check_seed_and_target
from mpiaco.study.evaluation import Evaluation, Resampling, Success, TupleEvaluation
from mpiaco.study.evidence import Evidence, from_study, from_table
from mpiaco.study.known import Target, fixed_target
from mpiaco.study.location import Source
from mpiaco.study.precision import error, runs_for_precision
from mpiaco.study.protocol import PRESETS, chosen_seed
from mpiaco.study.sample import Sample
from mpiaco.study.store import Study
from mpiaco.study.winner import choose_target, rank_tuples

MOST_DRAWS = 10_000_000
MOST_K = 10**15

_NEAR_MISS = 1e-6
"""A miss this small, relative to the target, suggests that someone rounded when writing it down."""


def evaluate(
    instance: Source | None = None,
    *,
    study: str | Path | Study | None = None,
    costs: str | Path | None = None,
    target: float | None = None,
    bootstrap: int = 10_000,
    k: int = 10,
    seed: int | None = None,
    preset: str | None = None,
) -> Evaluation:
    """Estimate the chance that one run, and one of `k` runs, of the winner reaches the target.

    The runs come from a study, or from `costs`, a CSV file with the columns index and cost. The
    target and the preset default to the study's. `bootstrap` is the number of draws (0 for none)
    and `seed` their seed. Nothing is run or written, and MPI is not started.
    """
    check_resampling(bootstrap, k)
    check_seed_and_target(seed, target)
    check_choice("preset", preset, PRESETS)
    if study is not None and costs is not None:
        raise InputError(f"give either --study {study} or --costs {costs}, not both")

    evidence = from_study(instance, study) if costs is None else from_table(instance, costs)
    resampling = Resampling(int(bootstrap), int(k), chosen_seed(seed))
    given = evidence.target if target is None else target
    return _judge(evidence, given, preset or evidence.preset, resampling)


def check_resampling(bootstrap: int, k: int) -> None:
    check_counts(0, MOST_DRAWS, bootstrap=bootstrap)
    check_counts(1, MOST_K, k=k)


def _judge(
    evidence: Evidence, given: float | None, preset: str | None, resampling: Resampling
) -> Evaluation:
    target = choose_target(
        fixed_target(given, evidence.problem), [evidence.all_costs], evidence.known
    )
    name = evidence.problem.name if evidence.problem else None
    best = evidence.all_costs.min()
    if target.source == "known optimum" and not meets(target.value, best):
        raise InputError(
            f"the cost {best:.15g} is below the optimum of {name}, "
            f"{target.value:.15g}: name the instance that was solved, or give --target"
        )

    known = evidence.known if evidence.known and evidence.known.is_for(target.value) else None

    def usable(sample: Sample) -> Sample:
        return sample if known else sample.without_hazards()

    def row(index: int, sample: Sample) -> TupleEvaluation:
        parameters, complete = evidence.parameters.get(index), bool(known and known.complete)
        return TupleEvaluation(
            index, parameters, usable(sample), target.value, resampling, complete
        )

    samples = {index: usable(sample) for index, sample in evidence.samples.items()}
    order = rank_tuples(samples, target.value, preset)
    tuples = tuple(row(index, samples[index]) for index in order)
    confirmation = row(*evidence.confirmation) if evidence.confirmation else None
    judged = confirmation or tuples[0]
    # A best-found target is a hit by construction for the run that found it.
    set_target = target.source == "best found" and judged.hits == count_hits(
        evidence.all_costs, target.value
    )
    rivals = () if confirmation else tuples[1:]
    success = _success(judged, rivals, set_target, fresh=confirmation is not None)

    notes = [*evidence.notes, *_target_notes(evidence, target)]
    if (
        evidence.known
        and not known
        and any(s.hazards is not None for s in evidence.samples.values())
    ):
        notes.append(
            f"The runs summed their hazard for the target {evidence.known.target.value:.15g}, so "
            f"here they are only counted. A study with --target {target.value:.15g} would have one."
        )
    if confirmation and evidence.precision:
        notes += _precision_notes(confirmation, success, evidence.precision)
    if confirmation and preset != "paper" and judged.index == order[0]:
        notes += _rival_notes(tuples[1:], success)
    if judged.index != order[0]:
        when = "for another target or preset"
        if target.source == "best found" and preset == evidence.preset:
            when = "before its fresh runs lowered the best cost found"
        notes.append(
            f"Tuple {order[0]} ranks first here, but tuple {judged.index} was chosen {when}. "
            "It stays the winner: only it has fresh runs."
        )
    return Evaluation(
        instance=name,
        target=target,
        winner=judged.index,
        success=success,
        tuples=tuples,
        confirmation=confirmation,
        stage=evidence.stage,
        preset=preset,
        resampling=resampling,
        notes=tuple(notes),
        known=known,
        study=evidence.study,
    )


def _success(
    judged: TupleEvaluation, rivals: tuple[TupleEvaluation, ...], set_target: bool, fresh: bool
) -> Success:
    """The winner's chance. `rivals` are the tuples that it beat on these very runs."""
    hits, runs = judged.hits - set_target, judged.runs - set_target
    hazard, estimator = best_estimate(
        hits, runs, judged.sample.hazards, judged.complete, TAIL / (len(rivals) + 1)
    )
    method = [estimator]
    if estimator == "hazard" and not judged.complete:
        method.append("with an upper end that allows for tours not known")
    if set_target:
        method.append("without the run that set the target")
    if rivals:
        method.append(
            f"on the runs that chose the winner among {len(rivals) + 1:,} tuples: "
            "p is optimistic, and the interval allows for the choice"
        )
    if estimator == "hazard":
        return Success(*hazard, ", ".join(method), hits, runs, fresh)
    rival_hits, rival_runs = [row.hits for row in rivals], [row.runs for row in rivals]
    p, low, _ = counted_after_selection([hits, *rival_hits], [runs, *rival_runs], 0)
    # The upper end keeps every hit: where costs often tie, it would be too low without that one.
    high = counted_after_selection([judged.hits, *rival_hits], [judged.runs, *rival_runs], 0).high
    return Success(p, low, high, ", ".join(method), hits, runs, fresh)


def _precision_notes(judged: TupleEvaluation, success: Success, precision: float) -> Iterator[str]:
    reached = error(Estimate(success.p, success.low, success.high))
    if not precision < reached < math.inf:
        return
    runs = runs_for_precision(judged.sample, judged.target, judged.complete, precision)
    if runs and runs <= MOST_RUNS:
        yield (
            f"The interval is not within {100 * precision:g}% of the estimate. For that, repeat "
            f"exploit with about --confirm-runs {runs}; the stored runs are kept."
        )


def _rival_notes(rivals: Sequence[TupleEvaluation], success: Success) -> Iterator[str]:
    """The winner is the surest tuple, and another may be better."""
    rival = max(rivals, key=lambda row: row.estimate.p, default=None)
    if rival and rival.estimate.p > success.high:
        yield (
            f"Tuple {rival.index} scored higher but less surely, {words.interval(rival.estimate)}. "
            "More --runs in exploit would show whether it is better."
        )


def _target_notes(evidence: Evidence, target: Target) -> Iterator[str]:
    if target.source == "best found":
        cause = "No optimum is known" if evidence.problem else "No instance was named"
        yield f"{cause}, so the target is the best cost found. The optimum may lie below it."
    if target.source == "best of a search":
        yield (
            "No optimum is known, so the target is the best cost of a search made beforehand. "
            "The optimum may lie below it."
        )
    best, known = evidence.all_costs.min(), evidence.known
    optimum = fixed_target(None, evidence.problem)
    if optimum and optimum.source == "known optimum" and not meets(optimum.value, target.value):
        yield f"The target is below the optimum, {optimum.value:.15g}, so no tour reaches it."
    elif known and known.is_for(target.value) and known.complete and not known.tours:
        yield "It is proven that no tour reaches the target."
    if target.source == "best known" and not meets(target.value, best):
        yield f"A run reached {best:.15g}, which is below the best known cost."
    misses = evidence.all_costs[~meets(evidence.all_costs, target.value)]
    near = misses[misses - target.value < min(_NEAR_MISS * abs(target.value), 0.5)]
    if len(near):
        yield (
            f"{len(near):,} of the runs miss the target by less than a millionth of it. If that is "
            f"rounding, give --target {float(near.max())!r}."
        )
