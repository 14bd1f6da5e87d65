"""The reader's edits. Each takes a draft and returns the next one, so undo is a stack of drafts."""

from dataclasses import replace
from typing import NamedTuple

from msvcl_app.reading.draft import Draft
from msvcl_app.reading.lesion import Lesion, LesionId, Mark, Stamp, Verdict
from msvcl_app.reading.pathology import Pathology, Proof
from msvcl_app.reading.suggestions import mark_of, proposal_of, rating_shown
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult, FindingKind
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageId

SAME_TISSUE_IOU = 0.2  # an outline may double or halve its sides, or shift by two thirds of one


class Context(NamedTuple):
    result: ExamResult | None
    stamp: Stamp
    free_id: LesionId  # these two are for a lesion that the edit makes
    free_number: int


def put(draft: Draft, lesion: Lesion) -> Draft:
    lesions = sorted([*remove(draft, lesion).lesions, lesion], key=lambda each: each.number)
    return replace(draft, lesions=tuple(lesions))


def remove(draft: Draft, lesion: Lesion) -> Draft:
    return replace(draft, lesions=tuple(each for each in draft.lesions if each.id != lesion.id))


def resized(lesion: Lesion, image: ImageId, box: Box, result: ExamResult | None) -> Lesion:
    marks = tuple(
        replace(mark, box=box, group=None) if mark.image == image else mark for mark in lesion.marks
    )
    # A rating asked for a drawn outline says nothing about another outline.
    rating = None if lesion.score is None else lesion.rating
    return without_strayed_claims(replace(lesion, marks=marks, rating=rating), result)


def of_kind(lesion: Lesion, kind: FindingKind, result: ExamResult | None) -> Lesion:
    """Only calcifications have specks. An outline that is still the model's gets them back."""

    def shaped(mark: Mark) -> Mark:
        if kind is not FindingKind.CALCIFICATIONS:
            return replace(mark, group=None)
        proposal = proposal_of(mark, result) if mark.box == mark.proposed else None
        return replace(mark, group=mark_of(mark.image, proposal).group) if proposal else mark

    return replace(lesion, kind=kind, marks=tuple(map(shaped, lesion.marks)))


def without_strayed_claims(lesion: Lesion, result: ExamResult | None) -> Lesion:
    """A mark that has left the model's tissue is the reader's own, and the model's is unreviewed again."""
    marks = tuple(replace(mark, proposed=None) if _has_strayed(mark) else mark for mark in lesion.marks)
    if marks == lesion.marks:
        return lesion
    scores = (proposal.score for mark in marks if (proposal := proposal_of(mark, result)))
    return replace(lesion, marks=marks, rating=None, score=max(scores, default=None))


def link(
    draft: Draft, one: Lesion, other: Lesion, ends: tuple[Mark, Mark], context: Context, pathology: Pathology
) -> Draft:
    """Makes one lesion of a mark of each. Former partners stay, on their own.

    One goes on, with its id and number: a proven cancer, else one with pathology, a signed one, the earlier.
    """
    if one.kind is not other.kind:
        raise UserError(
            f"One is marked as {one.kind.words} and the other as {other.kind.words}. Make them alike first."
        )

    def rank(lesion: Lesion) -> tuple[bool, bool, bool, int]:
        proof = pathology.lesions.get(lesion.id)
        return (
            proof is not Proof.MALIGNANT,
            proof is None,
            lesion.id not in draft.signed_numbers,
            lesion.number,
        )

    kept, joined = sorted((one, other), key=rank)
    draft = remove(draft, joined)
    halves = []
    for lesion, end in zip((one, other), ends, strict=True):
        halves.append(_alone(lesion, end, context))
        for partner in set(lesion.marks) - {end}:
            left = _alone(lesion, partner, context)
            draft = put(draft, _as_new(left, context) if lesion is kept else left)
    ratings = (half.rating for half in halves if half.rating)
    merged = replace(
        kept,
        marks=ends if kept is one else ends[::-1],
        verdict=Verdict.CONFIRMED,
        reviewed=context.stamp,
        category=one.category or other.category,
        rating=max(ratings, key=lambda rating: rating.malignancy, default=None),
        score=max((half.score for half in halves if half.score is not None), default=None),
    )
    return put(draft, merged)


def unlink(draft: Draft, lesion: Lesion, context: Context) -> Draft:
    if len(lesion.marks) < 2:
        raise UserError(f"Finding {lesion.number} is marked in one view only, so there is nothing to unlink.")
    first, second = (_alone(lesion, mark, context) for mark in lesion.marks)
    return put(put(draft, first), _as_new(second, context))


def _has_strayed(mark: Mark) -> bool:
    return mark.proposed is not None and mark.box.iou(mark.proposed) < SAME_TISSUE_IOU


def _as_new(lesion: Lesion, context: Context) -> Lesion:
    return replace(lesion, id=context.free_id, number=context.free_number)


def _alone(lesion: Lesion, mark: Mark, context: Context) -> Lesion:
    """One end of a lesion, with only what the model said of that end."""
    if len(lesion.marks) == 1:
        return lesion
    if proposal := proposal_of(mark, context.result):
        return replace(lesion, marks=(mark,), score=proposal.score, rating=rating_shown(proposal))
    return replace(lesion, marks=(mark,), score=lesion.score if mark.proposed else None, rating=None)
