"""The report of a study that `markov` made."""

from functools import partial

from mpiaco.report.blocks import Block, Headline, Note, Plot, Section, Table
from mpiaco.report.formats import number
from mpiaco.study.markov import STAGE, Point, Sweep, stored_points
from mpiaco.study.store import Study
from mpiaco.trap.options import FATES, SWEEPS

_UNFINISHED = Note("Some trials have yet to be made. Repeat the command to finish them.")
_COLUMNS = [f"{method} {fate}" for method in ("exact", "Monte Carlo") for fate in FATES]


def sections(study: Study) -> list[Section]:
    found = []
    if STAGE in study.stages:
        points = stored_points(study)
        found.append(Section("The four-city trap", _fates(*points) if points else [_UNFINISHED]))
    for parameter in SWEEPS:
        if f"{STAGE}_{parameter}" in study.stages:
            points = stored_points(study, parameter)
            blocks = _sweep(Sweep(parameter, points)) if points else [_UNFINISHED]
            found.append(Section(f"The trap as {parameter} varies", blocks))
    return found


def _fates(point: Point) -> list[Block]:
    from mpiaco.report.trap import error_figure

    best, estimate = point.exact or point.monte_carlo, point.monte_carlo
    assert best
    ends = estimate.intervals if estimate else dict.fromkeys(FATES, (None, None))
    rows = [
        [fate, getattr(point.exact, fate, None), getattr(estimate, fate, None), *ends[fate]]
        for fate in FATES
    ]
    blocks: list[Block] = [
        Headline(
            f"The colony succeeds with probability {number(best.success)}, stagnates with "
            f"{number(best.stagnation)} and stays undecided with {number(best.undecided)}."
        ),
        Table(
            "trap-fates",
            "Each fate's probability"
            + (f", with the 95% interval of {estimate.trials:,} trials." if estimate else "."),
            ["fate", "exact", "Monte Carlo", "low", "high"],
            rows,
        ),
    ]
    if point.errors:
        caption = "How far Monte Carlo is from the exact chain, as its trials grow."
        blocks.append(Plot("trap-error", caption, partial(error_figure, point)))
    return blocks


def _sweep(sweep: Sweep) -> list[Block]:
    from mpiaco.report.trap import sweep_figure

    name, caption = f"trap-{sweep.parameter}", f"Each fate's probability against {sweep.parameter}."
    rows = [
        [value]
        + [getattr(each, fate, None) for each in (point.exact, point.monte_carlo) for fate in FATES]
        for value, point in zip(sweep.values, sweep.points, strict=True)
    ]
    return [
        Plot(name, caption, partial(sweep_figure, sweep)),
        Table(name, caption, [sweep.parameter, *_COLUMNS], rows),
    ]
