"""Drawing in millimetres: noise, lines and soft edges."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Layer = NDArray[np.float32]
Points = NDArray[np.float64]  # (n, 2), x then y

WIDTH_MM, HEIGHT_MM = 160.0, 230.0


class Sketch:
    def __init__(self, spacing_mm: float, random: np.random.Generator) -> None:
        self.spacing_mm, self.random = spacing_mm, random
        self.shape = _shape_at(spacing_mm)
        self.y, self.x = (np.indices(self.shape, np.float32) + 0.5) * np.float32(spacing_mm)

    def noise(self, grain_mm: float, octaves: int = 1, roughness: float = 0.6) -> Layer:
        """About unit variance. Each octave is half as coarse, and `roughness` times as strong."""
        total = np.zeros((2, 2), np.float32)
        for octave in range(octaves):
            grain = grain_mm / 2**octave
            size = (round(HEIGHT_MM / grain) + 2, round(WIDTH_MM / grain) + 2)
            # Coarse noise enlarged by itself shows its grid, so it is smoothed on a finer one.
            fine = self.random.standard_normal((2 * size[0], 2 * size[1]), np.float32)
            fine = np.asarray(cv2.GaussianBlur(fine, (0, 0), 1), np.float32)
            total = _resized(total, fine.shape) + np.float32(3.5 * roughness**octave) * fine
        return _resized(total, self.shape) * np.float32(np.sqrt(1 - roughness**2) if octaves > 1 else 1)

    def sample(self, layer: Layer, x_mm: Layer, y_mm: Layer) -> Layer:
        x, y = (np.asarray(mm / self.spacing_mm, np.float32) for mm in (x_mm, y_mm))
        return np.asarray(cv2.remap(layer, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT), np.float32)

    def blur(self, layer: ArrayLike, sigma_mm: float) -> Layer:
        return np.asarray(
            cv2.GaussianBlur(np.asarray(layer, np.float32), (0, 0), sigma_mm / self.spacing_mm), np.float32
        )

    def lines(self, curves: list[Points], width_mm: float) -> Layer:
        """Soft lines with a peak of about 1."""
        ink = np.zeros(self.shape, np.uint8)
        cv2.polylines(ink, [self._fixed(curve) for curve in curves], False, 255, 1, cv2.LINE_AA, shift=4)
        return self.blur(ink, width_mm / 2.5) * np.float32(width_mm / self.spacing_mm / 330)

    def depth(self, outline: Points) -> Layer:
        """Millimetres inside the outline, and 0 outside it."""
        inside = np.zeros(self.shape, np.uint8)
        cv2.fillPoly(inside, [self._fixed(outline)], 1, shift=4)
        distance = cv2.distanceTransform(inside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        return self.blur(distance * self.spacing_mm, 0.2)

    def wander(self, start: ArrayLike, heading: float, length_mm: float, bend: float) -> Points:
        """A smooth random curve in steps of 1 mm. `bend` is the usual change of heading in radians."""
        steps = max(2, round(length_mm))
        turns = np.convolve(self.random.normal(0, bend / 3, steps + 16), np.hanning(17), "valid")
        headings = heading + turns
        path = np.cumsum(np.stack([np.cos(headings), np.sin(headings)], 1), 0)
        return np.asarray(np.add(start, path), np.float64)

    def _fixed(self, points: Points) -> NDArray[np.int32]:
        return np.asarray(np.rint((points / self.spacing_mm - 0.5) * 16), np.int32)


def smooth_step(value: Layer, start: float, end: float) -> Layer:
    part = np.clip((value - start) / (end - start), 0, 1)
    return np.asarray(part * part * (3 - 2 * part), np.float32)


def rounded(corners: ArrayLike) -> Points:
    """A smooth curve along a polyline, by cutting its corners again and again."""
    points = np.asarray(corners, np.float64)
    for _ in range(5):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
        points = np.concatenate([points[:1], cuts.reshape(-1, 2), points[-1:]])
    return points


def enlarged(grey: Layer, spacing_mm: float) -> Layer:
    return np.maximum(_resized(grey, _shape_at(spacing_mm)), 0)


def _shape_at(spacing_mm: float) -> tuple[int, int]:
    return round(HEIGHT_MM / spacing_mm), round(WIDTH_MM / spacing_mm)


def _resized(layer: Layer, shape: tuple[int, ...]) -> Layer:
    return np.asarray(cv2.resize(layer, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
