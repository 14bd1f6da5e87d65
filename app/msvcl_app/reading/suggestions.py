"""The model's marks as lesions, beside those that the reader has touched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

from msvcl_app.reading.draft import Draft
from msvcl_app.reading.lesion import Lesion, LesionId, Mark, Verdict
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import ExamResult, Mass, Rating
from msvcl_core.exam.image import ImageId

# Analysing an exam again, after an image is added or on another device, moves a box only slightly.
SAME_PROPOSAL_IOU = 0.8
Group = list[tuple[ImageId, Mass]]


def suggestions(draft: Draft, result: ExamResult | None, threshold: float | None = None) -> list[Lesion]:
    """The model's untouched lesions, by default at its own threshold. New ones are numbered best first."""
    found = _untouched(draft, result, lambda mass: passes(mass, threshold), Verdict.SUGGESTED)
    taken = _held_numbers(draft)
    known = {lesion: number for lesion, number in draft.suggestion_numbers.items() if number not in taken}
    free = _numbers_without(taken | set(known.values()))
    return [replace(lesion, number=known.get(lesion.id) or next(free)) for lesion in found]


def faint_lesions(draft: Draft, result: ExamResult | None, threshold: float | None) -> list[Lesion]:
    """Those that stay below the threshold, best first."""
    return _untouched(
        draft, result, lambda mass: (mass.shown or mass.faint) and not passes(mass, threshold), Verdict.FAINT
    )


def free_number(draft: Draft, listed: Iterable[Lesion]) -> int:
    return next(_numbers_without(_held_numbers(draft) | {lesion.number for lesion in listed}))


def weakest_score(manifest: Manifest) -> float:
    """The `min_score` to analyse with, so that faint marks and the slider need no second run."""
    return min([manifest.faint_threshold, *(point.threshold for point in manifest.operating_points)])


def passes(mass: Mass, threshold: float | None) -> bool:
    return mass.shown if threshold is None else mass.score >= threshold


def proposal_of(mark: Mark, result: ExamResult | None) -> Mass | None:
    """The model's mass that a mark began as."""
    images = result.images if result else ()
    masses = (mass for image in images if image.image_id == mark.image for mass in image.masses)
    return next((mass for mass in masses if _began_as(mark, mass)), None)


def rating_shown(mass: Mass) -> Rating | None:
    """0.1.0 also stored a category with marks that were too weak for one."""
    return mass.rating if mass.shown else None


def _began_as(mark: Mark, mass: Mass) -> bool:
    return mark.proposed is not None and mark.proposed.iou(mass.box) > SAME_PROPOSAL_IOU


def _held_numbers(draft: Draft) -> set[int]:
    return {lesion.number for lesion in draft.lesions} | set(draft.signed_numbers.values())


def _numbers_without(taken: set[int]) -> Iterator[int]:
    return (number for number in count(1) if number not in taken)


def _untouched(
    draft: Draft, result: ExamResult | None, wanted: Callable[[Mass], bool], verdict: Verdict
) -> list[Lesion]:
    touched = [mark for lesion in draft.lesions for mark in lesion.marks]
    groups: dict[object, Group] = defaultdict(list)
    for image in result.images if result else ():
        for mass in image.masses:
            claimed = any(mark.image == image.image_id and _began_as(mark, mass) for mark in touched)
            if wanted(mass) and not claimed:
                key = (image.image_id, mass.box) if mass.link is None else mass.link
                groups[key].append((image.image_id, mass))
    used = {lesion.id for lesion in draft.lesions} | draft.signed_numbers.keys()
    best_first = sorted(groups.values(), key=lambda group: -max(mass.score for _, mass in group))
    return [_lesion(group, verdict, used) for group in best_first]


def _lesion(group: Group, verdict: Verdict, used: set[LesionId]) -> Lesion:
    """Its id follows from its first mark, so it is the same each time that the result is listed."""
    (image, first), worst = group[0], max((mass for _, mass in group), key=lambda mass: mass.malignancy or 0)
    ids = (LesionId(f"{image}-{first.box.x0:.0f}-{first.box.y0:.0f}-{first.box.x1:.0f}-{n}") for n in count())
    return Lesion(
        id=next(each for each in ids if each not in used),
        number=0,
        marks=tuple(Mark(image, mass.box, mass.box, mass.slice) for image, mass in group),
        kind=worst.kind,
        verdict=verdict,
        rating=rating_shown(worst),
        score=max(mass.score for _, mass in group),
    )
