"""What the model says about an exam. Coordinates are stored pixels."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from msvcl_core.errors import FileContent
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.exam.image import NO_ID, ImageId, Side, View


class FindingKind(StrEnum):
    """The values are stored, and only `words` are shown."""

    MASS = "mass"
    CALCIFICATIONS = "calcifications"
    DISTORTION = "distortion"
    ASYMMETRY = "asymmetry"
    NODE = "lymph node"

    @property
    def words(self) -> str:
        return {
            FindingKind.MASS: "mass",
            FindingKind.CALCIFICATIONS: "calcifications",
            FindingKind.DISTORTION: "distortion",
            FindingKind.ASYMMETRY: "asymmetry",
            FindingKind.NODE: "lymph node",
        }[self]


class Birads(StrEnum):
    LOWER = "2-3"
    B4A = "4A"
    B4B = "4B"
    B4C = "4C"
    B5 = "5"

    @classmethod
    def of_risk(cls, risk: float) -> "Birads":
        """The category whose band of cancer risk, in the BI-RADS atlas, holds this probability."""
        if risk >= 0.95:
            return cls.B5
        bounds = {cls.LOWER: 0.02, cls.B4A: 0.10, cls.B4B: 0.50}
        return next((category for category, most in bounds.items() if risk <= most), cls.B4C)


# The middle of each category's band of cancer risk.
RISK_OF = {Birads.LOWER: 0.01, Birads.B4A: 0.06, Birads.B4B: 0.3, Birads.B4C: 0.72, Birads.B5: 0.97}


class Band(StrEnum):
    """How suspicious an exam is. Low does not mean normal."""

    LOW = "low"
    INTERMEDIATE = "intermediate"
    HIGH = "high"


@dataclass(frozen=True)
class Bands:
    """The scores from which an exam is intermediate, and high."""

    intermediate: float
    high: float

    def of(self, score: float) -> Band:
        if score >= self.high:
            return Band.HIGH
        return Band.INTERMEDIATE if score >= self.intermediate else Band.LOW


class DensityCategory(StrEnum):
    A = "A"
    B = "B"
    C = "C"
    D = "D"

    @property
    def dense(self) -> bool:
        return self in (DensityCategory.C, DensityCategory.D)


class Status(StrEnum):
    ANALYSED = "analysed"
    SKIPPED = "skipped"  # sound, but not for this model
    FAILED = "failed"  # damaged or implausible


@dataclass(frozen=True)
class Density:
    category: DensityCategory
    dense: bool


@dataclass(frozen=True)
class Rating:
    birads: Birads
    malignancy: float  # holds only for the population that the model names


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """One mark of the model's, on one image."""

    box: Box
    score: float  # how likely the mark is a real lesion; all kinds share the model's thresholds
    shown: bool
    faint: bool = False  # not shown, but among those that a reader can reveal
    link: int | None  # the same on a lesion's CC and MLO marks, unique within an exam
    birads: Birads | None  # None on a mark that is not shown, and from a model that is not calibrated
    malignancy: float | None  # that a cancer lies here; None from a model that is not calibrated
    size_mm: float
    nipple_mm: float
    chest_wall_mm: float
    kind: FindingKind = FindingKind.MASS
    slice: int | None = None  # from 1, in the volume of the same view

    @property
    def rating(self) -> Rating | None:
        return Rating(self.birads, self.malignancy) if self.birads and self.malignancy is not None else None


@dataclass(frozen=True, kw_only=True)
class Mass(Proposal):
    pass


@dataclass(frozen=True, kw_only=True)
class Calcifications(Proposal):
    """A group. It has no category and no probability of cancer, and `size_mm` is its extent."""

    specks: tuple[Point, ...]
    outline: tuple[Point, ...]  # convex, and clear of the specks
    in_mass: int | None = None  # the place, in `ImageResult.masses`, of the shown mass that it lies in
    birads: Birads | None = None
    malignancy: float | None = None
    kind: FindingKind = FindingKind.CALCIFICATIONS


class Unsearched(StrEnum):
    """Why an analysed image was not searched for calcifications."""

    NO_NETWORK = "no_network"
    TOO_COARSE = "too_coarse"
    NOT_YET = "not_yet"  # only in the result that comes ahead of the search


@dataclass(frozen=True, kw_only=True)
class ImageResult:
    path: Path
    status: Status
    uid: str = ""
    image_id: ImageId = NO_ID
    reason: str | None = None  # why it was skipped or failed
    content: FileContent | None = None  # of a file that is no image
    side: Side | None = None
    view: View | None = None
    row_mm: float | None = None
    col_mm: float | None = None
    density: Density | None = None
    nipple: Point | None = None
    chest_wall: tuple[Point, Point] | None = None  # two points on the muscle's edge, else the breast's base
    masses: tuple[Mass, ...] = ()  # best score first
    suspicion: float | None = None  # from 0 to 1, of its most suspicious place, listed in `masses` or not
    calcifications: tuple[Calcifications, ...] | None = None  # best score first; None if not searched for
    unsearched: Unsearched | None = None  # why not; None also in a result from before there was a search

    @property
    def proposals(self) -> tuple[Proposal, ...]:
        return (*self.masses, *(self.calcifications or ()))


@dataclass(frozen=True)
class ModelId:
    name: str
    version: str
    threshold: float  # marks from this score up are shown by default
    faint_threshold: float | None = None  # weaker marks, from this score up, are there on request
    bands: Bands | None = None  # None where they were not measured


@dataclass(frozen=True)
class ExamResult:
    model: ModelId
    images: tuple[ImageResult, ...]
    density: Density | None  # of the denser breast


@dataclass(frozen=True, eq=False)
class Restyled:
    """Add `change`, enlarged to the image, to its default display picture. The fine detail stays."""

    source: str  # the style that the image was taken to have
    change: NDArray[np.float32]  # coarse, in stored layout, over the whole image
