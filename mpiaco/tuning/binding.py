"""Tie a study to a tuning's settings and instances, or refuse one that was made otherwise."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from mpiaco.errors import InputError
from mpiaco.problems import Problem
from mpiaco.study.revision import changed, check_discarding
from mpiaco.study.store import Writer

STAGES = ("probe", "tune", "check")


def bind(
    study: Writer,
    settings: Mapping[str, Any],
    train: Sequence[Problem],
    test: Sequence[Problem],
    overwrite: bool,
) -> list[int]:
    """Refuse a study that was made otherwise, and give each test instance's position in it.

    Test instances have no part in the race, so they may change. Earlier ones keep their runs.
    """
    held, own = study.instances, [name for name in STAGES if name in study.stages]
    settings = json.loads(json.dumps(settings))
    changes, outdated = [], own
    stored = study.stages[own[0]].settings if own else {}
    before = held[: stored.get("training", len(held))]
    if held and [each.fingerprint for each in before] != [each.fingerprint for each in train]:
        changes, outdated = [_other_instances(before, train)], list(study.stages)
    elif test and set(study.stages) - set(own):
        raise InputError(f"{study.path} holds other work, on one instance: name another --study")
    elif own:
        changes = [_change(n, stored.get(n), v) for n, v in settings.items() if stored.get(n) != v]
    if changes:
        check_discarding(study, changes, outdated, overwrite)
        for name in outdated:
            study.drop_stage(name)
        held = []
    elif not own:
        held = []
    instances = [*train, *held[len(train) :]]
    free: dict[str, list[int]] = {}
    for position in range(len(train), len(instances)):
        free.setdefault(instances[position].fingerprint, []).append(position)
    positions = []
    for problem in test:
        if not free.get(problem.fingerprint):
            free[problem.fingerprint] = [len(instances)]
            instances.append(problem)
        positions.append(free[problem.fingerprint].pop(0))
        instances[positions[-1]] = problem
    if instances != study.instances:
        study.set_instances(instances)
    return positions


def _other_instances(before: Sequence[Problem], now: Sequence[Problem]) -> str:
    for old, new in zip(before, now, strict=False):
        if old.fingerprint != new.fingerprint:
            other = " with other data" * (old.name == new.name)
            return f"where the instance {old.name} was, there is now {new.name}{other}"
    return f"the number of instances was {len(before)}, now {len(now)}"


def _change(name: str, before: Any, now: Any) -> str:
    if isinstance(before, dict) and isinstance(now, dict):
        names = [each for each in {**before, **now} if before.get(each) != now.get(each)]
        return ", ".join(_change(each, before.get(each), now.get(each)) for each in names)
    if isinstance(now, list):
        return f"the {name} changed"
    return changed(name, before, now)
