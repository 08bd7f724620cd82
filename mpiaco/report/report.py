"""The report of a stored study."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpiaco.errors import InputError
from mpiaco.report import kinds
from mpiaco.report.formats import FIGURE_FORMATS
from mpiaco.report.page import write_page
from mpiaco.report.stored import stored_study
from mpiaco.study.checks import check_choice, check_output
from mpiaco.study.location import Source


@dataclass(frozen=True)
class Report:
    page: Path
    folder: Path | None
    files: list[Path]
    """The figures and tables in the folder."""

    def as_json(self) -> dict[str, Any]:
        return {"report": str(self.page), "files": [str(file) for file in self.files]}


def report(
    instance: Source | None = None,
    *,
    study: str | Path | None = None,
    output: str | Path | None = None,
    figures: str = "png",
) -> Report:
    """Write a study as one HTML file, by default beside it and under its name."""
    check_choice("figures", figures, (*FIGURE_FORMATS, "none"))
    stored = stored_study(instance, study)
    page = stored.path.with_suffix(".html") if output is None else Path(output)
    check_output(page, instance, stored.path)
    sections = kinds.sections(stored)
    if not sections:
        raise InputError(f"{stored.path} holds nothing to report yet")
    folder = None if figures == "none" else page.with_name(f"{page.stem}-files")
    files = write_page(
        page, stored.path.stem, "", sections, folder, "png" if folder is None else figures
    )
    return Report(page, folder, files)
