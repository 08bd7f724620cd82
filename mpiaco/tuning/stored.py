"""Compute a tuning's result from its study alone."""

import math
from typing import Any

import numpy as np

from mpiaco.arrays import Floats
from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Parameters
from mpiaco.stats.student import student_95
from mpiaco.study.store import Study
from mpiaco.tuning.binding import STAGES
from mpiaco.tuning.check import RUNS_AN_INSTANCE
from mpiaco.tuning.clustering import Quality, quality
from mpiaco.tuning.objective import MISS_PENALTY, Objective, Results, gaps
from mpiaco.tuning.result import Gain, Row, Tuning
from mpiaco.words import counted, first_few

_ENOUGH_INSTANCES = 5
"""With fewer, an interval speaks of just those instances, and not of others like them."""
_MUCH_SLOWER = 3


def is_tuning(study: Study) -> bool:
    return not study.stages.keys().isdisjoint(STAGES)


def is_finished(study: Study) -> bool:
    stages = {name: stage for name, stage in study.stages.items() if name in STAGES}
    return "check" in stages and all(
        len(study.outcomes(name)) >= stage.settings["planned"] for name, stage in stages.items()
    )


def finished_settings(study: Study) -> dict[str, Any]:
    if not is_finished(study):
        lack = "is unfinished: repeat its tune command" if is_tuning(study) else "holds no tuning"
        raise InputError(f"{study.path} {lack}")
    return study.stages["check"].settings


def stored_winners(study: Study, races: int) -> list[Parameters]:
    """Those of races that have ended, which another version might run otherwise. Or none."""
    tuples = study.stages["check"].tuples if "check" in study.stages else {}
    return [tuples[index] for index in range(1, races + 1)] if len(tuples) == races + 1 else []


def switches_of(settings: dict[str, Any]) -> dict[str, str] | None:
    if not settings["solver"]:
        return None
    return {each["name"]: each["switch"] for each in settings["space"] if "switch" in each}


def best_costs(study: Study) -> Floats:
    """Of each of the study's instances: the known optimum, or else the best that was found."""
    best, settings = np.full(len(study.instances), np.inf), study.stages["check"].settings
    for row in settings["instances"]:
        best[row["position"]] = np.inf if row["optimum"] is None else row["optimum"]
    for runs in (study.outcomes("probe"), study.outcomes("tune"), _check_runs(study)):
        np.minimum.at(best, runs.solver, runs.cost)
    return best


def stored_tuning(study: Study, search_seconds: float = 0.0) -> Tuning:
    settings, tuples = finished_settings(study), study.stages["check"].tuples
    aim, runs, best = Objective(**settings["objective"]), _check_runs(study), best_costs(study)
    results, each = Results.of(runs), settings["check_runs"]
    measures = {n: v.reshape(-1, each) for n, v in _measures(aim, results, best).items()}
    cells = zip(runs.index[::each].tolist(), runs.solver[::each].tolist(), strict=True)
    cell = {key: place for place, key in enumerate(cells)}
    stored, training = settings["instances"], settings["training"]

    def means(name: str, position: int) -> list[float | None]:
        places = (cell.get((index, position)) for index in range(len(tuples)))
        return [None if place is None else float(measures[name][place].mean()) for place in places]

    def gains(rows: list[dict[str, Any]]) -> dict[str, Gain]:
        rows = [row for row in rows if (0, row["position"]) in cell]
        tuned = [cell[row["cluster"] + 1, row["position"]] for row in rows]
        default = [cell[0, row["position"]] for row in rows]
        return {name: _gain(values[tuned], values[default]) for name, values in measures.items()}

    rows = [
        Row(
            row["name"],
            place >= training,
            *(row["cluster"], row["label"], row["unlike"], row["features"]),
            float(best[row["position"]]) if best[row["position"]] < math.inf else None,
            means("gap", row["position"]),
            means(aim.name, row["position"]),
        )
        for place, row in enumerate(stored)
    ]
    searched = sum(len(study.outcomes(name)) for name in ("probe", "tune"))
    searched -= int(np.count_nonzero(study.outcomes("probe").solver >= training))
    return Tuning(
        *(study.path, settings["mode"], aim.name, aim.unit(results, len(runs)), searched, each),
        tuples[0],
        [tuples[index] for index in range(1, len(tuples))],
        rows,
        gains(stored[:training]),
        gains(stored[training:] or stored),
        _quality(rows[:training], rows[training:]),
        _notes(study, runs, best),
        switches_of(settings),
        search_seconds,
    )


