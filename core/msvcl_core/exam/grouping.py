"""Images into exams, the order in which they hang, and which exams are one person's."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from msvcl_core.exam.image import Identity, ImageInfo, Kind, Side, View

_SLOTS = [(Side.RIGHT, View.CC), (Side.LEFT, View.CC), (Side.RIGHT, View.MLO), (Side.LEFT, View.MLO)]


@dataclass(frozen=True)
class Exam:
    """One study of one person."""

    key: tuple[str, str]  # patient, study
    images: tuple[ImageInfo, ...]  # RCC, LCC, RMLO, LMLO, then the rest; in each, the one that hangs is first
    copies: tuple[ImageInfo, ...] = ()  # further files of an image that is in `images`

    def at(self, side: Side, view: View) -> tuple[ImageInfo, ...]:
        """What can hang in one slot. A raw image does so only where nothing else can."""
        here = [i for i in self.images if i.side is side and i.view is view and i.kind is not Kind.OTHER]
        return tuple([image for image in here if image.kind is not Kind.RAW] or here)

    def name_of(self, image: ImageInfo) -> str:
        """Tells a repeat from the image that hangs: "LCC 2 of 3"."""
        side, view = image.side, image.view
        repeats = self.at(side, view) if side and view and view is not View.OTHER else ()
        place = f" {repeats.index(image) + 1} of {len(repeats)}" if image in repeats[1:] else ""
        return image.label + place

    @property
    def readable(self) -> tuple[ImageInfo, ...]:
        """All images but the raw twins of others."""
        processed = {(i.side, i.view, i.view_name) for i in self.images if i.kind is not Kind.RAW}
        return tuple(
            i for i in self.images if i.kind is not Kind.RAW or (i.side, i.view, i.view_name) not in processed
        )

    @property
    def identity(self) -> Identity:
        return self.images[0].identity

    @property
    def taken(self) -> datetime | None:
        return min((image.taken for image in self.images if image.taken), default=None)


class Match(Enum):
    SAME = auto()
    CONFLICT = auto()  # the ID agrees but something else does not: ask the reader
    OTHER = auto()


def group_exams(images: Iterable[ImageInfo]) -> list[Exam]:
    """In the order of each exam's first image."""
    groups: dict[tuple[str, str], list[ImageInfo]] = defaultdict(list)
    for image in images:
        groups[image.patient, image.study].append(image)
    return [_exam(key, group) for key, group in groups.items()]


def paired_views(images: Sequence[ImageInfo]) -> list[tuple[int, int]]:
    """The places of the CC and the MLO that hang first, for each breast that has both."""
    place = {image: index for index, image in enumerate(images)}
    return [
        (place[cc[0]], place[mlo[0]])
        for exam in group_exams(images)
        for side in Side
        if (cc := exam.at(side, View.CC)) and (mlo := exam.at(side, View.MLO))
    ]


def match_patient(one: Identity, other: Identity) -> Match:
    if not one.patient_id or one.patient_id != other.patient_id:
        return Match.OTHER
    if (one.issuer, one.birth_date) != (other.issuer, other.birth_date):
        return Match.CONFLICT
    # Without a birth date only the name tells two people with one ID apart.
    return Match.SAME if one.birth_date or one.name == other.name else Match.CONFLICT


def priors_of(exam: Exam, exams: Iterable[Exam]) -> list[tuple[Exam, Match]]:
    """Earlier exams that are, or may be, of the same person. Newest first."""
    now = exam.taken
    earlier = [other for other in exams if now and other.taken and other.taken < now]
    earlier.sort(key=lambda other: other.taken or datetime.min, reverse=True)
    matches = [(other, match_patient(exam.identity, other.identity)) for other in earlier]
    return [(other, match) for other, match in matches if match is not Match.OTHER]


def _exam(key: tuple[str, str], images: list[ImageInfo]) -> Exam:
    # Careless anonymisers give different images one UID, so the UID alone does not make a copy.
    files: dict[object, list[ImageInfo]] = defaultdict(list)
    sound = {image.uid: image for image in images if not image.damage}
    for image in images:
        whole = sound.get(image.uid, image)
        # Damage can take side and view away, but not change them.
        if not (image.damage and image.side in (None, whole.side) and image.view in (None, whole.view)):
            whole = image
        files[whole.uid, whole.side, whole.view, whole.kind, whole.taken].append(image)
    for same in files.values():
        # A smaller copy may be cut off, or lossy. Copying lengthens a name: "RCC (1)".
        same.sort(key=lambda image: (bool(image.damage), -image.file_bytes, len(image.path.name)))
    copies = [copy for same in files.values() for copy in same[1:]]
    newest_first = sorted((same[0] for same in files.values()), key=_recency, reverse=True)
    return Exam(key, tuple(sorted(newest_first, key=_rank)), tuple(copies))


def _recency(image: ImageInfo) -> tuple[datetime, int, int]:
    return image.taken or datetime.min, image.series_number, image.instance_number


def _rank(image: ImageInfo) -> tuple[int, int, bool, int]:
    position = (image.side, image.view)
    slot = _SLOTS.index(position) if position in _SLOTS else len(_SLOTS)
    return slot, list(Kind).index(image.kind), image.refusal is not None, len(image.modifiers)
