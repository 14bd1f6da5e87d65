"""What made-up things are drawn on. Lengths are in mm from the centre, and contrast is in local detail."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from msvcl_core.imaging.detail import FINE_MM
from msvcl_core.imaging.prepare import Greys
from msvcl_core.imaging.transform import Floats

_STAMP = np.arange(-6, 7)  # pixels around a blob's centre
_SUBPIXEL_BITS = 3


class Canvas:
    def __init__(self, side_px: int) -> None:
        self.side_px = side_px
        layers = np.zeros((4, side_px, side_px), np.float32)
        self.specks: Greys = layers[0]
        self.fragments: Greys = layers[1]  # benign calcium, which from close up may pass for specks or not
        self.solids: Greys = layers[2]  # never a speck: coarse calcium, metal and soft tissue
        self.dirt: Greys = layers[3]  # on the detector or the film, so that nothing blurs it

    def blobs(
        self,
        layer: Greys,
        centres: Floats,
        widths: ArrayLike,
        contrasts: ArrayLike,
        stretch: ArrayLike = 1,
        angles: ArrayLike = 0,
    ) -> None:
        """Ellipses of up to a millimetre. `stretch` is their length over their width."""
        x, y, width, contrast, long, angle = (
            np.broadcast_to(np.asarray(values, np.float32), len(centres))[:, None, None]
            for values in (*(self._pixels(centres)).T, widths, contrasts, stretch, angles)
        )
        columns, rows = np.broadcast_arrays(
            x.round().astype(int) + _STAMP, y.round().astype(int) + _STAMP[:, None]
        )
        radius = np.maximum(width / FINE_MM / 2, 0.6)
        across, down = (columns.astype(np.float32) - x) / radius, (rows.astype(np.float32) - y) / radius
        cos, sin = np.cos(angle), np.sin(angle)
        away = ((across * cos + down * sin) / long) ** 2 + (down * cos - across * sin) ** 2
        values = contrast * np.exp2(-np.minimum(away * np.sqrt(away), 30))
        within = (np.minimum(rows, columns) >= 0) & (np.maximum(rows, columns) < self.side_px)
        np.maximum.at(layer.reshape(-1), (rows * self.side_px + columns)[within], values[within])

    def line(self, points: Floats, width: float) -> Greys:
        """A picture that is 1 on the line."""
        picture = np.zeros((self.side_px,) * 2, np.uint8)
        thickness = max(round(width / FINE_MM), 1)
        cv2.polylines(picture, [self._fixed(points)], False, (255,), thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
        return np.divide(picture, 255, dtype=np.float32)

    def shape(self, outline: Floats) -> Greys:
        """A picture that is 1 within the outline."""
        picture = np.zeros((self.side_px,) * 2, np.uint8)
        cv2.fillPoly(picture, [self._fixed(outline)], (255,), cv2.LINE_AA, _SUBPIXEL_BITS)
        return np.divide(picture, 255, dtype=np.float32)

    def mottle(self, random: Generator, size: float) -> Greys:
        """Smooth noise with a spread of about 1."""
        cells = max(round(self.side_px * FINE_MM / size), 2)
        noise = random.standard_normal((cells, cells), np.float32)
        return np.asarray(cv2.resize(noise, (self.side_px,) * 2, interpolation=cv2.INTER_CUBIC), np.float32)

    def _pixels(self, points: Floats) -> Floats:
        return points / FINE_MM + (self.side_px - 1) / 2

    def _fixed(self, points: Floats) -> cv2.typing.MatLike:
        return np.asarray(self._pixels(points) * 2**_SUBPIXEL_BITS, np.int32)


def between(random: Generator, low: float, high: float) -> float:
    """Even on a logarithmic scale."""
    return float(low * (high / low) ** random.random())


def heading(angles: ArrayLike) -> Floats:
    return np.stack([np.cos(angles), np.sin(angles)], -1)


def course(random: Generator, length: float, bend: float, step: float = 0.1) -> Floats:
    """A smooth path through the centre. `bend` is about how many radians it turns in a millimetre."""
    along = np.arange(-length / 2, length / 2, step)
    waves = random.uniform(0.15, 0.9, (3, 1))
    turns = (np.sin(waves * along + random.uniform(0, 7, (3, 1))) / waves).mean(0) * bend * 2
    path: Floats = np.cumsum(heading(random.uniform(0, 2 * np.pi) + turns) * step, 0)
    centred: Floats = path - path[len(path) // 2]
    return centred


def blurred(picture: Greys, sigma_px: float) -> Greys:
    return np.asarray(cv2.GaussianBlur(picture, (0, 0), sigma_px), np.float32)
