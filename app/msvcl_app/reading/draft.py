"""The part of a reading that can still change."""

from dataclasses import dataclass, field

from msvcl_app.reading.lesion import Category, Lesion, LesionId, Verdict
from msvcl_core.exam.findings import DensityCategory, ExamResult
from msvcl_core.exam.image import ImageId, ImageInfo


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    assessment: Category | None = None
    density: DensityCategory | None = None
    recommendation: str = ""
    text: str | None = None  # the reader's wording of the findings; None: the drafted one stands
    drafted: str = ""  # the wording that `text` began as, to tell when the findings have moved on
    addendum: str = ""  # why a signed reading is being changed


@dataclass(frozen=True, kw_only=True)
class Draft:
    images: tuple[ImageInfo, ...] = ()  # those that it is made on, also if some are not open now
    result: ExamResult | None = None  # the one that the lesions were edited beside
    lesions: tuple[Lesion, ...] = ()  # only those that the reader has touched
    # The suggestions' numbers at the last edit, and every number that was ever signed. Neither moves.
    suggestion_numbers: dict[LesionId, int] = field(default_factory=dict)
    signed_numbers: dict[LesionId, int] = field(default_factory=dict)
    conclusion: Conclusion = field(default_factory=Conclusion)
    amending: bool = False
    seen: frozenset[ImageId] = frozenset()  # the images that have been on screen as originals
    compared: frozenset[str] = frozenset()  # the dates of the priors that have been on screen
    marks_seen: bool = False  # whether the model's output has been on screen

    @property
    def started(self) -> bool:
        return bool(self.lesions) or self.conclusion != Conclusion()

    @property
    def findings(self) -> tuple[Lesion, ...]:
        return tuple(lesion for lesion in self.lesions if lesion.verdict is Verdict.CONFIRMED)
