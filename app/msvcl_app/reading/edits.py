"""The reader's edits. Each takes a reading and returns the next one, so undo is a stack of readings."""

from dataclasses import replace
from typing import NamedTuple

from msvcl_app.reading.lesions import proposal_of, rating_shown
from msvcl_app.reading.values import Lesion, Mark, Reading, Verdict
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult
from msvcl_core.exam.geometry import Box

SAME_TISSUE_IOU = 0.2  # an outline may double or halve its sides, or shift by two thirds of one


class Context(NamedTuple):
    result: ExamResult | None
    free_number: int


def put(reading: Reading, lesion: Lesion) -> Reading:
    lesions = sorted([*remove(reading, lesion).lesions, lesion], key=lambda each: each.number)
    return replace(reading, lesions=tuple(lesions))


def remove(reading: Reading, lesion: Lesion) -> Reading:
    return replace(reading, lesions=tuple(each for each in reading.lesions if each.number != lesion.number))


def resized(lesion: Lesion, image: str, box: Box, result: ExamResult | None) -> Lesion:
    marks = tuple(replace(mark, box=box) if mark.image == image else mark for mark in lesion.marks)
    # A rating asked for a drawn outline says nothing about another outline.
    rating = None if lesion.score is None else lesion.rating
    return without_strayed_claims(replace(lesion, marks=marks, rating=rating), result)


def without_strayed_claims(lesion: Lesion, result: ExamResult | None) -> Lesion:
    """A mark that has left the model's tissue is the reader's own, and the model's is unreviewed again."""
    marks = tuple(
        replace(mark, proposed=None)
        if mark.proposed and mark.box.iou(mark.proposed) < SAME_TISSUE_IOU
        else mark
        for mark in lesion.marks
    )
    if marks == lesion.marks:
        return lesion
    scores = (mass.score for mark in marks if (mass := proposal_of(mark, result)))
    return replace(lesion, marks=marks, rating=None, score=max(scores, default=None))


def link(
    reading: Reading, kept: Lesion, joined: Lesion, ends: tuple[Mark, Mark], context: Context
) -> Reading:
    """Make one lesion of a mark of `kept` and a mark of `joined`. Former partners stay, on their own."""
    if kept.kind is not joined.kind:
        raise UserError(
            f"One is marked as {kept.kind} and the other as {joined.kind}. Make them alike first."
        )
    reading = remove(reading, joined)
    halves = []
    for lesion, end, number in zip((kept, joined), ends, (context.free_number, joined.number), strict=True):
        halves.append(_alone(lesion, end, context))
        for partner in set(lesion.marks) - {end}:
            reading = put(reading, replace(_alone(lesion, partner, context), number=number))
    merged = replace(
        kept,
        marks=ends,
        verdict=Verdict.CONFIRMED,
        category=kept.category or joined.category,
        rating=max(
            (half.rating for half in halves if half.rating),
            key=lambda rating: rating.malignancy,
            default=None,
        ),
        score=max((half.score for half in halves if half.score is not None), default=None),
    )
    return put(reading, merged)


def unlink(reading: Reading, lesion: Lesion, context: Context) -> Reading:
    if len(lesion.marks) < 2:
        raise UserError(f"Finding {lesion.number} is marked in one view only, so there is nothing to unlink.")
    first, second = (_alone(lesion, mark, context) for mark in lesion.marks)
    return put(put(reading, first), replace(second, number=context.free_number))


def _alone(lesion: Lesion, mark: Mark, context: Context) -> Lesion:
    """One end of a lesion, with only what the model said of that end."""
    if len(lesion.marks) == 1:
        return lesion
    if mass := proposal_of(mark, context.result):
        return replace(lesion, marks=(mark,), score=mass.score, rating=rating_shown(mass))
    return replace(lesion, marks=(mark,), score=lesion.score if mark.proposed else None, rating=None)
