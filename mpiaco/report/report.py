"""The report of a stored study."""

import contextlib
import csv
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpiaco.errors import InputError
from mpiaco.report.formats import FIGURE_FORMATS
from mpiaco.study.checks import check_choice, check_output
from mpiaco.study.location import Source, reading
from mpiaco.study.store import Study
from mpiaco.tables import write_table

if TYPE_CHECKING:
    from mpiaco.study.evaluation import Evaluation

_CONTENTS = "contents.csv"


@dataclass(frozen=True)
class Report:
    page: Path
    folder: Path | None
    files: list[Path]
    """The figures and tables in the folder."""

    def describe(self) -> str:
        beside = f", and its figures and tables in {self.folder}" if self.files else ""
        return f"The report is in {self.page}{beside}."

    def as_json(self) -> dict[str, Any]:
        return {"report": str(self.page), "files": [str(file) for file in self.files]}


def write_report(
    instance: Source | None = None,
    *,
    study: str | Path | None = None,
    output: str | Path | None = None,
    figures: str = "png",
    target: float | None = None,
    bootstrap: int = 10_000,
    k: int = 10,
) -> Report:
    """Write a study as one HTML file, by default beside it and under its name.

    Its tables, and its figures in the format `figures`, go to the folder `<name>-files` beside it;
    with "none" there is no folder. The last three arguments are those of `evaluate`.
    """
    from mpiaco.report.stages import can_be_evaluated
    from mpiaco.study.evaluate import evaluate

    check_destination(output, figures, instance, study)
    stored, evaluation = reading(instance, study), None
    if can_be_evaluated(stored):
        evaluation = evaluate(study=stored, target=target, bootstrap=bootstrap, k=k)
    return write_evaluated(stored, evaluation, output, figures)


def check_destination(output: str | Path | None, figures: str, *inputs: object) -> None:
    """Refuse a page that could not be written, or that would replace something else."""
    check_choice("figures", figures, (*FIGURE_FORMATS, "none"))
    if output is not None:
        page = _page(output)
        if page.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--output must be a folder or end in .html, not {output}")
        check_output(page, *inputs)
        if figures != "none":
            check_output(_folder(page) / _CONTENTS)


def write_evaluated(
    study: Study, evaluation: "Evaluation | None", output: str | Path | None, figures: str
) -> Report:
    from mpiaco.report import about, kinds, stages
    from mpiaco.report.page import write_page

    page = study.path.with_suffix(".html") if output is None else _page(output)
    check_destination(page, figures, study.path)
    found = [*stages.sections(study, evaluation), *kinds.sections(study), about.about(study)]
    heading = about.title(study), about.subtitle(study)
    if figures == "none":
        return Report(page, None, write_page(page, *heading, found))
    folder = _folder(page)
    files = write_page(page, *heading, found, folder, figures)
    _keep_only(folder, files)
    return Report(page, folder, files)


def _page(output: str | Path) -> Path:
    path = Path(output)
    return path / "report.html" if path.is_dir() or not path.suffix else path


def _folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def _keep_only(folder: Path, files: list[Path]) -> None:
    """Remove what an earlier report wrote here and this one did not, lest it pass as current."""
    contents, names = folder / _CONTENTS, [file.name for file in files]
    with contextlib.suppress(FileNotFoundError), contents.open(errors="replace") as earlier:
        stale = {row.get("file") for row in csv.DictReader(earlier)}.difference(names)
        for file in folder.iterdir():
            if file.name in stale:
                file.unlink()
    write_table(contents, ["file"], ([name] for name in names))
