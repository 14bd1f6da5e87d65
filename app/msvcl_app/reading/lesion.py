"""A lesion: one thing in a breast, outlined by a mark in one view or in two."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NewType
from uuid import uuid4

from msvcl_core.exam.findings import Birads, FindingKind, Rating
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.exam.image import ImageId

LesionId = NewType("LesionId", str)


def new_lesion_id() -> LesionId:
    return LesionId(uuid4().hex)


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


@dataclass(frozen=True)
class GroupShape:
    """A group of calcifications as the model found it, in stored pixels."""

    outline: tuple[Point, ...]
    specks: tuple[Point, ...]
    extent_mm: float


@dataclass(frozen=True)
class Mark:
    """A lesion's outline in one image, in stored pixels."""

    image: ImageId
    box: Box
    proposed: Box | None = None  # the model's box that it began as; None if the reader drew it
    slice: int | None = None  # from 1, in the volume of the same view
    proposed_kind: FindingKind = FindingKind.MASS  # a mass and the group in it can have one box
    group: GroupShape | None = None  # None once the reader has reshaped it, or calls it something else

    @property
    def outline(self) -> tuple[Point, ...]:
        """A closed line: its last point is its first."""
        x0, y0, x1, y1 = self.box
        corners = Point(x0, y0), Point(x1, y0), Point(x1, y1), Point(x0, y1)
        points = self.group.outline if self.group else corners
        return (*points, points[0])


@dataclass(frozen=True)
class Stamp:
    reader: str
    time: datetime


@dataclass(frozen=True, kw_only=True)
class Lesion:
    id: LesionId  # the same in every addendum, so pathology hangs on it
    number: int  # as on screen and in the report; unique within an exam, and 0 on a faint lesion
    marks: tuple[Mark, ...]  # one, or a CC and an MLO mark of one breast
    kind: FindingKind = FindingKind.MASS
    verdict: Verdict = Verdict.SUGGESTED
    category: Category | None = None  # the reader's
    rating: Rating | None = None  # the model's
    score: float | None = None  # the model's confidence in its best mark; None if the reader found it
    reviewed: Stamp | None = None

    @property
    def shown_rating(self) -> Rating | None:
        """The model rates masses only, and a faint mark has no category."""
        if self.rating is None or self.kind is not FindingKind.MASS or self.verdict is Verdict.FAINT:
            return None
        # 0.1.0 stored categories that did not follow from their probability.
        return Rating(Birads.of_risk(self.rating.malignancy), self.rating.malignancy)

    def mark_in(self, image: ImageId) -> Mark | None:
        return next((mark for mark in self.marks if mark.image == image), None)


@dataclass(frozen=True)
class ForeignMark:
    """Another CAD system's mark, in stored pixels. It is drawn, and never reviewed or reported."""

    image: str  # its SOP Instance UID
    outline: tuple[Point, ...]  # a single point where that system gave only a centre
    label: str
