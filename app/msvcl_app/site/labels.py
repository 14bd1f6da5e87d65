"""Which labels a signed reading supports. In doubt an image is left unannotated, never called mass-free."""

from collections.abc import Iterator
from dataclasses import dataclass

from msvcl_app.reading.lesion import Category, Lesion, Verdict
from msvcl_app.reading.pathology import Pathology, Proof
from msvcl_app.reading.signed import SignedReading
from msvcl_core.exam.findings import DensityCategory, FindingKind, Status
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageId, ImageInfo

_LABELLED = (FindingKind.MASS, FindingKind.CALCIFICATIONS)


@dataclass(frozen=True)
class LesionLabel:
    box: Box
    lesion: int
    category: Category | None
    proof: Proof | None


@dataclass(frozen=True)
class Labelled:
    image: ImageInfo
    masses: tuple[LesionLabel, ...] = ()
    calcifications: tuple[LesionLabel, ...] = ()
    annotated: bool = False
    density: DensityCategory | None = None
    reading: str = ""  # "aided" or "unaided"
    pixel_digest: str | None = None  # of the pixels that were read, where that is known


def labels_of(signed: SignedReading, pathology: Pathology) -> Iterator[Labelled]:
    in_doubt = set(signed.by_id) if _has_lost_its_cancer(signed, pathology) else _images_in_doubt(signed)
    for image in signed.images:
        if image.refusal:
            continue
        breast = {one.id for one in signed.images if one.side is image.side or not (one.side and image.side)}
        here = [lesion for lesion in signed.findings if any(mark.image in breast for mark in lesion.marks)]
        follow_up = pathology.breasts.get(image.side) if image.side else None
        # After a biopsy was advised, a clear follow-up can also mean that a cancer was removed.
        watched = signed.conclusion.assessment in (Category.C2, Category.C3)
        cleared = follow_up if watched and follow_up is Proof.BENIGN else None
        taught = [lesion for lesion in here if not _deserves_no_mark(lesion, pathology)]
        masses, groups = (
            tuple(
                LesionLabel(
                    mark.box, lesion.number, lesion.category, pathology.lesions.get(lesion.id, cleared)
                )
                for lesion in taught
                if lesion.kind is kind and (mark := lesion.mark_in(image.id))
            )
            for kind in _LABELLED
        )
        explained = any(pathology.lesions.get(lesion.id) is Proof.MALIGNANT for lesion in here)
        annotated = (
            image.id in signed.seen
            and image.id not in in_doubt
            and (follow_up is not Proof.MALIGNANT or explained)
            and all(lesion.kind in _LABELLED and lesion.mark_in(image.id) for lesion in taught)
        )
        reading, digest = "aided" if signed.marks_seen else "unaided", signed.pixel_digests[image.id]
        yield Labelled(image, masses, groups, annotated, signed.conclusion.density, reading, digest)


def unreviewed(signed: SignedReading) -> list[Lesion]:
    """The model's marks that were on screen, and were neither accepted nor rejected."""
    return [lesion for lesion in signed.lesions if signed.aided and lesion.verdict is Verdict.SUGGESTED]


def _has_lost_its_cancer(signed: SignedReading, pathology: Pathology) -> bool:
    """An addendum has dropped the finding that proved malignant, and none has taken its place."""
    cancers = {lesion for lesion, proof in pathology.lesions.items() if proof is Proof.MALIGNANT}
    return bool(cancers) and cancers.isdisjoint(finding.id for finding in signed.findings)


def _images_in_doubt(signed: SignedReading) -> set[ImageId]:
    placeless = any(signed.by_id.keys().isdisjoint(m.image for m in each.marks) for each in signed.findings)
    if signed.unexplained or placeless or (signed.aided and signed.result is None):
        return set(signed.by_id)
    # Before it failed, the model may have shown marks there.
    results = signed.result.images if signed.result and signed.marks_seen else ()
    failed = {image.image_id for image in results if image.status is Status.FAILED}
    return failed | {mark.image for lesion in unreviewed(signed) for mark in lesion.marks}


def _deserves_no_mark(lesion: Lesion, pathology: Pathology) -> bool:
    """A lymph node, or typically benign calcifications. Any other finding without a box leaves a doubt."""
    if lesion.kind is FindingKind.CALCIFICATIONS:
        return lesion.category is Category.C2 and pathology.lesions.get(lesion.id) is not Proof.MALIGNANT
    return lesion.kind is FindingKind.NODE
