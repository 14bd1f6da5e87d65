"""From a file to the model's input. The viewer, `analyze` and training all come through here."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from msvcl_core.errors import UnsuitableImage
from msvcl_core.exam.image import ImageInfo, Orientation, Spacing, View
from msvcl_core.imaging.breast import MASK_MM, Breast, find_breast, why_not_a_breast
from msvcl_core.imaging.transform import StoredToModel, turned
from msvcl_core.imaging.upright import STATED_WEIGHT, uprightness
from msvcl_core.pixels import read_pixels

SKIN_MARGIN_MM = 3
FLOOR = 0.002  # the darkest grey inside the breast, so that 0 means outside

Greys = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Prepared:
    """A breast in model space. Greys are 0 outside it, and 1 at its 99.5th percentile."""

    picture: Greys
    pixel_mm: float
    transform: StoredToModel
    grey_range: float  # the display grey that a step of 1 in `picture` stands for


def prepare(image: ImageInfo, pixel_mm: float) -> Prepared:
    """Raises UnreadableImage or UnsuitableImage."""
    if refusal := image.refusal:
        raise refusal
    assert image.spacing is not None
    stored = _resampled(image, image.spacing, pixel_mm)
    step = round(MASK_MM / pixel_mm)
    coarse = np.asarray(cv2.resize(stored, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA), "f")
    turn = _turn_for_model(image, coarse)
    # Found again once turned, so that the mask is the same however the picture was stored.
    picture, small = turned(stored, turn), turned(coarse, turn)
    breast = _whole_breast(small)

    margin = np.ones((2 * SKIN_MARGIN_MM + 1,) * 2, np.uint8)
    mask = cv2.dilate(breast.mask.astype(np.uint8), margin)
    mask[:, : breast.mask.any(0).argmax()] = 0
    left, top, width, height = cv2.boundingRect(mask)
    crop = np.ascontiguousarray(
        picture[top * step : (top + height) * step, left * step : (left + width) * step]
    )
    grey_range = float(np.percentile(small[breast.tissue], 99.5)) - breast.air
    crop = np.clip((crop - breast.air) / grey_range, FLOOR, 1.5)
    crop *= mask[top : top + height, left : left + width].repeat(step, 0).repeat(step, 1)

    # The picture was sized to whole pixels of the mask, which stretches it by a fraction of a percent.
    rows_mm, columns_mm = np.array(picture.shape[:: -1 if turn.transpose else 1]) * pixel_mm
    stretched = Spacing(rows_mm / image.rows, columns_mm / image.columns)
    origin = (left * step * pixel_mm, top * step * pixel_mm)
    transform = StoredToModel.of(image.columns, image.rows, stretched, turn, origin)
    return Prepared(crop, pixel_mm, transform, grey_range)


def _turn_for_model(image: ImageInfo, coarse: Greys) -> Orientation:
    """Chest wall left and muscle up. The header has no say on a CC, so it reads the same without one."""
    stated = image.orientation or Orientation()
    picture = turned(coarse, stated)
    breast = _whole_breast(picture)
    odds = uprightness(picture, breast)
    if image.orientation and image.view is not View.CC:
        odds += STATED_WEIGHT
    mirrored, upside_down = not breast.wall_is_left, odds < 0
    return Orientation(stated.transpose, stated.flip_x != mirrored, stated.flip_y != upside_down)


def _whole_breast(picture: Greys) -> Breast:
    breast = find_breast(picture)
    if reason := why_not_a_breast(picture, breast):
        raise UnsuitableImage(f"Not a mammogram of a whole breast: {reason}.")
    return breast


def _resampled(image: ImageInfo, spacing: Spacing, pixel_mm: float) -> Greys:
    step = round(MASK_MM / pixel_mm)
    width = max(round(image.columns * spacing.col_mm / MASK_MM), 1) * step
    height = max(round(image.rows * spacing.row_mm / MASK_MM), 1) * step
    picture = read_pixels(image).shrunk(min(width, image.columns), min(height, image.rows))
    if picture.shape != (height, width):
        picture = np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC), np.float32)
    return picture
