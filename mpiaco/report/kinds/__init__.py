"""The sections that a report has for each kind of study, beyond the three stages.

Every module here has `sections(study) -> list[Section]`, with its verdict first, and gives none for
a study that holds nothing of its kind. One file may hold several kinds.
"""

import importlib
import pkgutil

from mpiaco.report.blocks import Section
from mpiaco.study.store import Study


def sections(study: Study) -> list[Section]:
    """The sections of every kind in the study."""
    return [
        section
        for module in pkgutil.iter_modules(__path__)
        for section in importlib.import_module(f"{__name__}.{module.name}").sections(study)
    ]
