"""Test the Double Ant Colony's claim on a280, and write the other files of this folder.

python results/a280/make.py

It takes some minutes of one core, runs under mpirun too, and resumes if it is stopped. The runs are
kept in results/a280-studies.
"""

from functools import partial
from pathlib import Path

import numpy as np

import mpiaco
from mpiaco.comparing.comparison import percent
from mpiaco.parallel import world
from mpiaco.report.comparison import summary_figure
from mpiaco.report.iterations import draw_iterations
from mpiaco.report.style import new_figure, save_figure

HERE = Path(__file__).parent
STUDIES = HERE.with_name("a280-studies")

FIXED = {"ants": 50, "iterations": 100, "q": 100, "tau0": 1}
RUNS, FINAL_RUNS = 100, 200
CLAIMED = {"single (1, 2)": 3215, "double": 2999}
UNTUNED = {
    "single (1, 2)": "as alpha=1 beta=2",
    "single (1, 5)": "as alpha=1 beta=5",
    "single (2, 5)": "as alpha=2 beta=5",
    "double": "double explorer_alpha=0.5 explorer_beta=5 forager_alpha=3 forager_beta=2",
}

KINDS = {"single": "as", "double": "double"}
TUNINGS, BUDGET = 3, 500
ALPHA, RHO, SHARE, MOST_BETAS = (0, 4), (0.05, 0.9), (0.1, 0.9), (10, 30)
TUNED = {"alpha", "beta", "rho", "share"}
FIVE_BEST_RANGE = 2800, 4600
"""The single colony's first tours are far longer."""

compare = partial(mpiaco.compare, "a280", **FIXED)


def space(algorithm, most_beta):
    powers = {"alpha": ALPHA, "beta": (1, most_beta)}
    if algorithm == "as":
        return powers | {"rho": RHO}
    castes = {f"{caste}_{n}": powers[n] for caste in ("explorer", "forager") for n in powers}
    return castes | {"rho": RHO, "explorer_share": SHARE}


def tuned(most_beta):
    """Tune each kind several times, and compare the winners on fresh seeds."""
    folder, rivals = STUDIES / f"beta-{most_beta}", {}
    for kind, algorithm in KINDS.items():
        search = {"space": space(algorithm, most_beta), "budget": BUDGET, "check_runs": 2}
        for seed in range(1, TUNINGS + 1):
            rivals[f"{kind} {seed}"] = study = folder / f"{algorithm}-{seed}.h5"
            mpiaco.tune("a280", algorithm=algorithm, study=study, seed=seed, **search, **FIXED)
    return compare(rivals, runs=RUNS, seed=2, study=folder / "tuned.h5")


def best_of_each(comparisons):
    """The runs that choose the best of a kind flatter it, so the two meet on further seeds."""
    found = [entry for comparison in comparisons for entry in entries(comparison)]
    rivals = {}
    for kind in KINDS:
        best = min((e for e in found if e.name.startswith(kind)), key=lambda e: e.costs.mean())
        rivals[kind] = {n: v for n, v in best.parameters.items() if n not in FIXED}
    return compare(rivals, runs=FINAL_RUNS, seed=3, study=STUDIES / "best.h5")


def entries(comparison):
    return comparison.contests[0].entries


def five_best_figure(runs):
    figure, panels = new_figure(1, 2, sharey=True)
    for axes, (name, lengths) in zip(panels, runs.items(), strict=True):
        draw_iterations(axes, lengths)
        axes.set(title=name, ylim=FIVE_BEST_RANGE)
        axes.legend(loc="upper right")
    return figure


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def settings(entry):
    chosen = {n: v for n, v in entry.parameters.items() if n.rpartition("_")[2] in TUNED}
    return ", ".join(f"{name} {value:.3g}" for name, value in sorted(chosen.items()))


def describe(comparison):
    """The verdict, the lengths, and each double colony against each single one."""
    names = comparison.names
    lengths = [
        [entry.name, *(f"{figure:.0f}" for figure in entry.summary().values()), settings(entry)]
        for entry in entries(comparison)
    ]
    contrasts = [
        [
            f"{names[each.second]} against {names[each.first]}",
            "{} [{}, {}]".format(*map(percent, each.relative)),
            f"{each.effect.p:.2f}",
            f"{each.p_adjusted:.2g}",
            comparison.better(each) or "no difference shown",
        ]
        for each in comparison.contrasts
        if names[each.first].startswith("single") and names[each.second].startswith("double")
    ]
    return [
        comparison.verdict,
        table(["Colony", "Mean", "sd", "Median", "Least", "Parameters"], lengths),
        table(["Pair", "Mean length", "Effect A", "Adjusted p", "Better"], contrasts),
    ]


def readme(untuned, tunings, final):
    costs = {entry.name: entry.costs for entry in entries(untuned)}
    reached = [
        f"{np.mean(costs[name] <= length):.0%} of the runs of {name} reach {length}"
        for name, length in CLAIMED.items()
    ]
    yield from [
        "# The Double Ant Colony on a280",
        "`python results/a280/make.py` writes this page and its figures.\n"
        "[docs/trap.md](../../docs/trap.md#the-claim-on-a280) says what they mean.",
        f"A run has {FIXED['ants']} ants and {FIXED['iterations']} iterations, with Q "
        f"{FIXED['q']}, tau0 {FIXED['tau0']}, all cities and no local search. The\noptimum is "
        "2579. Effect A is the chance that a run of the double colony beats one of the single\n"
        "colony. The intervals of one comparison hold together at 95%.",
        "## Untuned",
        f"Each has {RUNS} runs. The single colonies are named by (alpha, beta).",
        *describe(untuned),
        f"Of the article's two lengths, {' and '.join(reached)}.",
        "![The untuned colonies](untuned.png)",
        "The five best tours of each iteration, in one run of each:",
        "![The five best tours of each iteration](five-best.png)",
        "## Tuned on equal budgets",
        f"In each range of beta, `tune` searches each kind {TUNINGS} times, with {BUDGET} runs a "
        "search. The single colony\nand both castes have the same ranges: "
        f"alpha in {list(ALPHA)} and rho in {list(RHO)}. The share of\nexplorers is in "
        f"{list(SHARE)}. Each winner then has {RUNS} runs on fresh seeds.",
    ]
    for most_beta, comparison in tunings.items():
        yield from [f"### Beta from 1 to {most_beta}", *describe(comparison)]
    yield from [
        "### The best of each kind",
        f"The colony of least mean length above, of each kind, has {FINAL_RUNS} further runs.",
        *describe(final),
        "![The best tuned colonies](tuned.png)",
    ]


if __name__ == "__main__":
    untuned = compare(UNTUNED, runs=RUNS, rho=0.5, study=STUDIES / "untuned.h5")
    tunings = {most_beta: tuned(most_beta) for most_beta in MOST_BETAS}
    final = best_of_each(tunings.values())
    five_best = {
        entry.name: mpiaco.solve("a280", iteration_bests=5, **entry.parameters).iteration_bests
        for entry in entries(untuned)
        if entry.name in CLAIMED
    }
    if world().rank == 0:
        save_figure(partial(summary_figure, untuned), HERE / "untuned.png")
        save_figure(partial(summary_figure, final), HERE / "tuned.png")
        save_figure(partial(five_best_figure, five_best), HERE / "five-best.png")
        page = "\n\n".join(readme(untuned, tunings, final))
        (HERE / "README.md").write_text(f"{page}\n", encoding="utf-8")
