"""The reader's edits. Each takes a reading and returns the next one, so undo is a stack of readings."""

from collections.abc import Mapping
from dataclasses import replace

from msvcl_app.reading.lesions import free_numbers
from msvcl_app.reading.values import Lesion, Mark, Reading, Verdict
from msvcl_core.errors import UserError
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo, View


def put(reading: Reading, lesion: Lesion) -> Reading:
    lesions = sorted([*remove(reading, lesion).lesions, lesion], key=lambda each: each.number)
    return replace(reading, lesions=tuple(lesions))


def remove(reading: Reading, lesion: Lesion) -> Reading:
    return replace(reading, lesions=tuple(each for each in reading.lesions if each.number != lesion.number))


def resized(lesion: Lesion, image: str, box: Box) -> Lesion:
    marks = tuple(replace(mark, box=box) if mark.image == image else mark for mark in lesion.marks)
    # A rating asked for a drawn outline says nothing about another outline.
    return replace(lesion, marks=marks, rating=None if lesion.score is None else lesion.rating)


def can_link(first: Mark, second: Mark, images: Mapping[str, ImageInfo]) -> bool:
    one, other = images[first.image], images[second.image]
    return one.side is not None and one.side == other.side and {one.view, other.view} == {View.CC, View.MLO}


def link(
    reading: Reading, kept: Lesion, joined: Lesion, ends: tuple[Mark, Mark], listed: list[Lesion]
) -> Reading:
    """Make one lesion of a mark of `kept` and a mark of `joined`. Former partners stay, on their own."""
    if kept.kind is not joined.kind:
        raise UserError(
            f"One is marked as {kept.kind} and the other as {joined.kind}. Make them alike first."
        )
    reading = remove(reading, joined)
    numbers = free_numbers(listed)
    for lesion, end in zip((kept, joined), ends, strict=True):
        for partner in set(lesion.marks) - {end}:
            number = joined.number if lesion is joined else next(numbers)
            reading = put(reading, replace(lesion, number=number, marks=(partner,)))
    ratings = [lesion.rating for lesion in (kept, joined) if lesion.rating]
    scores = [lesion.score for lesion in (kept, joined) if lesion.score is not None]
    merged = replace(
        kept,
        marks=ends,
        verdict=Verdict.CONFIRMED,
        category=kept.category or joined.category,
        rating=max(ratings, key=lambda rating: rating.malignancy, default=None),
        score=max(scores, default=None),
    )
    return put(reading, merged)


def unlink(reading: Reading, lesion: Lesion, listed: list[Lesion]) -> Reading:
    if len(lesion.marks) < 2:
        raise UserError(f"Finding {lesion.number} is marked in one view only, so there is nothing to unlink.")
    first, second = lesion.marks
    reading = put(reading, replace(lesion, marks=(first,)))
    return put(reading, replace(lesion, number=next(free_numbers(listed)), marks=(second,)))
