"""Cuts masses, and plain tissue, out of their breasts, as what they add to their surroundings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from msvcl_core.imaging.transform import Floats
from msvcl_core.networks.patches import download
from msvcl_training.engine.cache import CachedBreast, PictureCache
from msvcl_training.samples import LabelledMass

FADE = (0.85, 1.45)  # where a cut-out starts and ends fading, in radii of its box's ellipse
LONGEST_MM = 45
CLEAR = 2.6  # a mass is this much brighter than its surroundings, in their standard deviations
PLAIN = 0.8  # and plain tissue at most this much
TRIES_FOR_PLAIN = 6


@dataclass(frozen=True, eq=False)
class Donor:
    excess: Floats  # centred on the box, and 0 at its edges
    size_mm: Floats  # of the box
    height: float  # of a mass above its surroundings; plain tissue takes that of its breast's mass
    picture: int  # that it was cut from
    mass: LabelledMass | None  # None: plain tissue


def cut_donors(breasts: Sequence[CachedBreast], cache: PictureCache, pixel_mm: float) -> Iterator[Donor]:
    """Each clear mass, and beside it as large a piece of its breast's plain tissue."""
    flat = cache.at(pixel_mm)
    for breast in breasts:
        random = np.random.default_rng(breast.index)
        for box, mass in zip(breast.boxes_mm, breast.sample.masses, strict=True):
            picture, size_mm = download(flat.picture(breast.index)), box[2:] - box[:2]
            excess, contrast = _excess(picture, (box[:2] + box[2:]) / 2 / pixel_mm, size_mm / pixel_mm)
            if size_mm.max() > LONGEST_MM or not contrast >= CLEAR:
                continue
            height = float(np.percentile(excess, 95))
            yield Donor(excess, size_mm, height, breast.index, mass)
            for centre in random.random((TRIES_FOR_PLAIN, 2)) * flat.sizes_mm[breast.index]:
                excess, contrast = _excess(picture, centre / pixel_mm, size_mm / pixel_mm)
                if abs(contrast) <= PLAIN and is_clear_of_labels(breast, centre[None], size_mm.max())[0]:
                    yield Donor(excess, size_mm, height, breast.index, None)
                    break


def is_clear_of_labels(breast: CachedBreast, points_mm: Floats, margin_mm: float) -> np.ndarray:
    boxes = np.concatenate([breast.boxes_mm, breast.unsure_mm])
    points = points_mm[:, None]
    near = (points > boxes[:, :2] - margin_mm) & (points < boxes[:, 2:] + margin_mm)
    return np.asarray(~np.any(np.all(near, 2), 1))


def _excess(picture: Floats, centre_px: Floats, size_px: Floats) -> tuple[Floats, float]:
    """With its contrast, which is NaN where the surroundings leave the breast."""
    half = np.ceil(size_px / 2 * FADE[1] * 1.15).astype(int)
    x, y = (np.arange(-length, length + 1) for length in half)
    left, top = centre_px.astype(int) - half
    patch = picture[max(top, 0) : top + len(y), max(left, 0) : left + len(x)]
    radii = np.hypot(x / size_px[0], y[:, None] / size_px[1]) * 2
    if patch.shape != radii.shape or (patch[radii < FADE[1]] < 0.03).mean() > 0.01:
        return patch, float("nan")
    around = ((radii > 1.05) & (patch > 0.03)).astype(np.float32)
    # The blur is wide, so a coarse grid is enough for it.
    coarse = cv2.resize(np.dstack([patch * around, around]), (24, 24), interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(cv2.GaussianBlur(coarse, (0, 0), 3.0), patch.shape[::-1])
    excess = patch - blurred[..., 0] / np.maximum(blurred[..., 1], 1e-6)
    fade = np.clip((FADE[1] - radii) / (FADE[1] - FADE[0]), 0, 1)
    contrast = excess[radii < 0.55].mean() / (excess[around > 0].std() + 1e-4)
    return (excess * fade**2 * (3 - 2 * fade)).astype(np.float32), float(contrast)
