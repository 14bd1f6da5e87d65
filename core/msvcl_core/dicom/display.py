"""The greyscale pipeline of PS3.4 N.2: stored value, modality value, window, polarity, padding."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from hashlib import sha256
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Floats32 = NDArray[np.float32]
StoredValues = NDArray[np.uint8] | NDArray[np.uint16]


class WindowShape(StrEnum):
    LINEAR = "linear"
    SIGMOID = "sigmoid"
    TABLE = "table"


@dataclass(frozen=True)
class GreyWindow:
    """Centre and width are in modality values, and exact: a linear window runs from c - w/2 to c + w/2.

    A table is stretched over that range, so it keeps its shape when dragged.
    """

    name: str
    centre: float
    width: float
    curve: WindowShape = WindowShape.LINEAR
    table: Floats32 | None = field(default=None, compare=False, repr=False)

    def apply(self, levels: Floats32) -> Floats32:
        """PS3.3 C.11.2.1.2 and C.11.2.1.3, to 0..1."""
        position = (levels.astype(np.float64) - self.centre) / self.width
        if self.table is not None:
            grey = np.interp(position, np.linspace(-0.5, 0.5, len(self.table)), self.table)
        elif self.curve is WindowShape.SIGMOID:
            grey = 0.5 + 0.5 * np.tanh(2 * position)
        else:
            grey = np.clip(position + 0.5, 0, 1)
        return np.asarray(grey, np.float32)


@dataclass(frozen=True, kw_only=True, eq=False)
class Pixels:
    """One frame, in stored layout."""

    values: StoredValues  # indices into `levels` and any `lut`: stored values, shifted up if they were signed
    levels: Floats32  # the modality value of each index
    windows: tuple[GreyWindow, ...]  # never empty; the first is the default
    inverse: bool = False  # high values are stored for dark
    padding: range = range(0)  # indices that are no part of the image

    def lut(self, window: GreyWindow | None = None, invert: bool = False) -> Floats32:
        """Display grey, 0..1, for each index. `invert` is the reader's wish for black tissue on white."""
        grey = (window or self.windows[0]).apply(self.levels)
        if self.inverse != invert:
            grey = 1 - grey
        grey[self.padding.start : self.padding.stop] = 0
        return grey

    def mapped(self, lut: NDArray[Any]) -> NDArray[Any]:
        """`lut[values]`, three times as fast."""
        return cv2.LUT(self.values, np.pad(lut, (0, (1 << 8 * self.values.itemsize) - len(lut))))

    def dragged(self, window: GreyWindow, brighter: float, harder: float) -> GreyWindow:
        """`window` after a drag, in which 1 is a long way. It stays where something can be seen."""
        low, high = self._extent
        span = max(high - low, 1e-6)
        widest = max(4 * span, window.width)
        width = float(np.clip(window.width * 2.0 ** np.clip(-2 * harder, -30, 30), span / 256, widest))
        centre = window.centre + (1 if self.inverse else -1) * brighter * window.width
        centre = float(np.clip(centre, min(low, window.centre), max(high, window.centre)))
        return replace(window, centre=centre, width=width)

    def shrunk(self, width: int, height: int) -> Floats32:
        """The default picture, 0..1 and white tissue on black, averaged over the whole stored extent."""
        rows, columns = self.values.shape
        grey = self.mapped(self.lut())
        enlarging = width > columns or height > rows
        if enlarging:  # INTER_AREA averages only when neither axis grows
            grey = cv2.resize(grey, (min(width, columns), min(height, rows)), interpolation=cv2.INTER_AREA)
        method = cv2.INTER_LINEAR if enlarging else cv2.INTER_AREA
        return np.asarray(cv2.resize(grey, (width, height), interpolation=method), np.float32)

    @cached_property
    def digest(self) -> str:
        """Of every stored value, so it is the same in any lossless encoding and under any header."""
        digest = sha256(repr(self.values.shape).encode())
        digest.update(np.ascontiguousarray(self.values, f"<u{self.values.itemsize}").data)
        return digest.hexdigest()

    @cached_property
    def _extent(self) -> tuple[float, float]:
        return level_range(self.values, self.levels, self.padding)


def level_range(values: StoredValues, levels: Floats32, padding: range) -> tuple[float, float]:
    """The lowest and highest modality value outside the padding."""
    used = cv2.calcHist([values], [0], None, [len(levels)], [0, len(levels)]).ravel() > 0
    used[padding.start : padding.stop] = False
    present = levels[used] if used.any() else levels
    return float(present.min()), float(present.max())


def fitted_window(values: StoredValues, levels: Floats32, padding: range = range(0)) -> GreyWindow:
    """For an image that stores none: the whole scale, unless the image uses less than half of it."""
    low, high = float(levels.min()), float(levels.max())
    if len(levels) > 256:
        least, most = level_range(values, levels, padding)
        if 0 < most - least < (high - low) / 2:
            low, high = least, most
    return GreyWindow("Full range", (low + high) / 2, max(high - low, 1e-6))
