"""Change what a stored stage asks for, without losing a run or keeping a stale answer.

A stage holds exactly the runs that were asked of it last, so whoever reads a study sees what one
unbroken command would have left. Runs that are no longer asked for go to the stage's spare, and
come back when they are. So do all the runs of a stage whose predecessor has changed. Rows are
copied before they are dropped, which makes a kill at any moment harmless.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mpiaco.errors import InputError
from mpiaco.outcomes import Outcomes
from mpiaco.problems import Opaque, Problem
from mpiaco.study.checks import MOST_RUNS
from mpiaco.study.store import Stage, Study, Writer

SPARE = "spare_"

_log = logging.getLogger("mpiaco")


def revise(
    study: Writer, stage: Stage, instances: Sequence[Problem], binding: list[str], overwrite: bool
) -> None:
    """Make `stage` the study's stage of that name, with every stored run that belongs in it.

    Stored runs contradict it if their instances, their tuples or any `binding` setting differ.
    """
    _clear_contradictions(study, stage, instances, binding, overwrite)
    name, spare = stage.name, SPARE + stage.name
    stored = study.stages.get(name)
    if stored is None or (stored.settings, stored.tuples) != (stage.settings, stage.tuples):
        for follower in reversed(_with_followers(study, name)[1:]):
            if follower in study.stages:
                _set_aside(study, follower)
                if name == "explore" and follower == "exploit":
                    _log.info("The exploration has changed, so exploit must run again.")
        if stored and not _wanted(study.outcomes(name), stage).all():
            _set_aside(study, name)
        study.put_stage(stage)
    if spare in study.stages:
        spares = study.outcomes(spare)
        wanted = _wanted(spares, stage)
        _add(study, name, spares.select(wanted))
        if wanted.all():
            study.drop_stage(spare)
        else:
            _log.info(f"{name}: keeping {(~wanted).sum():,} runs that this answer does not use.")


def instance_change(study: Study, instances: Sequence[Problem]) -> str | None:
    """Words for how the instances differ from the study's, if they do."""
    before, now = ([each.fingerprint for each in side] for side in (study.instances, instances))
    if not before or before == now:
        return None
    was, is_now = (isinstance(side[0], Opaque) for side in (study.instances, instances))
    if was != is_now:
        return f"it was made {'with' if was else 'without'} an outside --solver"
    old, new = (", ".join(each.name for each in side) for side in (study.instances, instances))
    return f"the instance was {old}, now {new}" + (" with other data or ends" if old == new else "")


def check_discarding(study: Study, changes: list[str], stages: list[str], overwrite: bool) -> None:
    """Refuse changes that would cost the runs of these stages, unless told to overwrite."""
    lost = dict.fromkeys(n.removeprefix(SPARE) for n in stages if len(study.outcomes(n)))
    if lost and not overwrite:
        raise InputError(
            f"{study.path} was made with other settings: {'; '.join(dict.fromkeys(changes))}. "
            f"Name another --study, or give --overwrite to discard its runs of {', '.join(lost)}"
        )


def changed(name: str, before: object, now: object) -> str:
    old, new = ("not set" if value is None else value for value in (before, now))
    return f"{name} was {old}, now {new}"


def _clear_contradictions(
    study: Writer, stage: Stage, instances: Sequence[Problem], binding: list[str], overwrite: bool
) -> None:
    if other_instances := instance_change(study, instances):
        changes, outdated = [other_instances], list(study.stages)
    else:
        own = _stored(study, [stage.name])
        changes = [text for name in own for text in _changes(study.stages[name], stage, binding)]
        outdated = _stored(study, _with_followers(study, stage.name)) if changes else []
    check_discarding(study, changes, outdated, overwrite)
    for name in reversed(outdated):
        study.drop_stage(name)
    if other_instances or not study.instances:
        study.set_instances(list(instances))


def _changes(stored: Stage, stage: Stage, binding: list[str]) -> Iterator[str]:
    yield from _differences(stored.settings, stage.settings, binding)
    for index in sorted(stage.tuples.keys() & stored.tuples.keys()):
        before, now = stored.tuples[index], stage.tuples[index]
        # An option that is newer than the study is no change, unless the user now sets it.
        names = list({**before, **stage.settings.get("colony", {})})
        names += [name for name in stage.settings.get("varied", []) if name not in names]
        if found := _differences(before, now, names):
            yield from _differences(stored.settings, stage.settings, ["sampler", "samples"])
            yield f"in tuple {index}, {', '.join(found)}"
            return


def _differences(before: Mapping[str, Any], now: Mapping[str, Any], names: list[str]) -> list[str]:
    pairs = ((name, before.get(name), now.get(name)) for name in names)
    return [changed(name, old, new) for name, old, new in pairs if old != new]


def _stored(study: Study, names: list[str]) -> list[str]:
    """Those of the stages, and of their spares, that the study holds."""
    return [each for name in names for each in (name, SPARE + name) if each in study.stages]


def _with_followers(study: Study, name: str) -> list[str]:
    """The stage, then all that depend on it, set aside or not."""
    direct = dict.fromkeys(
        stage.name.removeprefix(SPARE)
        for stage in study.stages.values()
        if stage.settings.get("follows") == name
    )
    return [name, *(later for each in direct for later in _with_followers(study, each))]


def _wanted(outcomes: Outcomes, stage: Stage) -> NDArray[np.bool_]:
    return np.isin(outcomes.index, list(stage.tuples)) & (outcomes.run < stage.settings["runs"])


def _set_aside(study: Writer, name: str) -> None:
    stage, spare = study.stages[name], SPARE + name
    earlier = study.stages[spare].tuples if spare in study.stages else {}
    study.put_stage(Stage(spare, stage.settings, {**earlier, **stage.tuples}))
    _add(study, spare, study.outcomes(name))
    study.drop_stage(name)


def _add(study: Writer, name: str, outcomes: Outcomes) -> None:
    """Record the rows that the stage lacks."""
    held = study.outcomes(name)
    indices = np.union1d(held.index, outcomes.index)
    offered, known = (
        np.searchsorted(indices, rows.index) * MOST_RUNS + rows.run for rows in (outcomes, held)
    )
    if (new := np.isin(offered, known, invert=True)).any():
        with study.recording(name) as receive:
            receive(outcomes.select(new))
