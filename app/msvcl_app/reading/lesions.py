"""Joins the model's marks and the reader's decisions into one list of lesions."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from msvcl_app.reading.values import Lesion, Mark, Reading, Verdict
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.findings import ExamResult, Mass, Rating

# Analysing an exam again, after an image is added or on another device, moves a box only slightly.
SAME_PROPOSAL_IOU = 0.8


def lesions_of(reading: Reading, result: ExamResult | None, threshold: float | None = None) -> list[Lesion]:
    """The reader's lesions and the model's unreviewed ones, by number.

    Without a `threshold` the model's default marks are listed. Reviewed lesions keep their numbers, and
    suggestions fill the gaps, best first.
    """
    numbers = free_numbers(reading.lesions)
    groups = _unreviewed_groups(reading, result, lambda mass: passes(mass, threshold))
    suggestions = [_suggestion(next(numbers), group, Verdict.SUGGESTED) for group in groups]
    return sorted([*reading.lesions, *suggestions], key=lambda lesion: lesion.number)


def faint_lesions(reading: Reading, result: ExamResult | None, threshold: float | None) -> list[Lesion]:
    """The model's lesions that stay below the threshold, best first."""
    numbers = free_numbers(lesions_of(reading, result, threshold))
    groups = _unreviewed_groups(
        reading, result, lambda mass: (mass.shown or mass.faint) and not passes(mass, threshold)
    )
    return [_suggestion(next(numbers), group, Verdict.FAINT) for group in groups]


def free_numbers(lesions: Iterable[Lesion]) -> Iterator[int]:
    taken = {lesion.number for lesion in lesions}
    return (number for number in count(1) if number not in taken)


def weakest_score(manifest: Manifest) -> float:
    """The `min_score` to analyse with, so that faint marks and the slider need no second run."""
    return min([manifest.faint_threshold, *(point.threshold for point in manifest.operating_points)])


def passes(mass: Mass, threshold: float | None) -> bool:
    return mass.shown if threshold is None else mass.score >= threshold


def proposal_of(mark: Mark, result: ExamResult | None) -> Mass | None:
    """The model's mass that a mark began as."""
    images = result.images if result else ()
    masses = (mass for image in images if image.uid == mark.image for mass in image.masses)
    return next((mass for mass in masses if _began_as(mark, mass)), None)


def _began_as(mark: Mark, mass: Mass) -> bool:
    return mark.proposed is not None and mark.proposed.iou(mass.box) > SAME_PROPOSAL_IOU


def rating_shown(mass: Mass) -> Rating | None:
    """0.1.0 also stored a category with marks that were too weak for one."""
    return mass.rating if mass.shown else None


def _unreviewed_groups(
    reading: Reading, result: ExamResult | None, wanted: Callable[[Mass], bool]
) -> list[list[tuple[str, Mass]]]:
    reviewed = [mark for lesion in reading.lesions for mark in lesion.marks]
    groups: dict[object, list[tuple[str, Mass]]] = defaultdict(list)
    for image in result.images if result else ():
        for mass in image.masses:
            claimed = any(mark.image == image.uid and _began_as(mark, mass) for mark in reviewed)
            if wanted(mass) and not claimed:
                groups[(image.uid, mass.box) if mass.link is None else mass.link].append((image.uid, mass))
    return sorted(groups.values(), key=lambda group: -max(mass.score for _, mass in group))


def _suggestion(number: int, group: list[tuple[str, Mass]], verdict: Verdict) -> Lesion:
    worst = max((mass for _, mass in group), key=lambda mass: mass.malignancy or 0)
    return Lesion(
        number=number,
        marks=tuple(Mark(uid, mass.box, proposed=mass.box) for uid, mass in group),
        verdict=verdict,
        rating=rating_shown(worst),
        score=max(mass.score for _, mass in group),
    )
