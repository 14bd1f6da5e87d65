"""Which labels a signed reading supports. In doubt an image is left unannotated, never called mass-free."""

from collections.abc import Iterator
from dataclasses import dataclass

from msvcl_app.reading.lesions import lesions_of
from msvcl_app.reading.values import Category, Lesion, LesionKind, Verdict
from msvcl_app.site.finished import Finished
from msvcl_app.site.outcomes import ExamOutcome, Proof
from msvcl_core.exam.findings import DensityCategory
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo

_NEVER_A_MASS = (LesionKind.CALCIFICATIONS, LesionKind.NODE)


@dataclass(frozen=True)
class MassLabel:
    box: Box
    lesion: int
    category: Category | None
    proof: Proof | None


@dataclass(frozen=True)
class Labelled:
    image: ImageInfo
    masses: tuple[MassLabel, ...] = ()
    annotated: bool = False
    density: DensityCategory | None = None
    reading: str = ""  # "aided" or "unaided"


def labels_of(finished: Finished, outcome: ExamOutcome) -> Iterator[Labelled]:
    signature, confirmed = finished.signature, finished.reading.confirmed
    in_doubt = _unreviewed_images(finished)
    unexplained = _assessment_is_unexplained(finished)
    for image in finished.exam.images:
        if image.refusal:
            continue
        breast = {
            one.uid for one in finished.exam.images if one.side is image.side or not (one.side and image.side)
        }
        here = [lesion for lesion in confirmed if any(mark.image in breast for mark in lesion.marks)]
        follow_up = outcome.breasts.get(image.side) if image.side else None
        # After a biopsy was advised, a clear follow-up can also mean that a cancer was removed.
        watched = signature.conclusion.assessment in (Category.C2, Category.C3)
        cleared = follow_up if watched and follow_up is Proof.BENIGN else None
        masses = tuple(
            MassLabel(mark.box, lesion.number, lesion.category, outcome.of(lesion) or cleared)
            for lesion in here
            if lesion.kind is LesionKind.MASS and (mark := lesion.mark_in(image.uid))
        )
        missed_cancer = follow_up is Proof.MALIGNANT and Proof.MALIGNANT not in map(outcome.of, here)
        annotated = (
            image.uid in finished.reading.seen
            and not (image.uid in in_doubt or unexplained or missed_cancer)
            and not any(_may_hide_a_mass(lesion, image) for lesion in here)
        )
        reading = "aided" if signature.marks_seen else "unaided"
        yield Labelled(image, masses, annotated, signature.conclusion.density, reading)


def unreviewed(finished: Finished) -> list[Lesion]:
    """The model's marks that were on screen, and were neither accepted nor rejected."""
    signature = finished.signature
    if not (signature.marks_seen and signature.model):
        return []
    listed = lesions_of(finished.reading, finished.result, signature.model.threshold)
    return [lesion for lesion in listed if lesion.verdict is Verdict.SUGGESTED]


def _unreviewed_images(finished: Finished) -> frozenset[str]:
    signature = finished.signature
    if signature.marks_seen and signature.model and finished.result is None:
        return signature.images
    return frozenset(mark.image for lesion in unreviewed(finished) for mark in lesion.marks)


def _assessment_is_unexplained(finished: Finished) -> bool:
    """The reader saw something, and did not say where."""
    assessment = finished.signature.conclusion.assessment
    return assessment not in (Category.C1, Category.C2) and not finished.reading.confirmed


def _may_hide_a_mass(lesion: Lesion, image: ImageInfo) -> bool:
    """A mass that is marked only in another view of this breast, or an asymmetry or distortion."""
    return (
        not lesion.mark_in(image.uid) if lesion.kind is LesionKind.MASS else lesion.kind not in _NEVER_A_MASS
    )
