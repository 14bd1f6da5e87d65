"""What readers did with the model's marks, by month and scanner."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto

from msvcl_app.reading.lesion import Lesion, Verdict
from msvcl_app.reading.location import result_for
from msvcl_app.reading.signed import SignedReading
from msvcl_core.exam.findings import FindingKind
from msvcl_core.exam.image import ImageInfo


class Count(Enum):
    EXAMS = auto()
    ACCEPTED = auto()
    REJECTED = auto()
    ADDED = auto()
    UNREVIEWED = auto()


COUNTS = {
    "Exams": Count.EXAMS,
    "Accepted": Count.ACCEPTED,
    "Rejected": Count.REJECTED,
    "Added": Count.ADDED,
    "Unreviewed": Count.UNREVIEWED,
}
RATES = {"Rejected per exam": Count.REJECTED, "Added per exam": Count.ADDED}


def scanner_of(image: ImageInfo) -> str:
    return image.identity.unit or image.vendor or "unknown"


def drift(readings: Iterable[SignedReading]) -> list[list[str]]:
    """Rows of scanner, month of the exam, model, COUNTS and RATES. Unaided readings say nothing of it."""
    tallies: defaultdict[tuple[str, str, str], Counter[Count]] = defaultdict(Counter)
    for signed in readings:
        image = signed.images[0]
        if signed.aided and signed.model and not image.phantom:
            month = f"{image.taken or signed.stamp.time:%Y-%m}"
            tally = tallies[scanner_of(image), month, f"{signed.model.name} {signed.model.version}"]
            tally[Count.EXAMS] += 1
            tally.update(filter(None, (_count_of(lesion, signed) for lesion in signed.lesions)))
    return [
        [
            *key,
            *(str(tally[name]) for name in COUNTS.values()),
            *(f"{tally[name] / tally[Count.EXAMS]:.2f}" for name in RATES.values()),
        ]
        for key, tally in sorted(tallies.items())
    ]


def _count_of(lesion: Lesion, signed: SignedReading) -> Count | None:
    if lesion.score is None:
        return Count.ADDED if _was_sought(lesion, signed) and lesion.verdict is Verdict.CONFIRMED else None
    return {Verdict.CONFIRMED: Count.ACCEPTED, Verdict.REJECTED: Count.REJECTED}.get(
        lesion.verdict, Count.UNREVIEWED
    )


def _was_sought(lesion: Lesion, signed: SignedReading) -> bool:
    """The model can miss only what it searches for."""
    if lesion.kind is FindingKind.CALCIFICATIONS:
        results = (result_for(mark.image, signed.result) for mark in lesion.marks)
        return any(found and found.calcifications is not None for found in results)
    return lesion.kind is FindingKind.MASS
