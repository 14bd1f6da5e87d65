"""From a file to the model's input. The viewer, `analyze` and training all come through here."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from msvcl_core.errors import UnsuitableImage
from msvcl_core.exam.image import ImageInfo, Orientation, Side, Spacing, View
from msvcl_core.imaging.breast import MASK_MM, Breast, find_breast, why_not_a_breast
from msvcl_core.imaging.transform import StoredToModel, turned
from msvcl_core.imaging.upright import STATED_WEIGHT, uprightness
from msvcl_core.pixels import Pixels, read_pixels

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
    at: Callable[[float], Greys]  # the same crop at another pixel size, from the pixels already decoded


def prepare(image: ImageInfo, pixel_mm: float) -> Prepared:
    """Raises UnreadableImage or UnsuitableImage."""
    if refusal := image.refusal:
        raise refusal
    assert image.spacing is not None
    pixels, spacing, step = read_pixels(image), image.spacing, round(MASK_MM / pixel_mm)
    # Usually right, and then the picture is made only once.
    hanging = image.orientation or Orientation()
    turn = replace(hanging, flip_x=hanging.flip_x != (image.side is Side.RIGHT))
    picture, small, breast = _seen(pixels, spacing, turn, step)
    mirrored, upside_down = not breast.wall_is_left, uprightness(small, breast) + _stated_odds(image) < 0
    if mirrored or upside_down:
        turn = Orientation(turn.transpose, turn.flip_x != mirrored, turn.flip_y != upside_down)
        picture, small, breast = _seen(pixels, spacing, turn, step)

    margin = np.ones((2 * SKIN_MARGIN_MM + 1,) * 2, np.uint8)
    mask = cv2.dilate(breast.mask.astype(np.uint8), margin)
    mask[:, : breast.mask.any(0).argmax()] = 0
    left, top, width, height = cv2.boundingRect(mask)
    grey_range = float(np.percentile(small[breast.tissue], 99.5)) - breast.air

    # The picture was sized to whole pixels of the mask, which stretches it by a fraction of a percent.
    rows_mm, columns_mm = np.array(picture.shape[:: -1 if turn.transpose else 1]) * pixel_mm
    stretched = Spacing(rows_mm / image.rows, columns_mm / image.columns)
    origin = (left * step * pixel_mm, top * step * pixel_mm)
    transform = StoredToModel.of(image.columns, image.rows, stretched, turn, origin)

    def normalised(crop: Greys) -> Greys:
        per_mm = len(crop) // height
        crop = crop - np.float32(breast.air)
        np.clip(np.divide(crop, grey_range, out=crop), FLOOR, 1.5, out=crop)
        crop *= mask[top : top + height, left : left + width].repeat(per_mm, 1).repeat(per_mm, 0)
        return crop

    def at(other_mm: float) -> Greys:
        """Only the breast's own pixels are resampled, which shifts them by under half a stored pixel."""
        x0, y0, x1, y1 = np.rint(transform.boxes_to_stored([0, 0, width, height])[0]).astype(int)
        part, per_mm = replace(pixels, values=pixels.values[y0:y1, x0:x1]), round(MASK_MM / other_mm)
        return normalised(_resampled(part, turn, width * per_mm, height * per_mm))

    crop = picture[top * step : (top + height) * step, left * step : (left + width) * step]
    return Prepared(normalised(crop), pixel_mm, transform, grey_range, at)


def _stated_odds(image: ImageInfo) -> float:
    """The header has no say on a CC, which therefore reads the same without one."""
    return STATED_WEIGHT if image.orientation and image.view is not View.CC else 0


def _seen(pixels: Pixels, spacing: Spacing, turn: Orientation, step: int) -> tuple[Greys, Greys, Breast]:
    """The picture with `step` pixels to one of the mask, the same in the mask's pixels, and its breast."""
    size_mm = np.array(pixels.values.shape[::-1]) * [spacing.col_mm, spacing.row_mm]
    width, height = (max(round(mm / MASK_MM), 1) * step for mm in size_mm[:: -1 if turn.transpose else 1])
    picture = _resampled(pixels, turn, width, height)
    small = np.asarray(cv2.resize(picture, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA), "f")
    breast = find_breast(small)
    if reason := why_not_a_breast(small, breast):
        raise UnsuitableImage(f"Not a mammogram of a whole breast: {reason}.")
    return picture, small, breast


def _resampled(pixels: Pixels, turn: Orientation, width: int, height: int) -> Greys:
    """The stored values are turned first: even rounding that depends on the layout can change a rating."""
    pixels = replace(pixels, values=turned(pixels.values, turn))
    rows, columns = pixels.values.shape
    picture = pixels.shrunk(min(width, columns), min(height, rows))
    if picture.shape != (height, width):
        picture = np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC), np.float32)
    return picture
