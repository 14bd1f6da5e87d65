"""Chooses on `val` the scores from which marks are shown or faint, and the exam's bands."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from msvcl_core.analysis.grading import BENIGN_SUSPICION
from msvcl_core.analysis.manifest import BandShare, Calibration, OperatingPoint
from msvcl_core.exam.findings import Band, Bands, ExamResult, ModelId
from msvcl_training.evaluation.estimators import Patients
from msvcl_training.evaluation.marks import Case, Curve, froc
from msvcl_training.evaluation.metrics import values
from msvcl_training.evaluation.screening import screening_figures
from msvcl_training.model.calibrate import ObservedCase, annotated_cases, results_of
from msvcl_training.preset import Preset

ENOUGH_NORMALS = 50  # mass-free images, to choose a threshold on
ENOUGH_FOR_A_SHARE = 20  # cancers, or exams
CLEAR_GAIN = 0.05  # of sensitivity: a smaller one on `val` is often chance
STRICTEST = 0.4  # the strictest operating point's rate of marks, as a share of the default's
HIGH_NORMALS = 0.02  # the share of normal images that may put their exam in the high band


@dataclass(frozen=True)
class Thresholds:
    shown: float
    faint: float
    points: tuple[OperatingPoint, ...] = ()
    bands: Bands | None = None


class Validation:
    """What one model makes of the validation images, at any threshold."""

    def __init__(self, cases: Sequence[ObservedCase], calibration: Calibration) -> None:
        self._cases, self._calibration = cases, calibration
        boxed = [case for case in self._judged(1) if case.sample.annotated] if annotated_cases(cases) else []
        self.curve = froc((case.result.masses, case.sample.masses) for case in boxed)
        normals = [case.result for case in boxed if not case.sample.masses and not case.sample.has_cancer]
        self._normals = normals if len(normals) >= ENOUGH_NORMALS else []
        self._on_normals = np.array([mass.score for result in self._normals for mass in result.masses])

    def thresholds(self, preset: Preset, at_most: float = 1) -> Thresholds | None:
        """None from too few masses. `at_most` bounds the threshold for shown marks."""
        if not len(self.curve.threshold):
            return None
        rates, rate = self.curve.false_per_image, preset.false_per_image
        if self._normals and preset.marks_per_normal_image:
            rates = np.array([self._marks_per_normal(threshold) for threshold in self.curve.threshold])
            rate = preset.marks_per_normal_image

        def lowest_within(most: float) -> float:
            return float(self.curve.threshold[rates <= most].min(initial=self.curve.threshold[0]))

        shown = min(lowest_within(rate), at_most)
        looser = np.geomspace(rate, max(preset.faint_per_image, rate), 4)[1:]
        every = {lowest_within(STRICTEST * rate), shown, *map(lowest_within, looser)}
        points = tuple(map(self._point, sorted(every, reverse=True)))
        return Thresholds(shown, min(every), points, self._bands(shown))

    def band_shares(self, bands: Bands | None) -> dict[Band, BandShare]:
        """Empty from too few exams of either kind."""
        figures = self._screening(1, bands)["bands"]
        if bands is None or min(figures["normals"], figures["cancers"]) < ENOUGH_FOR_A_SHARE:
            return {}
        return {
            band: BandShare(normals=figures[f"normals_{band}"], cancers=figures[f"cancers_{band}"])
            for band in Band
        }

    def _bands(self, shown: float) -> Bands | None:
        if not self._normals:
            return None
        high = np.quantile([result.suspicion or 0 for result in self._normals], 1 - HIGH_NORMALS)
        return bands_for(shown, float(high))

    def _marks_per_normal(self, threshold: float) -> float:
        return float((self._on_normals >= threshold).sum() / len(self._normals))

    def _point(self, threshold: float) -> OperatingPoint:
        shown, cancers = self.curve.threshold >= threshold, self._screening(threshold)["cancers"]
        return OperatingPoint(
            threshold=threshold,
            sensitivity=round(float(self.curve.sensitivity[shown].max(initial=0)), 3),
            false_per_image=round(float(self.curve.false_per_image[shown].max(initial=0)), 2),
            marks_per_normal_image=round(self._marks_per_normal(threshold), 2) if self._normals else None,
            cancers_found=cancers["found"] if cancers["lesions"] >= ENOUGH_FOR_A_SHARE else None,
        )

    def _screening(self, threshold: float, bands: Bands | None = None) -> dict[str, Any]:
        """As `evaluate` would give them."""
        cases = self._judged(threshold, bands)
        patients = Patients(case.patient for case in cases)
        return values(screening_figures(cases, patients), patients)

    def _judged(self, threshold: float, bands: Bands | None = None) -> list[Case]:
        exams = defaultdict(list)
        for case, result in zip(
            self._cases, results_of(self._cases, self._calibration, threshold), strict=True
        ):
            # A review's labels can be a model's, so they fit scores but measure nothing.
            sample = replace(case.sample, annotated=False, masses=()) if case.sample.review else case.sample
            exams[sample.image.patient, sample.image.study].append((sample, result))
        model = ModelId("", "", threshold, bands=bands)
        return [
            Case(sample, result, ExamResult(model, tuple(result for _, result in exam), None))
            for exam in exams.values()
            for sample, result in exam
        ]


def bands_for(shown: float, high: float) -> Bands:
    """An exam with a shown mark is never low, and one without is never high."""
    return Bands(intermediate=BENIGN_SUSPICION * shown, high=max(high, shown))


def threshold_to_match(old: Curve, old_threshold: float, new: Curve) -> float:
    """What costs no masses: the old rate of false marks, or a lower one if clearly more are found."""
    shown = old.threshold >= old_threshold
    finds_more = new.sensitivity > old.sensitivity[shown].max(initial=0) + CLEAR_GAIN
    rate = new.false_per_image[finds_more].min(initial=old.false_per_image[shown].max(initial=0))
    return float(new.threshold[new.false_per_image <= rate].min(initial=1))
