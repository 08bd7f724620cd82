"""Make this folder: `python results/berlin52/make.py`, on one rank or many.

The studies stay in results/berlin52-studies, so a second call makes only the runs that are missing.
"""

import itertools
import shutil
from pathlib import Path

from PIL import Image

import mpiaco
from mpiaco import words
from mpiaco.parallel import collective
from mpiaco.report.charts import intervals
from mpiaco.report.formats import roughly
from mpiaco.report.style import BLUE, GREY, ORANGE, new_figure, save_figure
from mpiaco.tables import write_table

HERE = Path(__file__).resolve().parent
STUDIES = HERE.with_name("berlin52-studies")
RUNS = 3000
WINNERS_RUNS = 20_000

# Published in "Exploration-Exploitation-Evaluation (EEE): A Framework for Metaheuristic Algorithms
# in Combinatorial Optimization": its Table 5, and tuple 11's ten lengths as read off its plots.
TABLE_5 = {
    11: {"alpha": 1.837, "beta": 3.141, "rho": 0.201, "ants": 155},
    17: {"alpha": 1.526, "beta": 4.193, "rho": 0.626, "ants": 247},
    31: {"alpha": 1.387, "beta": 3.376, "rho": 0.499, "ants": 185},
    35: {"alpha": 1.387, "beta": 3.589, "rho": 0.485, "ants": 148},
    43: {"alpha": 1.009, "beta": 4.984, "rho": 0.281, "ants": 244},
}
LENGTHS = (7547, 7662, 7677, 7679, 7768, 7774, 7774, 7806, 7878, 7901)
PUBLISHED = {
    "normal": (-60.389, 126.492, 0.022),
    "lognormal": (-60.409, 126.532, 0.021),
    "gamma": (-60.402, 126.518, 0.021),
    "weibull": (-60.407, 126.528, 0.054),
}
PUBLISHED_BOOTSTRAP = "0.0256 [0.0000, 0.0983]", "0.2024 [0.0002, 0.6445]"

RERUN = {
    "samplers.png": "1",
    "best-tour.png": "2",
    "exploit-boxes.png": "4",
    "qq.png": "5",
    "information-criteria.csv": "6, 12",
    "bootstrap.png": "7, 13",
    "bootstrap.csv": "7, 13",
    "design.png": "8",
    "design.csv": "8",
    "explore-boxes.png": "9",
    "explore-mean-and-median.csv": "10",
    "qq-others.png": "11",
    "exploit-ranking.csv": "Table 5",
}


def odds(p, low=None, high=None):
    ends = f" [{roughly(1 / high)} to {roughly(1 / low)}]" if low else ""
    return f"1 in {roughly(1 / p)}{ends}"


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def shrink(source, destination):
    Image.open(source).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE).save(destination)


def verdict(evaluation):
    """Without the line on 99% confidence, whose time depends on the machine."""
    said = evaluation.verdict
    lines = [f"- {label}: {text}" for label, text in said.facts.items() if label != "For 99%"]
    return "\n\n".join(filter(None, [said.headline, "\n".join(lines), said.contradiction]))


def published(scratch):
    write_table(scratch / "lengths.csv", ["index", "cost"], ([11, each] for each in LENGTHS))
    row = mpiaco.evaluate("berlin52", costs=scratch / "lengths.csv").winning_tuple
    rows = [
        [
            fit.family,
            f"{fit.log_likelihood:.3f} ({PUBLISHED[fit.family][0]})",
            f"{fit.aicc:.3f} ({PUBLISHED[fit.family][1]})",
            f"{fit.p:.3f} ({PUBLISHED[fit.family][2]})",
        ]
        for fit in row.fits.ranked
    ]
    text = f"""## The paper's own runs

From the ten lengths of its tuple 11, with the published figure in brackets:

{markdown(["Law", "Log-likelihood", "AICc", "P(X ≤ 7542)"], rows)}

The bootstrap gives {words.interval(row.bootstrap.one)} for one run, and \
{words.interval(row.bootstrap.ten)} for ten.
The paper has {PUBLISHED_BOOTSTRAP[0]} and {PUBLISHED_BOOTSTRAP[1]}."""
    return row.bootstrap.one.mean, text


