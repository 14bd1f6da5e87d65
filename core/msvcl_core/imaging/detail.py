"""A breast's fine detail, in units of its own local strength, so that vendors and densities look alike."""

from typing import NamedTuple

import cv2
import numpy as np

from msvcl_core.exam.image import ImageInfo
from msvcl_core.imaging.prepare import Greys

FINE_MM = 0.1  # the pixel size at which calcifications are searched for
FINE_UP_TO_MM = 0.125  # of a stored pixel
SEARCHED_UP_TO_MM = 0.205  # on larger pixels, too few specks survive for a search to mean anything
PX_PER_MM = 10
BROAD_STEP = 5  # smooth maps are kept at one pixel in so many
SURROUND_MM = 0.6
BROAD_MM = 3.0
STRENGTH_MM = 4.0
LEAST_STRENGTH = 0.001  # about what rounding to 8 bits leaves
LEAST_SHARE = (
    0.75  # of the bright tissue's strength: in thin, flat places every crumb of dust would stand out
)
TISSUE_GREY = 0.02  # darker than this is air, or fat that was windowed to black


class Detail(NamedTuple):
    fine: Greys  # H x W: what is finer than about a millimetre
    broad: Greys  # H/5 x W/5: from there to about a centimetre, where vessels and coarse calcium show
    strength: Greys  # H/5 x W/5: the grey that a step of 1 stands for


def is_searchable(image: ImageInfo) -> bool:
    return _pixel_mm(image) <= SEARCHED_UP_TO_MM


def is_fine(image: ImageInfo) -> bool:
    return _pixel_mm(image) <= FINE_UP_TO_MM


def detail_of(greys: Greys, least_strength: float = LEAST_STRENGTH) -> Detail:
    """`greys` are in model space at FINE_MM, over whole millimetres."""
    inside = (greys > 0).astype(np.float32)
    small, small_inside = _shrunk(greys), _shrunk(inside)
    # Weighted by the mask, so that the picture's edge is no detail.
    surround = _blurred(small, SURROUND_MM) / (_blurred(small_inside, SURROUND_MM) + 1e-6)
    broad = surround - _blurred(small, BROAD_MM) / (_blurred(small_inside, BROAD_MM) + 1e-6)
    fine = greys - enlarged(surround)
    fine *= inside

    # A mean of roots, which a group's own specks raise little. Flat air must not lower it.
    roots = _shrunk(np.sqrt(np.abs(fine)))
    weights = ((small > TISSUE_GREY) & (roots**2 > LEAST_STRENGTH / 4)).astype(np.float32) + 1e-4
    strength = (_blurred(roots * weights, STRENGTH_MM) / _blurred(weights, STRENGTH_MM)) ** 2
    usual = float(np.average(roots, weights=weights * (small + 1e-4))) ** 2
    strength = np.maximum(strength, np.float32(max(least_strength, LEAST_SHARE * usual)))
    fine /= enlarged(strength)
    return Detail(fine, broad * small_inside / strength, strength)


def enlarged(smooth: Greys) -> Greys:
    return np.asarray(cv2.resize(smooth, None, fx=BROAD_STEP, fy=BROAD_STEP), np.float32)


def _pixel_mm(image: ImageInfo) -> float:
    return max(image.spacing.row_mm, image.spacing.col_mm) if image.spacing else np.inf


def _shrunk(values: Greys) -> Greys:
    size = [length // BROAD_STEP for length in values.shape[::-1]]
    return np.asarray(cv2.resize(values, size, interpolation=cv2.INTER_AREA), np.float32)


def _blurred(small: Greys, radius_mm: float) -> Greys:
    sigma = radius_mm / FINE_MM / BROAD_STEP
    side = 2 * round(2.5 * sigma) + 1
    return np.asarray(cv2.GaussianBlur(small, (side, side), sigma), np.float32)
