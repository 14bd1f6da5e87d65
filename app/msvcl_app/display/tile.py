"""The part of a picture around what is visible, resampled for the screen."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from cv2.typing import MatLike

from msvcl_app.display.picture import Picture
from msvcl_app.display.placement import Placement
from msvcl_core.exam.findings import Restyled
from msvcl_core.exam.geometry import Box, Point
from msvcl_core.imaging.transform import turned


@dataclass(eq=False)
class Tile:
    """Stored values at one scale, as hung."""

    picture: Picture
    px_per_mm: float
    covers: Box  # stored pixels
    values: MatLike
    draft: bool
    _changes: dict[int, tuple[Restyled, MatLike]] = field(default_factory=dict)

    def change(self, style: Restyled) -> MatLike:
        """A style's change in greys, enlarged to the tile."""
        if id(style) not in self._changes:
            info, covers, turn = self.picture.info, self.covers, self.picture.turn
            height, width = self.values.shape[:: -1 if turn.transpose else 1]
            across, down = style.change.shape[1] / info.columns, style.change.shape[0] / info.rows
            change = sampled(
                style.change * 255,
                Box(across * covers.x0, down * covers.y0, across * covers.x1, down * covers.y1),
                (width, height),
            )
            self._changes[id(style)] = style, turned(np.rint(change).astype(np.int16), turn)
        return self._changes[id(style)][1]


def cut_tile(placement: Placement, wanted: Box, hurry: bool) -> Tile | None:
    """From the pyramid's nearest level above the screen's scale. `hurry` only interpolates."""
    picture, (across, down) = placement.picture, placement.stored_px_size
    level = _level(picture, math.floor(1e-6 - math.log2(max(across, down))))
    step, source = 2**level, picture.pyramid[level]
    x0, y0 = (max(0, math.floor(edge / step) - 2) for edge in wanted[:2])
    x1, y1 = (math.ceil(edge / step) + 2 for edge in wanted[2:])
    values: MatLike = source[y0:y1, x0:x1]
    fx, fy = across * step, down * step
    if min(values.shape[1] * fx, values.shape[0] * fy) < 1:
        return None
    as_stored = math.isclose(fx, 1) and math.isclose(fy, 1)
    if not as_stored:
        best = cv2.INTER_AREA if max(fx, fy) < 1 + 1e-6 else cv2.INTER_CUBIC
        values = cv2.resize(values, None, fx=fx, fy=fy, interpolation=cv2.INTER_LINEAR if hurry else best)
    whole = placement.whole
    covers = Box(x0 * step, y0 * step, min(x1 * step, whole.x1), min(y1 * step, whole.y1))
    return Tile(picture, placement.px_per_mm, covers, turned(values, picture.turn), hurry and not as_stored)


def at_coarser_level(placement: Placement) -> Placement:
    """The pyramid's nearest level below the screen's scale, pixel for pixel, in the top left corner."""
    picture, corner = placement.picture, Point(0, 0)
    pixel_mm = max(Placement(picture, corner, 1).stored_px_size)
    level = _level(picture, math.ceil(-1e-6 - math.log2(pixel_mm * placement.px_per_mm)))
    return Placement(picture, corner, 1 / (pixel_mm * 2**level))


def sampled(values: MatLike, box: Box, size: tuple[int, int]) -> MatLike:
    """That box of the values, which need not lie on whole pixels, interpolated to a width and height."""
    fx, fy = box.width / size[0], box.height / size[1]
    # OpenCV puts whole coordinates on pixel centres; ours are on pixel corners.
    lookup = np.array([[fx, 0, box.x0 + (fx - 1) / 2], [0, fy, box.y0 + (fy - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, lookup, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _level(picture: Picture, halvings: int) -> int:
    return min(max(halvings, 0), len(picture.pyramid) - 1)
