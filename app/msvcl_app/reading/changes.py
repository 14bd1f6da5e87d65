"""How the files that are open now relate to those that a reading was made on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from msvcl_app.reading.draft import Draft
from msvcl_app.reading.lesion import Lesion, Verdict
from msvcl_core.exam.copies import Difference, differences, successor
from msvcl_core.exam.findings import ExamResult
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageId, ImageInfo

Images = Sequence[ImageInfo]
_WORDS = {
    Difference.PATIENT: "the patient's details differ",
    Difference.STUDY: "the accession number or time differs",
    Difference.SPACING: "the pixel spacing of {} differs",
    Difference.PIXELS: "the pixels of {} differ",
}


@dataclass(frozen=True)
class Fate:
    """What became of one image."""

    old: ImageInfo
    new: ImageInfo | None  # None if it is not open
    differences: frozenset[Difference] = frozenset()


@dataclass(frozen=True)
class Changes:
    fates: tuple[Fate, ...] = ()
    added: tuple[ImageInfo, ...] = ()
    disputed: bool = False  # other images of the study name another patient

    @classmethod
    def between(cls, before: Images, exam: Exam, repainted: Collection[ImageId] = ()) -> "Changes":
        """`repainted` are those of `before` whose pixels are known to differ, whatever the headers say."""
        fates: list[Fate] = []
        now = exam.readable
        for old in before:
            new = _successor(old, now)
            found = {*differences(old, new)} if new else set()
            fates.append(
                Fate(old, new, frozenset(found | {Difference.PIXELS} if old.id in repainted else found))
            )
        known = {fate.new.id for fate in fates if fate.new}
        return cls(tuple(fates), tuple(image for image in now if image.id not in known), exam.disputed)

    @property
    def absent(self) -> list[ImageInfo]:
        return [fate.old for fate in self.fates if fate.new is None]

    @property
    def disowned(self) -> list[ImageInfo]:
        """Absent, while the study has images of another patient."""
        return self.absent if self.disputed else []

    @property
    def outdate_a_signature(self) -> bool:
        """Files that are merely not open do not."""
        return bool(self.added or self.disowned) or any(fate.differences for fate in self.fates)

    @property
    def words(self) -> str:
        """They name no patient."""
        parts = [f"{_names(self.added)} arrived"] if self.added else []
        if self.disowned:
            parts.append(f"{_names(self.disowned)} may now be filed under another patient")
        for fate in self.fates:
            if fate.new and Difference.POSITION in fate.differences:
                turned = fate.new.projection == fate.old.projection
                parts.append(f"{fate.old.label} is {'turned' if turned else f'now {fate.new.label}'}")
        for difference, words in _WORDS.items():
            if images := [fate.old for fate in self.fates if difference in fate.differences]:
                parts.append(words.format(_names(images)))
        return "; ".join(parts)


def claim_on(before: Images, exam: Exam) -> int | None:
    """How many of a reading's images an exam has, or None if the reading is another exam's.

    One misfiled image that moves to another woman must not take the reading with it, and two women who
    share a study must not share its reading.
    """
    now = exam.readable
    kept = sum(_successor(old, now) is not None for old in before)
    one, other = before[0], now[0]
    same_study = one.study_key == other.study_key and (
        not other.patient_from_header or one.identity.person.agrees_with(other.identity.person)
    )
    still_hers = same_study and (not exam.disputed or 2 * kept >= len(before))
    return kept if still_hers or 2 * kept > len(before) else None


def carried_over(draft: Draft, changes: Changes, follow_positions: bool) -> Draft:
    """The draft on the images that are open now.

    Marks never move onto other pixels. Where a side or view was corrected, they follow only if told to.
    """
    breaking = {Difference.PIXELS} if follow_positions else {Difference.PIXELS, Difference.POSITION}
    present = [fate.new for fate in changes.fates if fate.new] + list(changes.added)
    taken = {image.id for image in present}
    moves, gone = {}, set()
    left: list[ImageInfo] = []
    for fate in changes.fates:
        if fate.new and not fate.differences & breaking:
            moves[fate.old.id] = fate.new.id
        elif fate.new or fate.old.id in taken:
            moves[fate.old.id] = former = ImageId(f"former {fate.old.id}")
            gone.add(former)
            if any(lesion.mark_in(fate.old.id) for lesion in draft.findings):
                left.append(replace(fate.old, id=former))
        else:
            left.append(fate.old)
    refiled = any(  # the priors were another woman's
        fate.new and fate.new.identity.patient_id != fate.old.identity.patient_id for fate in changes.fates
    )
    lesions = (_moved(lesion, moves) for lesion in draft.lesions)
    return replace(
        draft,
        images=(*dict.fromkeys(present), *left),
        result=_carried_result(draft.result, changes),
        lesions=tuple(
            lesion
            for lesion in lesions
            if lesion.verdict is Verdict.CONFIRMED or not any(mark.image in gone for mark in lesion.marks)
        ),
        seen=frozenset(moves.get(image, image) for image in draft.seen) - gone,
        compared=frozenset() if refiled else draft.compared,
    )


def _moved(lesion: Lesion, moves: dict[ImageId, ImageId]) -> Lesion:
    marks = tuple(replace(mark, image=moves.get(mark.image, mark.image)) for mark in lesion.marks)
    return replace(lesion, marks=marks)


def _carried_result(result: ExamResult | None, changes: Changes) -> ExamResult | None:
    """It holds only for exactly the images that it was made from."""
    harmless = {Difference.PATIENT, Difference.STUDY}
    now = {fate.old.id: fate.new for fate in changes.fates if fate.new and fate.differences <= harmless}
    open_now = len(changes.added) + sum(fate.new is not None for fate in changes.fates)
    if result is None or {one.image_id for one in result.images} != now.keys() or open_now != len(now):
        return None
    return replace(result, images=tuple(replace(one, image_id=now[one.image_id].id) for one in result.images))


def _successor(old: ImageInfo, images: Images) -> ImageInfo | None:
    if old.pixel_sample:
        return successor(old, images)
    # Format 1 kept nothing of the pixels. With another patient and another accession, it is another exam.
    alike = [
        image
        for image in images
        if (image.uid, image.projection) == (old.uid, old.projection)
        and not {Difference.PATIENT, Difference.STUDY} <= {*differences(old, image)}
    ]
    return min(alike, key=lambda image: image.id != old.id, default=None)


def _names(images: Images) -> str:
    return ", ".join(dict.fromkeys(image.label for image in images))
