"""What a tuning found, as figures and in words."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mpiaco.runs import Parameters
from mpiaco.tuning.clustering import MOST_CLUSTERS, Quality
from mpiaco.words import counted, number, spelled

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