def rerun(scratch):
    evaluation = mpiaco.eee(study=scratch / "rerun.h5", preset="paper", confirm_runs=RUNS)
    folder, kept = scratch / "rerun-files", HERE / "rerun"
    kept.mkdir(exist_ok=True)
    for name in RERUN:
        (shrink if name.endswith(".png") else shutil.copyfile)(folder / name, kept / name)
    links = itertools.groupby(RERUN, RERUN.get)
    rows = [[figure, ", ".join(f"[{n}](rerun/{n})" for n in names)] for figure, names in links]
    return f"""## A rerun of its protocol

`mpiaco eee --preset paper --confirm-runs {RUNS}`. The paper's sample was unseeded, so these 48
tuples are not its own.

{verdict(evaluation)}

{markdown(["The paper's figure", "From the rerun"], rows)}"""


def winner(scratch):
    """Tuple 11's hazard has a long tail, so it needs many more runs than the other four."""
    study, own = scratch / "winner.h5", {11: TABLE_5[11]}
    mpiaco.exploit(study=study, tuples=own, runs=1, confirm_runs=WINNERS_RUNS, trails="directed")
    return mpiaco.evaluate(study=study).success


def truth(scratch):
    found = {}
    for trails in "directed", "symmetric":
        study = scratch / f"{trails}.h5"
        mpiaco.exploit(study=study, tuples=TABLE_5, runs=RUNS, confirm_runs=1, trails=trails)
        found |= {(trails, row.index): row for row in mpiaco.evaluate(study=study).tuples}
    found = dict(sorted(found.items()))
    header = ["trails", "tuple", "runs", "mean", "hits", "hazard", "low", "high", "fitted"]
    write_table(
        HERE / "truth.csv",
        header,
        ([*key, r.runs, r.mean, r.hits, *r.hazard, r.fits.best.p] for key, r in found.items()),
    )

    def drawing():
        figure, axes = new_figure(height=3.8)
        series = {
            "hazard": (BLUE, [row.hazard for row in found.values()]),
            "counted": (GREY, [row.counted for row in found.values()]),
            "the paper's extrapolation": (ORANGE, [row.bootstrap.one for row in found.values()]),
        }
        intervals(axes, [f"{index}, {trails}" for trails, index in found], series)
        axes.set_xlabel("success in one run")
        figure.legend(loc="outside upper center", ncols=3)
        return figure

    save_figure(drawing, scratch / "truth.png")
    shrink(scratch / "truth.png", HERE / "truth.png")
    rows = [
        [*key, f"{row.mean:.1f}", row.hits, words.interval(row.hazard), f"{row.fits.best.p:.3g}"]
        for key, row in found.items()
    ]
    text = f"""## The measured truth

The five tuples of the paper's Table 5, with {RUNS:,} runs of 30 iterations each.
The paper's code lays trails in one direction only; the usual Ant System lays them in both.

{markdown(["Trails", "Tuple", "Mean", "Hits", "Hazard p [95%]", "Fitted p"], rows)}

![The three estimators for each tuple](truth.png)"""
    return found, text


@collective
def make():
    claimed, own_runs = published(STUDIES)
    found, measured = truth(STUDIES)
    protocol, default = rerun(STUDIES), mpiaco.eee(study=STUDIES / "default.h5")
    shrink(STUDIES / "default-files/design.png", HERE / "default-design.png")
    true = winner(STUDIES)
    best_p, best = max((found["symmetric", index].hazard, index) for index in TABLE_5)
    text = f"""# berlin52: how often does the Ant System find the optimum?

The EEE paper says that one run of its winner, tuple 11, finds it with a chance of 1 in 40.

| | One run succeeds, with a 95% interval |
|---|---|
| Tuple 11, by the paper's method on the paper's runs | {odds(claimed)} |
| Tuple 11, in {true.runs:,} runs with the paper's directed trails | {odds(*true.within(1))} |
| Tuple {best}, the best of the paper's five with symmetric trails | {odds(*best_p)} |
| The winner of `mpiaco eee`, on fresh runs | {odds(*default.success.within(1))} |

`python results/berlin52/make.py` writes this folder, this page included, in a few minutes of one
core. [The estimators](../../docs/statistics.md) and [the report](../../docs/report.md) have their
own pages.

{own_runs}

{measured}

{protocol}

## The default study

`mpiaco eee`.

{verdict(default)}

![Success over the parameter space](default-design.png)

Each dot is an explored tuple, coloured by its estimate from a few runs. The ringed ones were
exploited.
"""
    (HERE / "README.md").write_text(text, "utf-8")


if __name__ == "__main__":
    make()
