"""The options that `eee` shares with the stages."""

import click

from mpiaco.cli.common import options
from mpiaco.study.protocol import RANKINGS

optimal_tour = options.file(
    "--optimal-tour",
    "A tour that meets the target, for the hazard estimator.  [default: embedded, or sought]",
)

exploring = options.together(
    click.option(
        "--sampler",
        metavar="NAME",
        help="saltelli, sobol, lhs, random or grid.  [default: saltelli]",
    ),
    options.count("--samples", "Saltelli's N, and otherwise the number of tuples."),
    options.file("--space", "The ranges to sample.  [default: the paper's]"),
    options.tuples,
    click.option(
        "--rank-by",
        type=click.Choice(RANKINGS),
        help="What ranks the tuples.  [default: success where it can be estimated, else mean]",
    ),
    options.count("--explore-iterations", "A budget for the exploration alone."),
)

confirming = options.together(
    click.option(
        "--precision",
        type=float,
        help="Confirm the winner until p is known within this fraction.  [default: 0.2]",
    ),
    options.count("--max-confirm-runs", "The cap on those runs.  [default: to suit the instance]"),
    options.count("--confirm-runs", "Exactly this many fresh runs of the winner instead."),
)

summarising = options.together(
    click.option(
        "--bootstrap", default=10_000, show_default=True, help="Draws; 0 for no bootstrap."
    ),
    click.option(
        "-k", "--k", default=10, show_default=True, help="Also give the chance in K runs."
    ),
)
