"""A reading: what a person decided about one exam. The model's own output is stored apart, untouched."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from msvcl_core.exam.findings import Birads, DensityCategory, ModelId, Rating
from msvcl_core.exam.geometry import Box, Point


class LesionKind(StrEnum):
    MASS = "mass"
    CALCIFICATIONS = "calcifications"
    DISTORTION = "distortion"
    ASYMMETRY = "asymmetry"
    NODE = "lymph node"


class Verdict(StrEnum):
    FAINT = "faint"  # below the threshold. It is no finding, and is never stored, until a reader takes it up
    SUGGESTED = "suggested"  # by the model, and nobody has reviewed it
    CONFIRMED = "confirmed"
    REJECTED = "rejected"


class Category(StrEnum):
    """A reader's BI-RADS category, of one lesion or of the exam."""

    C0 = "0"
    C1 = "1"
    C2 = "2"
    C3 = "3"
    C4 = "4"
    C4A = "4A"
    C4B = "4B"
    C4C = "4C"
    C5 = "5"
    C6 = "6"


class ReadingState(StrEnum):
    UNREAD = "unread"
    STARTED = "started"
    SIGNED = "signed"
    AMENDING = "amending"
    NEW_IMAGES = "new images"  # in the worklist: signed, but without some of the images that it has now


@dataclass(frozen=True)
class Mark:
    """A lesion's outline in one image, in stored pixels."""

    image: str  # ImageInfo.uid
    box: Box
    proposed: Box | None = None  # the model's box that it began as; None if the reader drew it


@dataclass(frozen=True)
class Stamp:
    reader: str
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Lesion:
    number: int  # as on screen and in the report; unique within an exam
    marks: tuple[Mark, ...]  # one, or a CC and an MLO mark of one breast
    kind: LesionKind = LesionKind.MASS
    verdict: Verdict = Verdict.SUGGESTED
    category: Category | None = None  # the reader's
    rating: Rating | None = None  # the model's
    score: float | None = None  # the model's confidence in its best mark; None if the reader found it
    reviewed: Stamp | None = None

    @property
    def suggestion(self) -> Rating | None:
        """The rating that may be shown. The model rates masses only, and a faint mark has no category."""
        if self.rating is None or self.kind is not LesionKind.MASS or self.verdict is Verdict.FAINT:
            return None
        # 0.1.0 stored categories that did not follow from their probability.
        return Rating(Birads.of_risk(self.rating.malignancy), self.rating.malignancy)

    def mark_in(self, image: str) -> Mark | None:
        return next((mark for mark in self.marks if mark.image == image), None)


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    assessment: Category | None = None
    density: DensityCategory | None = None
    recommendation: str = ""
    text: str | None = None  # the reader's wording of the findings; None: the draft stands
    drafted: str = ""  # the draft that `text` began as, to tell when the findings have moved on
    addendum: str = ""  # why a signed reading is being changed


@dataclass(frozen=True, kw_only=True)
class Signature:
    """What was signed, frozen. The first is the report, and later ones are its addenda."""

    stamp: Stamp
    marks_seen: bool
    model: ModelId | None
    images: frozenset[str]
    report: str
    lesions: tuple[Lesion, ...]
    conclusion: Conclusion


@dataclass(frozen=True, kw_only=True)
class Reading:
    lesions: tuple[Lesion, ...] = ()  # only those that the reader has touched
    conclusion: Conclusion = Conclusion()
    signatures: tuple[Signature, ...] = ()
    amending: bool = False
    seen: frozenset[str] = frozenset()  # the images that have been on screen as originals
    compared: frozenset[str] = frozenset()  # the dates of the priors that have been on screen
    marks_seen: bool = False  # whether the model's output has been on screen
    model: ModelId | None = None  # whose results it was made with, and threshold last used

    @property
    def state(self) -> ReadingState:
        if self.signatures:
            return ReadingState.AMENDING if self.amending else ReadingState.SIGNED
        started = self.lesions or self.conclusion != Conclusion()
        return ReadingState.STARTED if started else ReadingState.UNREAD

    @property
    def confirmed(self) -> tuple[Lesion, ...]:
        return tuple(lesion for lesion in self.lesions if lesion.verdict is Verdict.CONFIRMED)


@dataclass(frozen=True)
class ForeignMark:
    """Another CAD system's mark, in stored pixels. It is drawn, and never reviewed or reported."""

    image: str
    outline: tuple[Point, ...]  # a single point where that system gave only a centre
    label: str
