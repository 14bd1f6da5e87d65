"""How far the analysis of an image, and of an exam, has come."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from msvcl_app.reading.suggestions import passes
from msvcl_core.exam.findings import Band, ExamResult, ImageResult, Status
from msvcl_core.exam.image import ImageInfo
from msvcl_core.exam.scores import score_exam


class AnalysisState(Enum):
    NOT_RUN = auto()
    RUNNING = auto()
    MARKED = auto()
    UNMARKED = auto()
    FAILED = auto()
    PARTLY = auto()  # exams only


class Summary(NamedTuple):
    """An exam's result in brief. Only an exam that was analysed in full has a score to rank it by."""

    state: AnalysisState
    score: float | None = None
    band: Band | None = None
    dense: bool = False


def is_lasting(result: ExamResult, images: Iterable[ImageInfo]) -> bool:
    """A failure that no header explains may pass: a disc was out, or memory was short."""
    explained = {image.id for image in images if image.refusal}
    return all(image.status is not Status.FAILED or image.image_id in explained for image in result.images)


def image_state(image: ImageResult, threshold: float | None = None) -> AnalysisState:
    if image.status is not Status.ANALYSED:
        return AnalysisState.FAILED
    marked = any(passes(mass, threshold) for mass in image.masses)
    return AnalysisState.MARKED if marked else AnalysisState.UNMARKED


def summarise(result: ExamResult, threshold: float | None = None) -> Summary:
    states = {image_state(image, threshold) for image in result.images}
    if states <= {AnalysisState.FAILED}:
        return Summary(AnalysisState.FAILED)
    if AnalysisState.FAILED in states:
        return Summary(AnalysisState.PARTLY)
    scored, dense = score_exam(result), bool(result.density and result.density.dense)
    state = AnalysisState.MARKED if AnalysisState.MARKED in states else AnalysisState.UNMARKED
    return Summary(state, scored.score, scored.band, dense)
