"""The sections of a study made by explore, exploit or solve."""

import numpy as np

from mpiaco.report.blocks import Headline, Section
from mpiaco.report.stages.exploitation import estimators, exploitation
from mpiaco.report.stages.exploration import exploration
from mpiaco.report.stages.extrapolation import extrapolation
from mpiaco.report.stages.sensitivity import sensitivity
from mpiaco.report.stages.solution import solution
from mpiaco.report.stages.speed import speed
from mpiaco.report.stages.verdict import verdict
from mpiaco.report.stages.view import STAGES, View
from mpiaco.study.evaluation import Evaluation
from mpiaco.study.store import Study

_PARTS = (
    verdict,
    estimators,
    exploitation,
    exploration,
    sensitivity,
    speed,
    extrapolation,
    solution,
)


def can_be_evaluated(study: Study) -> bool:
    return any(np.isfinite(study.outcomes(name).cost).any() for name in STAGES)


def sections(study: Study, evaluation: Evaluation | None) -> list[Section]:
    """The verdict, then each section for which the study has the runs."""
    if evaluation is not None:
        view = View(study, evaluation)
        return [section for part in _PARTS if (section := part(view))]
    if study.stages.keys().isdisjoint(STAGES):
        return []
    ran = any(len(study.outcomes(name)) for name in STAGES)
    cause = "every run failed" if ran else "no run has finished yet"
    return [Section("Verdict", [Headline(f"There is no verdict: {cause}.")])]
