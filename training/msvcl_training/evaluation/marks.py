"""Which marks hit which true masses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from msvcl_core.exam.findings import Calcifications, ExamResult, ImageResult, Mass, Status
from msvcl_core.exam.geometry import Box
from msvcl_training.samples import LabelledMass, Sample

HIT_IOU = 0.2  # the usual rule of the mass detection literature


class ScoredBox(Protocol):
    @property
    def box(self) -> Box: ...

    @property
    def score(self) -> float: ...


M = TypeVar("M", bound=ScoredBox)


def assign(
    marks: Iterable[M], masses: Sequence[LabelledMass], iou: float = HIT_IOU
) -> list[tuple[M, LabelledMass | None]]:
    """Each mark, best score first, with the mass that it hits. A second mark on a mass is false."""
    unfound = list(masses)
    pairs: list[tuple[M, LabelledMass | None]] = []
    for mark in sorted(marks, key=lambda mark: mark.score, reverse=True):
        overlaps = [mark.box.iou(mass.box) for mass in unfound]
        best = max(overlaps, default=-1.0)
        pairs.append((mark, unfound.pop(overlaps.index(best)) if best >= iou else None))
    return pairs


class Curve(NamedTuple):
    """What showing every mark from a score up gives. One entry for each score, the highest first."""

    threshold: NDArray[np.float64]
    sensitivity: NDArray[np.float64]
    false_per_image: NDArray[np.float64]
    precision: NDArray[np.float64]


def froc(images: Iterable[tuple[Iterable[ScoredBox], Sequence[LabelledMass]]], iou: float = HIT_IOU) -> Curve:
    """From the marks and the true masses of each fully annotated image."""
    images = list(images)
    pairs = [pair for marks, masses in images for pair in assign(marks, masses, iou)]
    negated, rank = np.unique([-float(mark.score) for mark, _ in pairs], return_inverse=True)
    hits = np.bincount(rank, [mass is not None for _, mass in pairs]).cumsum().astype(float)
    marked = np.bincount(rank).cumsum()
    total = sum(len(masses) for _, masses in images)
    return Curve(-negated, hits / max(total, 1), (marked - hits) / max(len(images), 1), hits / marked)


@dataclass(frozen=True)
class Case:
    """An image's labels beside what the model said. An image that was not analysed has no marks."""

    sample: Sample
    result: ImageResult
    exam: ExamResult | None = None  # of all that a reader would see with it, labelled or not

    @property
    def patient(self) -> str:
        return self.sample.image.patient

    @property
    def analysed(self) -> bool:
        return self.result.status is Status.ANALYSED

    @cached_property
    def shown(self) -> list[tuple[Mass, LabelledMass | None]]:
        return assign((mark for mark in self.result.masses if mark.shown), self.sample.masses)

    @property
    def shown_groups(self) -> list[Calcifications]:
        return [group for group in self.result.calcifications or () if group.shown]

    def found(self, mass: LabelledMass) -> bool:
        return any(hit is mass for _, hit in self.shown)

    def size_mm(self, mass: LabelledMass) -> float:
        spacing = self.sample.image.spacing
        return spacing.longer_side_mm(mass.box) if spacing else float("nan")
