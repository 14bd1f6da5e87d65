"""How far the analysis of an image, and of an exam, has come."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msvcl_app.reading.suggestions import passes
from msvcl_core.exam.findings import Band, ExamResult, FindingKind, ImageResult, Status, Unsearched
from msvcl_core.exam.image import ImageInfo
from msvcl_core.exam.scores import score_exam


class AnalysisState(Enum):
    NOT_RUN = auto()
    RUNNING = auto()
    MARKED = auto()
    UNMARKED = auto()
    FAILED = auto()
    PARTLY = auto()  # exams only


class Marked(NamedTuple):
    """What the model marked in an image or an exam. A linked pair counts once."""

    masses: int = 0
    groups: int = 0
    searched: bool = False  # for calcifications, in every image that was analysed


class Summary(NamedTuple):
    """An exam's result in brief. Only an exam that was analysed in full has a score to rank it by."""

    state: AnalysisState
    score: float | None = None
    band: Band | None = None
    dense: bool = False
    marked: Marked = Marked()


def is_lasting(result: ExamResult, images: Iterable[ImageInfo]) -> bool:
    """A failure that no header explains may pass: a disc was out, or memory was short."""
    explained = {image.id for image in images if image.refusal}
    return not is_early(result) and all(
        image.status is not Status.FAILED or image.image_id in explained for image in result.images
    )


def is_early(result: ExamResult | None) -> bool:
    """Whether it is the masses alone, sent ahead of the search. That is only for the screen."""
    return result is not None and any(image.unsearched is Unsearched.NOT_YET for image in result.images)


def marked_in(images: Sequence[ImageResult], threshold: float | None = None) -> Marked:
    lesions = {
        (each.kind, (place, each.box) if each.link is None else each.link)
        for place, image in enumerate(images)
        for each in image.proposals
        if passes(each, threshold)
    }
    kinds = Counter(kind for kind, _ in lesions)
    searched = all(image.calcifications is not None for image in images if image.status is Status.ANALYSED)
    return Marked(kinds[FindingKind.MASS], kinds[FindingKind.CALCIFICATIONS], searched)


def image_state(image: ImageResult, threshold: float | None = None) -> AnalysisState:
    if image.status is not Status.ANALYSED:
        return AnalysisState.FAILED
    marked = any(passes(proposal, threshold) for proposal in image.proposals)
    return AnalysisState.MARKED if marked else AnalysisState.UNMARKED


def summarise(result: ExamResult, threshold: float | None = None) -> Summary:
    states = {image_state(image, threshold) for image in result.images}
    if states <= {AnalysisState.FAILED}:
        return Summary(AnalysisState.FAILED)
    if AnalysisState.FAILED in states:
        return Summary(AnalysisState.PARTLY)
    scored, dense = score_exam(result), bool(result.density and result.density.dense)
    state = AnalysisState.MARKED if AnalysisState.MARKED in states else AnalysisState.UNMARKED
    return Summary(state, scored.score, scored.band, dense, marked_in(result.images, threshold))
