"""Nipple and muscle from a breast's geometry. These model-labelled landmarks teach the network."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter, gaussian_filter1d, map_coordinates

from msvcl_core.exam.image import View
from msvcl_core.imaging.transform import Floats

PIXEL_MM = 1.0  # the lengths below count on it
SKIN_GREY = 0.05
MLO_TILT_DEGREES = 22  # the nipple of an MLO points about this far below the horizontal
BUMP_WEIGHT = 2.0
GLAND_WEIGHT = 15.0
MIN_STEADINESS = 0.55


def find_nipple(picture: Floats, view: View | None) -> Floats:
    """The place on the skin that is far from the chest, sticks out, and has glands behind it."""
    skin = _skin_line(picture)
    smooth = gaussian_filter1d(skin, 10, axis=0, mode="nearest")
    along = np.gradient(smooth, axis=0)
    outward = along[:, ::-1] * [1, -1] / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-6)
    bump = gaussian_filter1d(((skin - smooth) * outward).sum(1), 2)
    behind = np.mean(
        [map_coordinates(picture, (smooth - depth * outward).T[::-1], order=1) for depth in (6, 10, 14)], 0
    )
    tilt = np.radians(MLO_TILT_DEGREES if view is View.MLO else 0)
    score = (
        smooth @ [np.cos(tilt), np.sin(tilt)]
        + BUMP_WEIGHT * bump
        + GLAND_WEIGHT * gaussian_filter1d(behind, 4)
    )
    height = skin[:, 1] / len(picture)
    score[(height < 0.2) | (height > 0.95) | (outward[:, 0] < 0.3)] -= 1000
    nipple: Floats = skin[score.argmax()]
    return nipple


def find_wall(picture: Floats, view: View | None) -> Floats | None:
    """In an MLO, the line across the top left corner along which the picture darkens most steadily.

    None where that is unclear, as it often is on digital images: no label is better than a wrong one.
    """
    height, width = picture.shape
    if view is not View.MLO:
        return np.array([[0.0, 0.0], [0.0, height]]) if view is View.CC else None
    inside = cv2.erode((picture > SKIN_GREY).astype(np.uint8), np.ones((11, 11), np.uint8))
    down, across = (gaussian_filter(picture, 1.5, order=order) * inside for order in ((1, 0), (0, 1)))
    tops, angles = np.meshgrid(np.arange(12, max(0.9 * width, 13), 1.5), np.radians(np.arange(7, 46, 1.5)))
    tops, angles = tops.ravel()[:, None], angles.ravel()[:, None]
    rows = np.arange(4, height, 2)
    columns = tops - rows * np.tan(angles)
    places = np.broadcast_arrays(rows, columns.clip(0, width - 1).astype(int))
    darkening = -(across[*places] * np.cos(angles) + down[*places] * np.sin(angles))
    # Capped, so that a long faint edge beats a short sharp one.
    evidence, lengths = (np.tanh(darkening / 0.015) * (columns > 3)).sum(1), (columns > 3).sum(1).clip(1)
    ends = (tops / np.tan(angles))[:, 0]
    best = np.where(ends < 0.95 * height, evidence / lengths**0.3, -np.inf).argmax()
    if evidence[best] < MIN_STEADINESS * lengths[best] or ends[best] < 0.25 * height:
        return None
    return np.array([[tops[best, 0], 0], [0, ends[best]]])


def _skin_line(picture: Floats) -> Floats:
    """Points from top to bottom, a millimetre apart."""
    lit = cv2.morphologyEx((picture > SKIN_GREY).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    widths = np.where(lit.any(1), lit.shape[1] - lit[:, ::-1].argmax(1), 0)
    points = np.column_stack([gaussian_filter1d(widths.astype(float), 1), np.arange(len(widths)) + 0.5])
    lengths = np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])
    return np.column_stack([np.interp(np.arange(lengths[-1]), lengths, axis) for axis in points.T])
