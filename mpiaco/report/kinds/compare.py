"""The report of a comparison."""

from functools import partial

from mpiaco.comparing.comparison import Comparison
from mpiaco.comparing.stored import STAGE, stored_comparison
from mpiaco.report.blocks import Block, Headline, Note, Plot, Section, Table
from mpiaco.study.stage import missing_runs
from mpiaco.study.store import Study

_TITLE = "The comparison"
_METHOD = (
    "Every run has a seed of its own. Pairs are judged by the Mann-Whitney rank test, and over "
    "several instances by van Elteren's. With Holm's correction, the chance of any false claim on "
    "this page's comparison is held to 5%. “No difference shown” does not mean that there is "
    "none: the intervals say how large a difference these runs leave possible."
)


def sections(study: Study) -> list[Section]:
    if STAGE not in study.stages:
        return []
    if missing := missing_runs(study, STAGE):
        text = f"It lacks {missing:,} of its runs, so has no verdict. Repeat compare to finish it."
        return [Section(_TITLE, [Note(text)])]
    from mpiaco.report.comparison import MOST_PANELS, progress_figure, summary_figure

    comparison, outcomes = stored_comparison(study), study.outcomes(STAGE)
    which = f" on the first {MOST_PANELS} instances" * (len(comparison.contests) > MOST_PANELS)
    blocks: list[Block] = [
        Headline(comparison.verdict),
        *map(Note, comparison.notes),
        Plot(
            "compare-costs",
            f"The runs' costs{which}, and the differences between their means.",
            partial(summary_figure, comparison),
        ),
        _entries(comparison),
        _contrasts(comparison),
        _METHOD,
    ]
    if outcomes.evaluations.max() > 1:
        caption = f"The median best cost so far{which}, with the middle half of the runs shaded."
        drawing = partial(progress_figure, comparison, outcomes.by_index())
        blocks.append(Plot("compare-progress", caption, drawing))
    return [Section(_TITLE, [*blocks, _parameters(comparison)])]


def _entries(comparison: Comparison) -> Table:
    figures = ["mean", "sd", "median", "min"]
    return Table(
        "compare-configurations",
        "Each configuration's costs, its chance of reaching the target with a 95% interval, and "
        "the mean work of its runs.",
        [
            *("instance", "configuration", *figures, "target", "success", "low", "high"),
            *("evaluations", "seconds"),
        ],
        [
            [
                *(contest.instance, e.name, *e.summary().values(), contest.target, *e.success),
                *(e.evaluations, e.seconds),
            ]
            for contest in comparison.contests
            for e in contest.entries
        ],
        exact={"median", "min", "target"},
    )


def _contrasts(comparison: Comparison) -> Table:
    names = comparison.names
    return Table(
        "compare-contrasts",
        "The second's mean cost less the first's, and A, the chance that its run is the better. "
        "The intervals hold together at 95%.",
        [
            *("instance", "first", "second", "difference", "%", "% low", "% high"),
            *("A", "A low", "A high", "adjusted p", "better"),
        ],
        [
            [
                *(comparison.scope(each) or "all", names[each.first], names[each.second]),
                each.difference and each.difference.value,
                *([100 * end for end in each.relative] if each.relative else [None] * 3),
                *(*each.effect, each.p_adjusted, comparison.better(each)),
            ]
            for each in comparison.contrasts
        ],
        marked={row for row, each in enumerate(comparison.contrasts) if each.better is not None},
    )


def _parameters(comparison: Comparison) -> Table:
    rows = []
    for contest in comparison.contests:
        options = dict.fromkeys(name for entry in contest.entries for name in entry.parameters)
        rows += [
            [contest.instance, name, *(entry.parameters.get(name) for entry in contest.entries)]
            for name in options
        ]
    header = ["instance", "option", *comparison.names]
    return Table("compare-parameters", "The options of each configuration.", header, rows)
