"""The sealed record of a signature. Reports, exports and labels are made from it, and from nothing else."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from msvcl_app.reading.draft import Conclusion, Draft
from msvcl_app.reading.lesion import Category, Lesion, Stamp, Verdict
from msvcl_app.reading.suggestions import suggestions
from msvcl_core.exam.findings import ExamResult, ModelId, Status
from msvcl_core.exam.grouping import Exam
from msvcl_core.exam.image import ImageId, ImageInfo
from msvcl_core.exam.scores import of_readable


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """All that a reading says at one moment. It refers to nothing that can change."""

    images: tuple[ImageInfo, ...]  # with the patient and the study as they were
    result: ExamResult | None = None  # as the model gave it
    model: ModelId | None = None  # at the threshold that the reader chose
    touched: tuple[Lesion, ...] = ()  # by the reader
    untouched: tuple[Lesion, ...] = ()  # the model's others from that threshold up
    conclusion: Conclusion = field(default_factory=Conclusion)
    seen: frozenset[ImageId] = frozenset()
    compared: frozenset[str] = frozenset()
    marks_seen: bool = False

    @staticmethod
    def of(draft: Draft, images: tuple[ImageInfo, ...], model: ModelId | None) -> "Snapshot":
        """`model` is that of the draft's result, at the reader's threshold."""
        moved = model and draft.result and model.threshold != draft.result.model.threshold
        return Snapshot(
            images=images,
            result=draft.result,
            model=model,
            touched=draft.lesions,
            untouched=tuple(suggestions(draft, draft.result, model.threshold if model and moved else None)),
            conclusion=draft.conclusion,
            seen=draft.seen,
            compared=draft.compared,
            marks_seen=draft.marks_seen,
        )

    @staticmethod
    def of_model(exam: Exam, result: ExamResult) -> "Snapshot":
        """What the model alone says."""
        return Snapshot.of(Draft(result=of_readable(exam, result)), exam.readable, result.model)

    @cached_property
    def by_id(self) -> dict[ImageId, ImageInfo]:
        return {image.id: image for image in self.images}

    @property
    def lesions(self) -> list[Lesion]:
        return sorted([*self.touched, *self.untouched], key=lambda lesion: lesion.number)

    @property
    def findings(self) -> list[Lesion]:
        return [lesion for lesion in self.touched if lesion.verdict is Verdict.CONFIRMED]

    @property
    def standing(self) -> list[Lesion]:
        return [lesion for lesion in self.lesions if lesion.verdict is not Verdict.REJECTED]

    @property
    def reviewed(self) -> bool:
        return bool(self.touched) or self.conclusion != Conclusion()

    @property
    def unexplained(self) -> bool:
        """The reader saw something, and did not say where."""
        return self.conclusion.assessment not in (None, Category.C1, Category.C2) and not self.findings

    @property
    def aided(self) -> bool:
        """Whether the reader saw our model's marks. `marks_seen` also counts another system's."""
        analysed = self.result is None or len(self.failures) < len(self.images)
        return self.marks_seen and self.model is not None and analysed

    @cached_property
    def failures(self) -> dict[ImageId, str]:
        """Why images were not analysed."""
        if self.result is None:
            return dict.fromkeys(self.by_id, "The reading holds no result of the model.")
        return {i.image_id: i.reason or "" for i in self.result.images if i.status is not Status.ANALYSED}


class ReaderRole(StrEnum):
    ONLY = "only"
    FIRST = "first"
    SECOND = "second"
    ARBITER = "arbiter"


@dataclass(frozen=True, kw_only=True)
class SignedReading(Snapshot):
    id: str
    reading: str  # the same on a report and its addenda
    supersedes: str | None = None  # the `id` of the signature before
    stamp: Stamp
    role: ReaderRole = ReaderRole.ONLY
    report: str
    # None for an image that could not be decoded, and for all that were signed in format 1.
    pixel_digests: dict[ImageId, str | None]


class ReadingState(StrEnum):
    UNREAD = "unread"
    STARTED = "started"
    SIGNED = "signed"
    AMENDING = "amending"
    CHANGED = "changed"  # in the worklist: signed, but its files have changed since
    DAMAGED = "damaged"  # in the worklist: what is stored of it cannot be read


@dataclass(frozen=True)
class Reading:
    """One exam's signatures, oldest first, and its draft."""

    id: str
    draft: Draft = field(default_factory=Draft)
    signed: tuple[SignedReading, ...] = ()
    revision: int = 0  # how often it has been stored

    @property
    def state(self) -> ReadingState:
        if self.signed:
            return ReadingState.AMENDING if self.draft.amending else ReadingState.SIGNED
        return ReadingState.STARTED if self.draft.started else ReadingState.UNREAD


def as_signed(signed: tuple[SignedReading, ...]) -> Draft:
    """The draft that an addendum starts from."""
    last = signed[-1]
    return Draft(
        images=last.images,
        result=last.result,
        lesions=last.touched,
        suggestion_numbers={lesion.id: lesion.number for lesion in last.untouched},
        signed_numbers={lesion.id: lesion.number for each in signed for lesion in each.touched},
        conclusion=last.conclusion,
        seen=last.seen,
        compared=last.compared,
        marks_seen=last.marks_seen,
    )
