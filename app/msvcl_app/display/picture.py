"""A decoded image, ready to draw: its pyramid, which way it hangs, and where its tissue is."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from msvcl_core.dicom.display import StoredValues
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import PLAUSIBLE_EXTENT_MM, ImageInfo, Orientation, Side, Spacing
from msvcl_core.imaging.breast import MASK_MM, find_breast
from msvcl_core.imaging.transform import StoredToModel, turned
from msvcl_core.pixels import Pixels, read_pixels

SMALLEST_LEVEL_PX = 300
NOMINAL_LENGTH_MM = 260.0
ABOVE_AIR = 0.1  # anything this much brighter than air may be tissue, so no text goes there


@dataclass(frozen=True, eq=False)
class Picture:
    info: ImageInfo
    frame: int
    pixels: Pixels
    pyramid: tuple[StoredValues, ...]  # each level averages 2 × 2 pixels of the one before
    turn: Orientation
    wall_is_left: bool
    tissue: NDArray[np.bool_]  # as hung, in cells of MASK_MM
    breast_mm: Box  # as hung; the whole image where no breast is found

    @cached_property
    def upright(self) -> StoredToModel:
        """From stored pixels to millimetres in the image as it hangs."""
        return StoredToModel.of(
            self.info.columns, self.info.rows, drawn_spacing(self.info), self.turn, (0, 0)
        )

    def tissue_in(self, box_mm: Box) -> NDArray[np.bool_]:
        x0, y0, x1, y1 = (max(0, int(edge / MASK_MM)) for edge in box_mm)
        return self.tissue[y0 : y1 + 1, x0 : x1 + 1]


def load_picture(info: ImageInfo, frame: int = 0) -> Picture:
    pixels = read_pixels(info, frame)
    pixels.dragged(pixels.windows[0], 0, 0)  # finds the range of values now, not in the first frame
    pyramid: list[Any] = [pixels.values]
    while min(pyramid[-1].shape) >= 2 * SMALLEST_LEVEL_PX:
        pyramid.append(cv2.resize(pyramid[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))

    turn = info.orientation or Orientation()
    width, height = (max(1, round(mm / MASK_MM)) for mm in extent_mm(info))
    coarse = replace(pixels, values=turned(pyramid[-1], turn)).shrunk(width, height)
    breast = find_breast(coarse)
    tissue = (
        cv2.dilate((breast.mask | (coarse > breast.air + ABOVE_AIR)).astype(np.uint8), np.ones((5, 5))) > 0
    )
    mask = breast.mask if breast.mask.any() else np.ones_like(tissue)
    wall_is_left = breast.wall_is_left if info.side is None else info.side is Side.LEFT
    if info.orientation is None and breast.mask.any() and wall_is_left != breast.wall_is_left:
        turn, tissue, mask = Orientation(flip_x=True), tissue[:, ::-1], mask[:, ::-1]
    x, y, across, down = (cells * MASK_MM for cells in cv2.boundingRect(mask.astype(np.uint8)))
    return Picture(
        info, frame, pixels, tuple(pyramid), turn, wall_is_left, tissue, Box(x, y, x + across, y + down)
    )


def drawn_spacing(info: ImageInfo) -> Spacing:
    """An image with no usable spacing is drawn as large as a mammogram, and never measured by this."""
    spacing, (least, most) = info.spacing, PLAUSIBLE_EXTENT_MM
    if spacing and least <= max(info.rows * spacing.row_mm, info.columns * spacing.col_mm) <= most:
        return spacing
    nominal = NOMINAL_LENGTH_MM / max(info.rows, info.columns)
    return Spacing(nominal, nominal)


def extent_mm(info: ImageInfo) -> tuple[float, float]:
    """Width and height as hung."""
    spacing = drawn_spacing(info)
    width, height = info.columns * spacing.col_mm, info.rows * spacing.row_mm
    return (height, width) if info.orientation and info.orientation.transpose else (width, height)
