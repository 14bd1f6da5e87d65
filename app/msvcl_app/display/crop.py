"""The original around a lesion, as it hangs."""

import numpy as np
from numpy.typing import NDArray

from msvcl_app.display.picture import Picture
from msvcl_app.display.placement import Placement
from msvcl_app.display.render import Renderer, Tone
from msvcl_core.exam.geometry import Box, Point

CROP_MARGIN = 1.7  # a crop's side, as a multiple of the lesion's
SMALLEST_CROP_MM = 25.0


def crop_around(
    picture: Picture, box: Box, side_px: int, smallest_mm: float = SMALLEST_CROP_MM
) -> tuple[NDArray[np.uint8], Placement]:
    """A square of greys, and where the image lies in it."""
    box_mm = Placement(picture, Point(0, 0), 1.0).box_to_screen(box)
    scale = side_px / max(CROP_MARGIN * max(box_mm.width, box_mm.height), smallest_mm)
    placement = Placement(picture, Point(*(side_px / 2 - mm * scale for mm in box_mm.centre)), scale)
    crop = np.zeros((side_px, side_px), np.uint8)
    if frame := Renderer().frame(placement, Box(0, 0, side_px, side_px), Tone()):
        x, y, grey = frame
        crop[y : y + grey.shape[0], x : x + grey.shape[1]] = grey
    return crop, placement
