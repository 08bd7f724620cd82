"""What a tuning found, computed from its study alone."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.runs import Parameters
from mpiaco.study.store import Study
from mpiaco.tuning.binding import STAGES
from mpiaco.tuning.check import RUNS_AN_INSTANCE
from mpiaco.tuning.clustering import MOST_CLUSTERS, Quality, quality
from mpiaco.tuning.cube import Floats
from mpiaco.tuning.objective import MISS_PENALTY, Objective, Results, gaps
from mpiaco.words import counted, first_few, number, spelled

_ENOUGH_INSTANCES = 5
"""With fewer, an interval speaks of just those instances, and not of others like them."""
_MUCH_SLOWER = 3
_MEASURES = {"gap": "mean gap", "success": "success rate", "time": "mean time to the target"}


class Row(NamedTuple):
    """One instance. Each list has the default's figure, then each cluster's winner's."""

    name: str
    test: bool
    cluster: int
    label: str | None
    unlike: bool
    features: dict[str, float]
    best: float | None
    gaps: list[float | None]
    """Mean H, or None where that configuration did not run."""
    scores: list[float | None]
    """The same, by the objective."""


class Gain(NamedTuple):
    """The tuned and the default configuration, and the first less the second."""

    tuned: float
    default: float
    low: float
    high: float
    """The 95% interval of the difference, from pairs of runs on a common seed."""
    over: str
    """"instances" if it holds for others like these, and "runs" if for these alone."""


@dataclass(frozen=True)
class Tuning:
    study: Path
    mode: str
    objective: str
    unit: str
    """Of a time to the target."""
    runs: int
    """Those of the search, which `budget` bounds."""
    check_runs: int
    default: Parameters
    configurations: list[Parameters]
    """One for each cluster, with the fixed options."""
    instances: list[Row]
    train: dict[str, Gain]
    test: dict[str, Gain]
    """By "gap", "success" and "time". With no test instances, they equal `train`."""
    quality: Quality | None
    notes: list[str]
    switches: dict[str, str] | None
    """What precedes each value on an outside solver's command line."""
    search_seconds: float = 0.0

    @property
    def clusters(self) -> list[list[str]]:
        names: list[list[str]] = [[] for _ in self.configurations]
        for row in self.instances:
            names[row.cluster] += [row.name] * (not row.test)
        return names

    @property
    def parameters(self) -> Parameters | None:
        """The winner, if there is just one."""
        return None if self.configurations[1:] else self.configurations[0]

    @property
    def tests(self) -> int:
        return sum(row.test for row in self.instances)

    @property
    def test_gap(self) -> float:
        return self.test["gap"].tuned

    @property
    def default_test_gap(self) -> float:
        return self.test["gap"].default

    @property
    def measure(self) -> str:
        return _MEASURES[self.objective]

    def figure(self, value: float) -> str:
        """A value of the objective, in words."""
        if self.objective == "time":
            return f"{number(value, 3)} {self.unit}"
        return f"{number(100 * value, 3)}%"

    @property
    def verdict(self) -> str:
        gain = self.test[self.objective]
        where = counted(self.tests, "test instance") if self.tests else "the training instances"
        start = f"On {where} and fresh seeds, the {self.measure} is {self.figure(gain.tuned)}"
        if all(each == self.default for each in self.configurations):
            return f"{start}. The race found nothing better than the default."
        lower, higher = gain.high < 0, gain.low > 0
        better, worse = (higher, lower) if self.objective == "success" else (lower, higher)
        finding = "better" if better else "worse" if worse else "not shown to differ"
        default, low, high = map(self.figure, (gain.default, gain.low, gain.high))
        return (
            f"{start}, against the default's {default}: {finding} "
            f"(95% interval of the difference: {low} to {high})."
        )

    @property
    def titles(self) -> list[str]:
        """Of the configurations."""
        if self.mode == "instance":
            return [f"for {names[0]}" for names in self.clusters]
        count = len(self.configurations)
        return [f"cluster {own}" for own in range(count)] if count > 1 else ["tuned"]

    @property
    def caption(self) -> str:
        unit = self.unit if self.objective == "time" else "%"
        return f"The {self.measure} in {unit}, from {self.check_runs} fresh runs on each instance."

    def table(self) -> tuple[list[str], list[list[str | float | None]]]:
        """Configurations against instances, the test instances first."""
        full = len(self.configurations) <= MOST_CLUSTERS
        several, labelled = self.parameters is None, self.quality is not None
        header = ["instance", "set", *["label"] * labelled, *["cluster"] * several, "default"]
        scale, rows = 1 if self.objective == "time" else 100, []
        for row in sorted(self.instances, key=lambda row: (not row.test, row.cluster)):
            scores = row.scores if full else [row.scores[0], row.scores[row.cluster + 1]]
            if scores[0] is not None:
                start = [row.name, "test" if row.test else "train", *[row.label] * labelled]
                figures = [None if score is None else scale * score for score in scores]
                rows.append([*start, *[row.cluster] * several, *figures])
        return [*header, *(self.titles if full else ["tuned"])], rows

    @property
    def clustering(self) -> str:
        """How the instances were grouped, and how well, in words."""
        words = []
        if self.mode == "cluster":
            sizes = ", ".join(str(len(names)) for names in self.clusters)
            found = counted(len(self.configurations), "cluster")
            words.append(f"The training instances form {found} ({sizes}).")
        if self.quality:
            names = ("Q_train", "Q_test", "Q_c", "adjusted Rand index")
            scores = zip(names, self.quality, strict=True)
            listed = ", ".join(f"{name} {q:.2f}" for name, q in scores if q is not None)
            words.append(f"Against the labels: {listed}.")
        return " ".join(words)

    def __repr__(self) -> str:
        winners = zip(self.titles, self.configurations, strict=True)
        lines = [f"{title}: {spelled(parameters)}" for title, parameters in winners]
        return "\n".join(filter(None, (*lines, self.clustering, *self.notes, self.verdict)))

    def as_json(self) -> dict[str, Any]:
        plain = ["mode", "objective", "unit", "runs", "check_runs", "parameters", "configurations"]
        plain += ["default", "clusters", "test_gap", "default_test_gap", "verdict", "notes"]
        return {
            "study": str(self.study),
            **{name: getattr(self, name) for name in (*plain, "search_seconds")},
            "train_gap": self.train["gap"].tuned,
            "default_train_gap": self.train["gap"].default,
            "train": {name: gain._asdict() for name, gain in self.train.items()},
            "test": {name: gain._asdict() for name, gain in self.test.items()},
            "quality": self.quality and self.quality._asdict(),
            "instances": [row._asdict() for row in self.instances],
        }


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
    from scipy.special import stdtrit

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
    mean, margin = differences.mean(), stdtrit(freedom, 0.975) * math.sqrt(variance)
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
