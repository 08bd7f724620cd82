"""The report of a study that `tune` made."""

from functools import partial

from mpiaco.report.blocks import Block, Facts, Headline, Note, Plot, Section, Table
from mpiaco.study.store import Study
from mpiaco.tuning.recommend import arguments
from mpiaco.tuning.result import Tuning
from mpiaco.tuning.stored import best_costs, is_finished, is_tuning, stored_tuning

_TITLE = "The tuning"
_METHOD = (
    "The gap of a run is H = |best - cost| / best. Every figure here comes from runs on fresh "
    "seeds, which had no part in the choice, and on each instance all configurations had the same "
    "seeds. An interval over instances holds for others like them; one over runs, for these alone."
)


def sections(study: Study) -> list[Section]:
    if not is_tuning(study):
        return []
    if not is_finished(study):
        return [Section(_TITLE, [Note("It is unfinished, so has no verdict. Repeat tune.")])]
    from mpiaco.report.tuning import gaps_figure, race_figure

    tuning = stored_tuning(study)
    header, rows = tuning.table()
    blocks: list[Block] = [
        Headline(tuning.verdict),
        *map(Note, tuning.notes),
        _gains(tuning),
        _METHOD,
        Plot(
            "tuning-gaps",
            "Each instance's mean gap, tuned against default. Tuning helped below the line.",
            partial(gaps_figure, tuning),
        ),
        Table("tuning-instances", tuning.caption, header, rows, shown=40),
        _configurations(tuning),
        Facts(
            {
                title: arguments(each, tuning.switches)
                for title, each in [*zip(tuning.titles, tuning.configurations, strict=True)][:12]
            }
        ),
        Plot(
            "tuning-race",
            "The gaps of the race's runs, block by block: the median, and the middle half shaded.",
            partial(race_figure, tuning, study.outcomes("tune"), best_costs(study)),
        ),
    ]
    found = [Section(_TITLE, blocks)]
    if tuning.clustering:
        found.append(Section("The clusters", _clusters(tuning)))
    return found


def _gains(tuning: Tuning) -> Table:
    sets = {"training": tuning.train} | ({"test": tuning.test} if tuning.tests else {})
    measures = {"gap": ("gap, %", 100), "success": ("success, %", 100)}
    if tuning.objective == "time":
        measures["time"] = f"{tuning.unit} to the target", 1
    rows = []
    for name, gains in sets.items():
        for measure, (words, scale) in measures.items():
            tuned, default, low, high, over = gains[measure]
            difference = tuple(scale * each for each in (tuned - default, low, high))
            rows.append([name, words, scale * default, scale * tuned, difference, over])
    header = ["instances", "measure", "default", "tuned", "difference", "interval over"]
    caption = "The default and the tuned configurations, with 95% intervals."
    return Table("tuning-gains", caption, header, rows)


def _configurations(tuning: Tuning) -> Table:
    named = [("default", tuning.default), *zip(tuning.titles, tuning.configurations, strict=True)]
    options = list(dict.fromkeys(name for _, each in named for name in each))
    return Table(
        "tuning-configurations",
        "The configurations. An empty cell is inactive, or takes its default for the instance.",
        ["configuration", *options],
        [[title, *map(each.get, options)] for title, each in named],
        exact=options,
    )


def _clusters(tuning: Tuning) -> list[Block]:
    from mpiaco.report.tuning import clusters_figure

    blocks: list[Block] = [tuning.clustering]
    if names := list(tuning.instances[0].features):
        caption = "The instances along the two main directions of their features."
        rows = [
            [row.name, "test" if row.test else "train", row.cluster, *map(row.features.get, names)]
            for row in tuning.instances
        ]
        blocks += [
            Plot("tuning-clusters", caption, partial(clusters_figure, tuning)),
            Table(
                "tuning-features",
                "Each instance's features, most on a logarithmic scale.",
                ["instance", "set", "cluster", *names],
                rows,
            ),
        ]
    return blocks
