"""How suspicious each breast is, and the exam."""

from dataclasses import dataclass, replace

from msvcl_core.exam.findings import Band, ExamResult, Status, Unsearched
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import Side


@dataclass(frozen=True)
class ExamScore:
    """Scores run from 0 to 1 and rise with the suspicion of cancer. They rank, and are no probabilities."""

    score: float | None  # None if no image was scored
    band: Band | None  # None unless every image was analysed, by a model that has bands
    breasts: dict[Side, float]  # those with a scored image


def of_readable(exam: Exam, result: ExamResult) -> ExamResult:
    """Without the raw twins, which would make every such exam partly analysed."""
    by_id = {image.image_id: image for image in result.images}
    return replace(result, images=tuple(by_id[image.id] for image in exam.readable))


def score_exam(result: ExamResult) -> ExamScore:
    """A breast, and the exam, are as suspicious as their most suspicious image."""
    scored = [
        (image.side, image.suspicion)
        for image in result.images
        if image.status is Status.ANALYSED and image.suspicion is not None
    ]
    score, bands = max((value for _, value in scored), default=None), result.model.bands
    in_full = len(scored) == len(result.images) and all(
        image.unsearched is not Unsearched.NOT_YET for image in result.images
    )
    by_side = {side: [value for own, value in scored if own is side] for side in Side}
    return ExamScore(
        score=score,
        band=bands.of(score) if bands and in_full and score is not None else None,
        breasts={side: max(values) for side, values in by_side.items() if values},
    )
