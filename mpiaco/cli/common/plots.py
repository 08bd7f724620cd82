"""The --plot option. Rank 0 alone checks the file and draws."""

from pathlib import Path

from mpiaco.cli.common.options import Command, file
from mpiaco.parallel import collective
from mpiaco.report.formats import figure_format


def plot(help: str) -> Command:
    return file("--plot", f"{help} (png, pdf or svg).")


@collective
def check_plot(path: Path | None, *others: object) -> None:
    """Refuse before the work a file that could not be drawn after it."""
    from mpiaco.study.checks import check_output

    if path is not None:
        figure_format(path)
        check_output(path, *others)
