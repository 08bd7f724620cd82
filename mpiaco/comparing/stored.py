"""Judge a comparison from its stored runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from mpiaco.colony.options import BUDGETS
from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.study.known import fixed_target
from mpiaco.study.stage import missing_runs
from mpiaco.study.store import Study

if TYPE_CHECKING:
    pass
from mpiaco.comparing.comparison import Comparison, Contest, Entry

STAGE = "compare"
_MOST_TIME_RATIO = 1.1


def stored_comparison(study: Study, search_seconds: float = 0.0) -> Comparison:
    """Judge a study's finished comparison. An unfinished one gets no verdict."""
    from mpiaco.stats.comparison import contrasts  # SciPy, on rank 0 alone

    if missing := missing_runs(study, STAGE):
        raise InputError(f"the comparison lacks {missing:,} runs: repeat compare to finish it")
    stage, runs = study.stages[STAGE], study.outcomes(STAGE).by_index()
    contests = [_contest(study, position, runs) for position in range(len(study.instances))]
    found = contrasts([[entry.costs for entry in contest.entries] for contest in contests])
    notes = list(_notes(contests, stage.settings))
    names = stage.settings["configurations"]
    return Comparison(study.path, names, contests, found, notes, search_seconds)


def _contest(study: Study, position: int, runs: dict[int, Outcomes]) -> Contest:
    from mpiaco.stats.counting import count_hits, counted
    from mpiaco.study.winner import choose_target

    stage, problems = study.stages[STAGE], study.instances
    indices = range(position, len(stage.tuples), len(problems))
    costs = [runs[index].cost for index in indices]
    fixed = fixed_target(stage.settings["target"], problems[position])
    target, source = (
        choose_target(fixed, costs) if fixed or np.isfinite(costs).any() else (None, None)
    )
    entries = []
    for name, index in zip(stage.settings["configurations"], indices, strict=True):
        own = runs[index]
        hits = 0 if target is None else count_hits(own.cost, target)
        work = float(own.seconds.mean()), float(own.evaluations.mean())
        success = counted(hits, len(own))
        entries.append(Entry(name, index, stage.tuples[index], own.cost, *work, hits, success))
    ours = {} if stage.settings["solver"] else stage.tuples[position]
    budget = {name: ours[name] for name in BUDGETS if name in ours}
    return Contest(stage.settings["instances"][position], budget, target, source, entries)


def _notes(contests: list[Contest], settings: dict[str, Any]) -> Iterator[str]:
    from mpiaco.stats.comparison import can_show_difference

    runs, names = settings["runs"], settings["configurations"]
    if not can_show_difference(runs, len(names), len(contests)):
        yield f"{runs} runs are too few to show a difference, however large. Give more --runs."
    if settings["solver"]:
        yield "An outside solver keeps its own budget: check in the seconds that it was equal."
    elif any("time" not in each.budget and _searches(each) > 1 for each in contests):
        yield (
            "The configurations differ in local search, which an evaluation does not count. "
            "Give --time to compare them on equal work."
        )
    timed = [each for each in contests if each.budget.keys() == {"time"}]
    if timed and (ratio := _time_ratio(worst := max(timed, key=_time_ratio))) > _MOST_TIME_RATIO:
        yield (
            f"The times were not equal: on {worst.instance}, one configuration ran {ratio:.2f} "
            "times as long as another. A run finishes its iteration, so give a longer --time."
        )
    if any(contest.target_source == "best found" for contest in contests):
        yield (
            "Where no optimum is known the target is the best cost of these runs, which flatters "
            "the success of the configuration that found it."
        )
    if failures := sum(entry.failures for contest in contests for entry in contest.entries):
        yield f"{failures:,} of the runs failed. They rank last, and leave no mean to compare."


def _time_ratio(contest: Contest) -> float:
    seconds = [max(entry.seconds, float(contest.budget["time"])) for entry in contest.entries]
    return max(seconds) / min(seconds)


def _searches(contest: Contest) -> int:
    return len({entry.parameters.get("local_search") for entry in contest.entries})
