"""A cell's figures. Calibration and the threshold come from the seen vendors' `val` images alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from msvcl_core.analysis.manifest import Calibration
from msvcl_core.analysis.weights import Networks
from msvcl_core.exam.findings import Birads, ImageResult, Mass, Status
from msvcl_core.exam.geometry import Box
from msvcl_core.networks.detector import Detections, Detector
from msvcl_training.ablation.records import DETECTOR_ALONE, StartFeatures
from msvcl_training.engine.cache import CachedBreast, PictureCache
from msvcl_training.engine.run import Run
from msvcl_training.evaluation.metrics import Scores, score
from msvcl_training.model.assemble import UNTUNED
from msvcl_training.model.calibrate import ObservedCase, calibrate, observe_cases, results_of
from msvcl_training.model.thresholds import Validation
from msvcl_training.pretrain.stage import breast_features, start_weights

FEATURES_PER_VENDOR = 50
DETECTOR_FIGURES = ("masses", "ap50", "sensitivity@0.25", "sensitivity@0.5", "sensitivity@1", "sensitivity@2")


class ScoredImage(NamedTuple):
    breast: CachedBreast
    detected: Detections
    result: ImageResult | None = None  # of the whole pipeline


def all_tasks(
    networks: Networks, run: Run, scored: PictureCache
) -> tuple[list[ScoredImage], list[ScoredImage]]:
    """Of the validation images, and of the scored ones."""
    validation = [breast for breast in run.validation if breast.sample.labelled]
    cases = observe_cases(networks, run.cache, validation)
    calibration = calibrate(cases, Calibration())
    threshold = (Validation(cases, calibration).thresholds(run.preset) or UNTUNED).shown

    def scored_images(breasts: Sequence[CachedBreast], cases: Sequence[ObservedCase]) -> list[ScoredImage]:
        seen = (case.observed.seen for case in cases)
        detected = (Detections(one.boxes_mm, one.evidence[:, 0]) for one in seen)
        return list(map(ScoredImage, breasts, detected, results_of(cases, calibration, threshold)))

    return scored_images(validation, cases), scored_images(
        scored.breasts, observe_cases(networks, scored, scored.breasts)
    )


@torch.inference_mode()
def detector_alone(
    detector: Detector, run: Run, scored: PictureCache
) -> tuple[list[ScoredImage], list[ScoredImage]]:
    def scored_images(cache: PictureCache, breasts: Sequence[CachedBreast]) -> list[ScoredImage]:
        annotated = [breast for breast in breasts if breast.sample.annotated]
        return list(map(ScoredImage, annotated, detector.find(cache, [breast.index for breast in annotated])))

    return scored_images(run.cache, run.validation), scored_images(scored, scored.breasts)


def by_vendor(scored_images: Sequence[ScoredImage]) -> dict[str, Scores]:
    vendors = sorted({one.breast.image.vendor for one in scored_images})
    return {
        name: scores_of([one for one in scored_images if one.breast.image.vendor == name]) for name in vendors
    }


def scores_of(scored_images: Sequence[ScoredImage]) -> Scores:
    if not scored_images:
        return {}
    samples = [one.breast.sample for one in scored_images]
    detection = score(samples, map(_unrated, scored_images))["detection"]
    results = [one.result for one in scored_images if one.result]
    alone = {name: value for name, value in detection.items() if name in DETECTOR_FIGURES}
    return {DETECTOR_ALONE: alone} | (score(samples, results) if results else {})


def start_features(run: Run, scored: PictureCache) -> StartFeatures:
    """Of scored images, and of each patient one: her other views would be her nearest neighbours."""
    chosen: dict[str, dict[str, int]] = {}
    for place in np.random.default_rng(0).permutation(len(scored.breasts)).tolist():
        image = scored.breasts[place].image
        chosen.setdefault(image.vendor, {})[image.patient] = place
    indices = [index for some in chosen.values() for index in list(some.values())[:FEATURES_PER_VENDOR]]
    values = breast_features(run, start_weights(run), scored, indices)
    values = values / max(np.abs(values).max(), 1e-12)  # within the range of half precision
    vendors = [scored.breasts[index].image.vendor for index in indices]
    return StartFeatures(vendors=vendors, values=values.astype("<f2").tobytes())


def _unrated(scored_image: ScoredImage) -> ImageResult:
    """Only boxes and scores count in the detector's figures, so the other fields are blank."""
    boxes = scored_image.breast.transform.boxes_to_stored(scored_image.detected.boxes_mm).tolist()
    scores = expit(scored_image.detected.logits).tolist()
    masses = (replace(_BLANK, box=Box(*box), score=value) for box, value in zip(boxes, scores, strict=True))
    return ImageResult(path=scored_image.breast.image.path, status=Status.ANALYSED, masses=tuple(masses))


_BLANK = Mass(
    box=Box(0, 0, 1, 1),
    score=0,
    shown=False,
    link=None,
    birads=Birads.LOWER,
    malignancy=0,
    size_mm=0,
    nipple_mm=0,
    chest_wall_mm=0,
)
