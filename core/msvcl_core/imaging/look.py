"""A few numbers for a picture's tone and texture, to find the nearest known style."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from msvcl_core.imaging.transform import Floats

PIXEL_MM = 0.5
DETAIL_MM = (0.5, 1, 2, 4)


def look_of(picture: Floats) -> Floats:
    """`picture` is a breast in model space, in pixels of PIXEL_MM."""
    tissue = cv2.erode((picture > 0).astype(np.uint8), np.ones((21, 21), np.uint8)) > 0
    tissue = tissue if tissue.any() else picture > 0
    tones = 4 * np.percentile(picture[tissue], [10, 50, 90])
    layers = [picture, *(cv2.GaussianBlur(picture, (0, 0), mm / PIXEL_MM) for mm in DETAIL_MM)]
    bands = np.abs(np.diff([layer[tissue] for layer in layers], axis=0))
    return np.concatenate([tones, np.log(np.median(bands, axis=1) + 1e-4)])


def nearest_style(look: Floats, known: Mapping[str, Sequence[float]]) -> str:
    return min(known, key=lambda style: float(np.linalg.norm(look - known[style])))
