"""The model's marks as lesions, beside those that the reader has touched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

from msvcl_app.reading.draft import Draft
from msvcl_app.reading.lesion import GroupShape, Lesion, LesionId, Mark, Verdict
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import Calcifications, ExamResult, FindingKind, Proposal, Rating
from msvcl_core.exam.image import ImageId

# Analysing an exam again, after an image is added or on another device, moves a box only slightly.
SAME_PROPOSAL_IOU = 0.8
Linked = list[tuple[ImageId, Proposal]]


def suggestions(draft: Draft, result: ExamResult | None, threshold: float | None = None) -> list[Lesion]:
    """The model's untouched lesions, by default at its own threshold. New ones are numbered best first.

    Masses come before groups, so that those which were sent ahead keep their numbers.
    """
    found = _untouched(draft, result, lambda proposal: passes(proposal, threshold), Verdict.SUGGESTED)
    found.sort(key=lambda lesion: lesion.kind is not FindingKind.MASS)
    taken = _held_numbers(draft)
    known = {lesion: number for lesion, number in draft.suggestion_numbers.items() if number not in taken}
    free = _numbers_without(taken | set(known.values()))
    return [replace(lesion, number=known.get(lesion.id) or next(free)) for lesion in found]


def faint_lesions(draft: Draft, result: ExamResult | None, threshold: float | None) -> list[Lesion]:
    """Those that stay below the threshold, best first."""
    return _untouched(
        draft,
        result,
        lambda proposal: (proposal.shown or proposal.faint) and not passes(proposal, threshold),
        Verdict.FAINT,
    )


def free_number(draft: Draft, listed: Iterable[Lesion]) -> int:
    return next(_numbers_without(_held_numbers(draft) | {lesion.number for lesion in listed}))


def weakest_score(manifest: Manifest) -> float:
    """The `min_score` to analyse with, so that faint marks and the slider need no second run."""
    return min([manifest.faint_threshold, *(point.threshold for point in manifest.operating_points)])


def passes(proposal: Proposal, threshold: float | None) -> bool:
    return proposal.shown if threshold is None else proposal.score >= threshold


def proposal_of(mark: Mark, result: ExamResult | None) -> Proposal | None:
    """The model's mark that a mark began as."""
    images = result.images if result else ()
    found = (proposal for image in images if image.image_id == mark.image for proposal in image.proposals)
    return next((proposal for proposal in found if _began_as(mark, proposal)), None)


def mark_of(image: ImageId, proposal: Proposal) -> Mark:
    shape = None
    if isinstance(proposal, Calcifications):
        shape = GroupShape(proposal.outline, proposal.specks, proposal.size_mm)
    return Mark(image, proposal.box, proposal.box, proposal.slice, proposal.kind, shape)


def rating_shown(proposal: Proposal) -> Rating | None:
    """0.1.0 also stored a category with marks that were too weak for one."""
    return proposal.rating if proposal.shown else None


def _began_as(mark: Mark, proposal: Proposal) -> bool:
    overlap = mark.proposed.iou(proposal.box) if mark.proposed else 0
    return mark.proposed_kind is proposal.kind and overlap > SAME_PROPOSAL_IOU


def _held_numbers(draft: Draft) -> set[int]:
    return {lesion.number for lesion in draft.lesions} | set(draft.signed_numbers.values())


def _numbers_without(taken: set[int]) -> Iterator[int]:
    return (number for number in count(1) if number not in taken)


def _untouched(
    draft: Draft, result: ExamResult | None, wanted: Callable[[Proposal], bool], verdict: Verdict
) -> list[Lesion]:
    touched = [mark for lesion in draft.lesions for mark in lesion.marks]
    linked: dict[object, Linked] = defaultdict(list)
    for image in result.images if result else ():
        for proposal in image.proposals:
            claimed = any(mark.image == image.image_id and _began_as(mark, proposal) for mark in touched)
            if wanted(proposal) and not claimed:
                key = (
                    (image.image_id, proposal.kind, proposal.box) if proposal.link is None else proposal.link
                )
                linked[key].append((image.image_id, proposal))
    used = {lesion.id for lesion in draft.lesions} | draft.signed_numbers.keys()
    best_first = sorted(linked.values(), key=lambda ends: -max(proposal.score for _, proposal in ends))
    return [_lesion(ends, verdict, used) for ends in best_first]


def _lesion(ends: Linked, verdict: Verdict, used: set[LesionId]) -> Lesion:
    """Its id follows from its first mark, so it is the same each time that the result is listed."""
    (image, first), worst = (
        ends[0],
        max((proposal for _, proposal in ends), key=lambda proposal: proposal.malignancy or 0),
    )
    place = f"{image}-{first.box.x0:.0f}-{first.box.y0:.0f}-{first.box.x1:.0f}"
    stem = place if first.kind is FindingKind.MASS else f"{place}-{first.kind}"
    ids = (LesionId(f"{stem}-{n}") for n in count())
    return Lesion(
        id=next(each for each in ids if each not in used),
        number=0,
        marks=tuple(mark_of(image, proposal) for image, proposal in ends),
        kind=worst.kind,
        verdict=verdict,
        rating=rating_shown(worst),
        score=max(proposal.score for _, proposal in ends),
    )
