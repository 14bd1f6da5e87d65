"""Do the generators change the look, and keep the anatomy? Measured on `val`."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from msvcl_core.analysis.device import make_fast
from msvcl_core.analysis.weights import with_weights
from msvcl_core.exam.geometry import Box
from msvcl_core.networks.detector import Detector
from msvcl_core.networks.patches import PicturesInMemory, download
from msvcl_training.augment.restyled import RestyledPictures
from msvcl_training.engine import atomic, processes
from msvcl_training.engine.cache import CachedBreast
from msvcl_training.engine.progress import chunked, say
from msvcl_training.engine.run import Run
from msvcl_training.evaluation.marks import froc
from msvcl_training.styles import judge
from msvcl_training.styles.sheet import contact_sheet
from msvcl_training.styles.stage import styled_vendors

REPORT_FILE, SHEET_FILE = "styles.json", "styles.png"
PATCHES_PER_IMAGE = 8


class _Mark(NamedTuple):
    box: Box
    score: float


def report_styles(run: Run, restyled: RestyledPictures, detector: Detector | None) -> dict[str, Any]:
    """Writes the contact sheet and the figures into the run's folder."""
    vendors = styled_vendors(run)
    weights = (
        run.folder.train("judge", lambda: judge.JudgeTask(vendors, run.cache.at(restyled.pixel_mm)))
        if len(vendors) > 1
        else None
    )

    def measure() -> dict[str, Any]:
        figures: dict[str, Any] = {"passes_as": {}, "sensitivity": {}}
        if weights:
            network = with_weights(lambda: judge.Judge(len(vendors)), weights)
            make_fast(network, run.device, torch.float32)
            figures["passes_as"] = _passing_rates(run, restyled, network, list(vendors))
        annotated = [breast for breast in run.validation if breast.sample.annotated]
        if detector and any(breast.sample.masses for breast in annotated):
            figures["sensitivity"] = {
                style or "original": _sensitivity(run, restyled, detector, annotated, style)
                for style in (None, *restyled.names)
            }
        atomic.write(run.folder.path / SHEET_FILE, contact_sheet(run, restyled))
        atomic.write(run.folder.path / REPORT_FILE, json.dumps(figures, indent=1).encode())
        return figures

    figures = processes.by_leader(measure)
    for source, rates in figures["passes_as"].items():
        said = ", ".join(f"{target} {rate:.0%}" for target, rate in rates.items())
        say(f"Patches of {source}, shown in each style, pass as it: {said}")
    for style, sensitivity in figures["sensitivity"].items():
        say(f"Detector alone at one false mark per image, {style}: {sensitivity:.1%} of masses")
    return figures


def _in_style(
    run: Run, restyled: RestyledPictures, breasts: Sequence[CachedBreast], style: str | None, pixel_mm: float
) -> PicturesInMemory:
    pictures = [
        restyled.picture(one.index, style, pixel_mm)
        if style
        else download(run.cache.at(pixel_mm).picture(one.index))
        for one in breasts
    ]
    return PicturesInMemory(pictures, pixel_mm, run.device)


@torch.inference_mode()
def _passing_rates(
    run: Run, restyled: RestyledPictures, network: judge.Judge, vendors: list[str]
) -> dict[str, dict[str, float]]:
    """Source by target. Where they are the same, it is the judge's accuracy on real patches."""
    rates: dict[str, dict[str, float]] = {}
    for source in vendors:
        breasts = [breast for breast in run.validation if breast.image.vendor == source]
        for target in vendors if breasts else ():
            random, verdicts = np.random.default_rng(0), []
            for breast in breasts:
                flat = _in_style(run, restyled, [breast], target, restyled.pixel_mm).at(restyled.pixel_mm)
                patches = judge.patches_inside(flat, np.zeros(PATCHES_PER_IMAGE, np.intp), random)
                verdicts += network(patches).argmax(1).tolist()
            rates.setdefault(source, {})[target] = verdicts.count(vendors.index(target)) / len(verdicts)
    return rates


@torch.inference_mode()
def _sensitivity(
    run: Run,
    restyled: RestyledPictures,
    detector: Detector,
    breasts: Sequence[CachedBreast],
    style: str | None,
) -> float:
    images = []
    for chunk in chunked(breasts, f"Detecting in the {style or 'original'} style"):
        pictures = _in_style(run, restyled, chunk, style, detector.settings.pixel_mm)
        for breast, found in zip(chunk, detector.find(pictures, range(len(chunk))), strict=True):
            boxes = breast.transform.boxes_to_stored(found.boxes_mm)
            marks = [_Mark(Box(*box), logit) for box, logit in zip(boxes, found.logits, strict=True)]
            images.append((marks, breast.sample.masses))
    curve = froc(images)
    return float(curve.sensitivity[curve.false_per_image <= 1].max(initial=0))
