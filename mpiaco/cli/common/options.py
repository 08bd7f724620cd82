"""Options that several commands take.

They only convert text. The library checks values, so that Python callers get the same messages,
and it alone looks at files, which only rank 0 need be able to see.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Command = Callable[..., Any]

FILE = click.Path(path_type=Path, readable=False)

instance = click.argument("instance", required=False)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
study = click.option(
    "--study", type=FILE, metavar="FILE", help="The study file.  [default: results/INSTANCE.h5]"
)
seed = click.option("--seed", type=int, help="The seed of every random choice.  [default: 1]")
target = click.option(
    "--target", type=float, help="The cost that counts as a success.  [default: the optimum]"
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Discard stored runs that were made with other settings."
)
ranks_per_colony = click.option(
    "--ranks-per-colony", type=int, help="The ranks that share a run.  [default: to suit the work]"
)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Several options as one decorator, listed in the order given."""
    return lambda command: functools.reduce(lambda f, add: add(f), reversed(options), command)
