"""One image of a data set, with its labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from statistics import mean

from msvcl_core.exam.findings import RISK_OF, Birads, DensityCategory
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.grouping import paired_views
from msvcl_core.exam.image import ImageInfo
from msvcl_core.splits import Split

# A plain 4 is a partial label. 0, 1 and 6 say nothing about how suspicious a mass looks.
CATEGORIES_OF: dict[str, set[Birads]] = {rating.value: {rating} for rating in Birads} | {
    "2": {Birads.LOWER},
    "3": {Birads.LOWER},
    "4": {Birads.B4A, Birads.B4B, Birads.B4C},
}
APART_IOU = 0.05  # boxes that overlap less are of different places


class Verdict(StrEnum):
    """On one place of an image whose masses have no boxes of their own."""

    MASS = "mass"
    NOT_A_MASS = "not_a_mass"
    UNSURE = "unsure"


class GroupVerdict(StrEnum):
    """On one place that may hold a group of calcifications."""

    GROUP = "group"
    NOT_A_GROUP = "not_a_group"  # tissue, or calcium that is typically benign
    UNSURE = "unsure"


@dataclass(frozen=True, kw_only=True)
class LabelledGroup:
    box: Box  # stored pixels
    malignant: bool | None = None
    verdict: GroupVerdict | None = None  # of a review, which is for training alone


@dataclass(frozen=True, kw_only=True)
class LabelledMass:
    box: Box  # stored pixels
    lesion: str = ""  # the same in both views of one mass; empty if unknown
    birads: str = ""  # "0" to "6", "4A" to "4C", "2-3", or empty
    malignant: bool | None = None
    shape: str = ""  # lower case, several joined by "-"
    margins: str = ""

    @property
    def categories(self) -> set[Birads]:
        """Those of the model's that its label allows."""
        return CATEGORIES_OF.get(self.birads, set())

    @property
    def risk(self) -> float | None:
        """Its pathology. Where there is none, its category's usual risk stands in."""
        if self.malignant is not None:
            return float(self.malignant)
        return mean(RISK_OF[category] for category in self.categories) if self.categories else None


@dataclass(frozen=True, kw_only=True)
class Sample:
    image: ImageInfo  # `vendor` is the domain; `patient` is unique across data sets
    source: str  # the data set's name
    split: Split
    annotated: bool = False  # every mass has a box, so the rest of the image is a negative
    masses: tuple[LabelledMass, ...] = ()
    density: DensityCategory | None = None
    landmarks: Path | None = None  # a PNG as large as the image: 1 on the muscle, 2 on the nipple
    breast_malignant: bool | None = None
    breast_birads: str = ""  # as a mass's, but of the whole breast
    review: tuple[tuple[Verdict, LabelledMass], ...] = ()  # for training alone: no figure rests on it
    places: tuple[LabelledGroup, ...] = ()  # the rows of tables of calcifications
    groups_annotated: bool = False  # every group has a box
    groups_reviewed: bool = False  # a review of its data set lists every place that may hold one

    @property
    def groups(self) -> list[LabelledGroup]:
        """Those that figures can rest on."""
        return [place for place in self.places if place.verdict is None]

    @property
    def may_hold_groups(self) -> bool:
        return any(place.verdict is not GroupVerdict.NOT_A_GROUP for place in self.places)

    @property
    def free_of_groups(self) -> bool:
        """Readers seldom outline the calcifications of a cancer that they have boxed as a mass."""
        known = self.groups_reviewed or (self.groups_annotated and not self.has_cancer)
        return known and not self.may_hold_groups

    def reviewed_as(self, verdict: Verdict) -> list[LabelledMass]:
        return [place for its_verdict, place in self.review if its_verdict is verdict]

    def is_unsure_of(self, box: Box) -> bool:
        return any(box.iou(place.box) >= APART_IOU for place in self.reviewed_as(Verdict.UNSURE))

    @property
    def breast_key(self) -> object:
        """The same for the views of one breast at one visit."""
        image = self.image
        return (image.patient, image.study, image.side) if image.side else image.path

    @property
    def labelled(self) -> bool:
        """Whether it has anything to score a model against."""
        return (
            self.annotated
            or self.density is not None
            or self.breast_malignant is not None
            or self.groups_annotated
        )

    @property
    def has_cancer(self) -> bool:
        return bool(self.breast_malignant) or any(mass.malignant for mass in self.masses)

    @property
    def lesions(self) -> set[str]:
        return {mass.lesion for mass in self.masses if mass.lesion}


def view_pairs(samples: Iterable[Sample]) -> list[tuple[Sample, Sample]]:
    """The CC and MLO image of each breast that has both, paired as in analysis."""
    listed = list(samples)
    return [(listed[cc], listed[mlo]) for cc, mlo in paired_views([sample.image for sample in listed])]
