"""How far the analysis of an image, and of an exam, has come."""

from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from msvcl_app.reading.lesions import passes
from msvcl_core.exam.findings import Band, ExamResult, ImageResult, Status
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.scores import score_exam


class Outcome(StrEnum):
    NOT_RUN = "not run"
    RUNNING = "running"
    FINDINGS = "mass marked"
    NONE = "no mass marked"
    FAILED = "could not be analysed"
    PARTLY = "partly analysed"  # exams only


class Summary(NamedTuple):
    """An exam's result in brief. Only an exam that was analysed in full has a score to rank it by."""

    outcome: Outcome
    score: float | None = None
    band: Band | None = None
    dense: bool = False


def of_readable(exam: Exam, result: ExamResult) -> ExamResult:
    """Without the raw twins, which would make every such exam partly analysed."""
    by_path = {image.path: image for image in result.images}
    return replace(result, images=tuple(by_path[image.path] for image in exam.readable))


def image_outcome(image: ImageResult, threshold: float | None = None) -> Outcome:
    if image.status is not Status.ANALYSED:
        return Outcome.FAILED
    return Outcome.FINDINGS if any(passes(mass, threshold) for mass in image.masses) else Outcome.NONE


def summarise(result: ExamResult, threshold: float | None = None) -> Summary:
    outcomes = {image_outcome(image, threshold) for image in result.images}
    if outcomes <= {Outcome.FAILED}:
        return Summary(Outcome.FAILED)
    if Outcome.FAILED in outcomes:
        return Summary(Outcome.PARTLY)
    scored, dense = score_exam(result), bool(result.density and result.density.dense)
    outcome = Outcome.FINDINGS if Outcome.FINDINGS in outcomes else Outcome.NONE
    return Summary(outcome, scored.score, scored.band, dense)
