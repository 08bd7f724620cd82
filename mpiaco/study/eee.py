"""A whole study: Explore, Exploit, Evaluate."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpiaco.parallel import collective
from mpiaco.runs import Value
from mpiaco.study.checks import check_counts
from mpiaco.study.exploit import exploit
from mpiaco.study.explore import Bounds, explore
from mpiaco.study.location import Source
from mpiaco.study.setup import Tuples
from mpiaco.study.stage import Progress

if TYPE_CHECKING:
    from mpiaco.study.evaluation import Evaluation


@collective
def eee(
    instance: Source | None = None,
    *,
    study: str | Path | None = None,
    preset: str | None = None,
    seed: int | None = None,
    target: float | None = None,
    sampler: str | None = None,
    samples: int | None = None,
    space: str | Path | Bounds | None = None,
    tuples: str | Path | Tuples | None = None,
    rank_by: str | None = None,
    explore_iterations: int | None = None,
    explore_runs: int | None = None,
    top: int | None = None,
    runs: int | None = None,
    confirm_runs: int | None = None,
    bootstrap: int = 10_000,
    overwrite: bool = False,
    ranks_per_colony: int | None = None,
    progress: Progress | None = None,
    **colony: Value | None,
) -> "Evaluation":
    """Call `explore`, `exploit` and `evaluate` in turn. `runs` is the exploitation's."""
    from mpiaco.study.evaluate import MOST_DRAWS, evaluate  # SciPy, on rank 0 alone

    check_counts(explore_runs=explore_runs, top=top, runs=runs, confirm_runs=confirm_runs)
    check_counts(0, MOST_DRAWS, bootstrap=bootstrap)
    job: dict[str, Any] = {
        "overwrite": overwrite,
        "ranks_per_colony": ranks_per_colony,
        "progress": progress,
    }
    path = explore(
        instance,
        study=study,
        preset=preset,
        seed=seed,
        target=target,
        sampler=sampler,
        samples=samples,
        space=space,
        tuples=tuples,
        rank_by=rank_by,
        explore_iterations=explore_iterations,
        runs=explore_runs,
        **{**job, **colony},
    ).study
    exploit(study=path, top=top, runs=runs, confirm_runs=confirm_runs, **job)
    return evaluate(study=path, bootstrap=bootstrap, seed=seed)
