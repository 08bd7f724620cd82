"""A whole study, with its report."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpiaco.parallel import collective
from mpiaco.report.report import check_destination, write_evaluated
from mpiaco.study import eee as stages
from mpiaco.study.location import Source
from mpiaco.study.store import read_study

if TYPE_CHECKING:
    from mpiaco.study.evaluation import Evaluation
    from mpiaco.study.forecast import Forecast


@collective
def eee(
    instance: Source | None = None,
    *,
    report: bool = True,
    output: str | Path | None = None,
    figures: str = "png",
    **options: Any,
) -> "Evaluation | Forecast":
    """Explore, exploit and evaluate, then write the report unless `report` is false.

    `output` and `figures` are those of `write_report`; the `options` are `mpiaco.study.eee.eee`'s.
    """
    from mpiaco.study.evaluation import Evaluation  # SciPy, on rank 0 alone

    check_destination(output, figures, instance, options.get("study"))
    result = stages.eee(instance, **options)
    if report and isinstance(result, Evaluation) and result.study:
        written = write_evaluated(read_study(result.study), result, output, figures)
        logging.getLogger("mpiaco").info(written.describe())
    return result
