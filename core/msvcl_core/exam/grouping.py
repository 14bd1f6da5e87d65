"""Images into exams, the order in which they hang, and which exams are one person's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from msvcl_core.exam.copies import Correction, copy_sets, differences
from msvcl_core.exam.identity import Identity, Person
from msvcl_core.exam.image import ImageInfo, ImageKind, Side, StudyKey, View

_SLOTS = [(Side.RIGHT, View.CC), (Side.LEFT, View.CC), (Side.RIGHT, View.MLO), (Side.LEFT, View.MLO)]


@dataclass(frozen=True)
class Exam:
    """One study of one person."""

    key: tuple[str, str]  # patient, study. It changes when the patient's details are corrected
    images: tuple[ImageInfo, ...]  # RCC, LCC, RMLO, LMLO, then the rest; in each, the one that hangs is first
    copies: tuple[ImageInfo, ...] = ()  # further files of an image that is in `images`
    corrections: tuple[Correction, ...] = ()  # the copies that say something else than what replaced them
    disputed: bool = False  # other images of its study name another patient

    def with_images(self, images: Iterable[ImageInfo]) -> "Exam":
        """Hung anew, as after a reader has given one of them a side."""
        return replace(self, images=_in_hanging_order(images))

    def is_corrected(self, image: ImageInfo) -> bool:
        return any(correction.new.id == image.id for correction in self.corrections)

    def at(self, side: Side, view: View) -> tuple[ImageInfo, ...]:
        """What can hang in one slot. A raw image does so only where nothing else can."""
        here = [i for i in self.images if i.side is side and i.view is view and i.kind is not ImageKind.OTHER]
        return tuple([image for image in here if image.kind is not ImageKind.RAW] or here)

    def name_of(self, image: ImageInfo) -> str:
        """Tells a repeat from the image that hangs: "LCC 2 of 3"."""
        side, view = image.side, image.view
        repeats = self.at(side, view) if side and view and view is not View.OTHER else ()
        place = f" {repeats.index(image) + 1} of {len(repeats)}" if image in repeats[1:] else ""
        return image.label + place

    @property
    def readable(self) -> tuple[ImageInfo, ...]:
        """All images but the raw twins of others."""
        processed = {(i.side, i.view, i.view_name) for i in self.images if i.kind is not ImageKind.RAW}
        return tuple(
            i
            for i in self.images
            if i.kind is not ImageKind.RAW or (i.side, i.view, i.view_name) not in processed
        )

    @property
    def identity(self) -> Identity:
        return _best_identified(self.images).identity

    @property
    def taken(self) -> datetime | None:
        return min((image.taken for image in self.images if image.taken), default=None)


class PatientMatch(Enum):
    SAME = auto()
    CONFLICT = auto()  # the ID agrees but something else does not: ask the reader
    OTHER = auto()


def group_exams(images: Iterable[ImageInfo]) -> list[Exam]:
    """In the order of each study's first image."""
    studies: dict[StudyKey, list[ImageInfo]] = defaultdict(list)
    for image in images:
        studies[image.study_key].append(image)
    return [exam for study in studies.values() for exam in _exams_of_study(study)]


def paired_views(images: Sequence[ImageInfo]) -> list[tuple[int, int]]:
    """The places of the CC and the MLO that hang first, for each breast that has both."""
    place = {image: index for index, image in enumerate(images)}
    return [
        (place[cc[0]], place[mlo[0]])
        for exam in group_exams(images)
        for side in Side
        if (cc := exam.at(side, View.CC)) and (mlo := exam.at(side, View.MLO))
    ]


def match_patient(one: Identity, other: Identity) -> PatientMatch:
    if not one.patient_id or one.patient_id != other.patient_id:
        return PatientMatch.OTHER
    if (one.issuer, one.birth_date) != (other.issuer, other.birth_date):
        return PatientMatch.CONFLICT
    # A name may have changed on marriage, but twins and mistyped IDs look just the same.
    names = one.person.name_words, other.person.name_words
    alike = min(map(len, names)) > 1 and one.person.agrees_with(other.person)
    return PatientMatch.SAME if alike or names[0] == names[1] else PatientMatch.CONFLICT


def priors_of(exam: Exam, exams: Iterable[Exam]) -> list[tuple[Exam, PatientMatch]]:
    """Earlier exams that are, or may be, of the same person. Newest first."""
    now = exam.taken
    earlier = [other for other in exams if now and other.taken and other.taken < now]
    earlier.sort(key=lambda other: other.taken or datetime.min, reverse=True)
    matches = [(other, match_patient(exam.identity, other.identity)) for other in earlier]
    return [(other, match) for other, match in matches if match is not PatientMatch.OTHER]


def _exams_of_study(images: list[ImageInfo]) -> list[Exam]:
    """Corrections come first, since one may give an image to another patient."""
    sets = copy_sets(images)
    if not images[0].patient_from_header:
        return [_exam(images[0].study_key, sets, disputed=False)]
    persons = [files[0].identity.person for files in sets]
    circle_of = _agreeing(set(persons))
    by_patient: dict[frozenset[Person], list[list[ImageInfo]]] = defaultdict(list)
    for person, files in zip(persons, sets, strict=True):
        by_patient[circle_of[person]].append(files)
    return [_exam(_exam_key(own), own, disputed=len(by_patient) > 1) for own in by_patient.values()]


def _agreeing(persons: set[Person]) -> dict[Person, frozenset[Person]]:
    """Those that each agrees with. Details that would fit two patients thus join neither."""
    by_id: dict[str, list[Person]] = defaultdict(list)
    for person in persons:
        by_id[person.patient_id].append(person)
    return {one: frozenset(filter(one.agrees_with, by_id[one.patient_id])) for one in persons}


def _exam_key(sets: list[list[ImageInfo]]) -> tuple[str, str]:
    image = _best_identified([files[0] for files in sets])
    return f"{image.patient}|{' '.join(image.identity.person.name_words)}", image.study


def _best_identified(images: Sequence[ImageInfo]) -> ImageInfo:
    return max(images, key=lambda image: (image.identity.person.detail_count, image.patient))


def _exam(key: tuple[str, str], sets: list[list[ImageInfo]], disputed: bool) -> Exam:
    replaced = [(old, files[0]) for files in sets for old in files[1:]]
    return Exam(
        key,
        _in_hanging_order(files[0] for files in sets),
        copies=tuple(old for old, _ in replaced),
        corrections=tuple(
            Correction(old, new)
            for old, new in replaced
            if not old.damage and old.written_ns <= new.written_ns and differences(old, new)
        ),
        disputed=disputed,
    )


def _in_hanging_order(images: Iterable[ImageInfo]) -> tuple[ImageInfo, ...]:
    return tuple(sorted(sorted(images, key=_recency, reverse=True), key=_rank))


def _recency(image: ImageInfo) -> tuple[datetime, int, int]:
    return image.taken or datetime.min, image.series_number, image.instance_number


def _rank(image: ImageInfo) -> tuple[int, int, bool, int]:
    position = (image.side, image.view)
    slot = _SLOTS.index(position) if position in _SLOTS else len(_SLOTS)
    return slot, list(ImageKind).index(image.kind), image.refusal is not None, len(image.modifiers)