def _check_runs(study: Study) -> Outcomes:
    """Those that the last command asked for. An earlier one may have made others."""
    settings, runs = study.stages["check"].settings, study.outcomes("check")
    positions = [settings["instances"][each]["position"] for each in settings["checked"]]
    wanted = runs.run % RUNS_AN_INSTANCE < settings["check_runs"]
    return runs.select(wanted & np.isin(runs.solver, positions))


def _measures(aim: Objective, results: Results, best: Floats) -> dict[str, Floats]:
    """Of each run. A failure has the instance's worst gap, and at least 1."""
    found, worked = gaps(results.cost, best[results.instance]), np.isfinite(results.cost)
    times, lasted = aim.times(results, len(found), best)
    worst, longest = np.ones(len(best)), np.zeros(len(best))
    np.maximum.at(worst, results.instance[worked], found[worked])
    np.maximum.at(longest, results.instance, lasted)
    hit = np.isfinite(times)
    return {
        "gap": np.where(worked, found, worst[results.instance]),
        "success": hit * 1.0,
        "time": np.where(hit, times, MISS_PENALTY * longest[results.instance]),
    }


def _gain(tuned: Floats, default: Floats) -> Gain:
    """Student's interval. Both have a row for each instance, and a column for each seed."""
    differences = tuned - default
    instances, runs = differences.shape
    if instances >= _ENOUGH_INSTANCES:
        over, freedom = "instances", instances - 1
        variance = differences.mean(axis=1).var(ddof=1) / instances
    else:
        # Satterthwaite's degrees of freedom, since one instance may hold all the variance.
        parts = differences.var(axis=1, ddof=1) / (runs * instances**2)
        over, variance = "runs", parts.sum()
        freedom = (runs - 1) / ((parts / variance) ** 2).sum() if variance else 1
    mean, margin = differences.mean(), student_95(freedom) * math.sqrt(variance)
    low, high = float(mean - margin), float(mean + margin)
    return Gain(float(tuned.mean()), float(default.mean()), low, high, over)


def _quality(train: list[Row], test: list[Row]) -> Quality | None:
    if train[0].label is None:
        return None
    return quality(
        [row.cluster for row in train],
        [str(row.label) for row in train],
        [row.cluster for row in test],
        [str(row.label) for row in test],
    )


def _notes(study: Study, runs: Outcomes, best: Floats) -> list[str]:
    settings = study.stages["check"].settings
    rows, tests = settings["instances"], settings["instances"][settings["training"] :]
    notes = []
    if not tests:
        notes.append(
            "There are no test instances, so the check says nothing of other instances. "
            "Give --test or --hold-out."
        )
    if seen := [row["name"] for row in tests if row["seen"]]:
        notes.append(f"Not held out, being a training instance too: {first_few(seen)}.")
    if unlike := [row["name"] for row in tests if row["unlike"]]:
        notes.append(f"Unlike any training instance: {first_few(unlike)}.")
    if unknown := sum(row["optimum"] != best[row["position"]] for row in rows):
        notes.append(
            f"For {unknown:,} of the {counted(len(rows), 'instance')}, gaps are from the best cost "
            "that this study found, so they compare configurations and do not bound the optimum."
        )
    if settings["slower"] >= _MUCH_SLOWER:
        notes.append(
            f"At these equal evaluations, a tuned run takes roughly {settings['slower']:.0f} times "
            "as long as the default's. To compare at equal times, tune with --time."
        )
    if failed := int(np.isinf(runs.cost).sum()):
        notes.append(
            f"{counted(failed, 'run')} of the check failed. Each counts as a miss, with its "
            "instance's worst gap or 100% if that is more."
        )
    if settings["objective"]["name"] == "gap" and (runs.cost <= best[runs.solver]).mean() > 0.9:
        notes.append(
            "Nearly every run reaches the best cost, so gaps cannot tell configurations apart. "
            "Give runs a smaller budget, or use --objective time."
        )
    return notes
