"""An image as a PNG that holds the breast and nothing else: no header, and no label beside it."""

from pathlib import Path

import cv2
import numpy as np

from msvcl_app.durable import write_durably
from msvcl_app.site.burned_in_text import WHITE, find_burned_in_text
from msvcl_core.dicom.file import looks_like_dicom, read_dicom
from msvcl_core.dicom.values import text
from msvcl_core.errors import UnreadableImage, UnsuitableImage
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo, Orientation, Spacing
from msvcl_core.files import open_input
from msvcl_core.imaging.breast import (
    MASK_MM,
    THIN_MM,
    Breast,
    GreyPicture,
    Mask,
    find_breast,
    why_not_a_breast,
)
from msvcl_core.imaging.prepare import SKIN_MARGIN_MM
from msvcl_core.imaging.transform import StoredToModel, turned
from msvcl_core.pixels import read_pixels

LETTER_GREY = 0.15  # above air, as a share of the tissue's range
LETTER_GAP_MM = 3
NIPPLE_MM = 12


def write_picture(image: ImageInfo, file: Path, pixel_digest: str | None = None) -> None:
    """Turned as it hangs, since a PNG cannot say how. Raises UnreadableImage or UnsuitableImage."""
    if _declares_burned_in_text(image):
        raise UnsuitableImage("Its header says that its pixels identify the patient.")
    pixels, turn, spacing = read_pixels(image), image.orientation or Orientation(), upright_spacing(image)
    if pixel_digest not in (None, pixels.digest):
        raise UnreadableImage("Its pixels are not those that were read and signed.")
    greys = turned(pixels.mapped(np.round(pixels.lut() * WHITE).astype(np.uint16)), turn)
    rows, columns = greys.shape
    size = round(columns * spacing.col_mm / MASK_MM), round(rows * spacing.row_mm / MASK_MM)
    small = cv2.resize(greys, size, interpolation=cv2.INTER_AREA).astype(np.float32) / WHITE
    breast = find_breast(small)
    if reason := why_not_a_breast(small, breast):
        raise UnsuitableImage(f"Not a mammogram of a whole breast: {reason}.")
    kept = _kept(small, breast)
    outside = cv2.resize(kept.astype(np.uint8), (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT) == 0
    letters = find_burned_in_text(greys, min(spacing.row_mm, spacing.col_mm))
    if not all(outside[top:bottom, left:right].all() for left, top, right, bottom in letters):
        raise UnsuitableImage("What looks like text lies on the breast, or too close to be blanked.")
    greys[outside] = round(breast.air * WHITE)
    write_durably(file, cv2.imencode(".png", greys)[1].tobytes())


def upright_spacing(image: ImageInfo) -> Spacing:
    assert image.spacing is not None
    transposed = image.orientation and image.orientation.transpose
    return Spacing(image.spacing.col_mm, image.spacing.row_mm) if transposed else image.spacing


def upright_box(image: ImageInfo, box: Box) -> Box:
    turn = image.orientation or Orientation()
    in_pixels = StoredToModel.of(image.columns, image.rows, Spacing(1, 1), turn, (0, 0))
    return Box(*in_pixels.boxes_to_model(box)[0].tolist())


def _kept(picture: GreyPicture, breast: Breast) -> Mask:
    """A line of text close to the skin can pass for part of the breast, but it is thin and long."""
    bulk = cv2.morphologyEx(breast.mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((THIN_MM,) * 2, np.uint8))
    kept = _grown(breast.mask, SKIN_MARGIN_MM) & _grown(bulk.astype(bool), NIPPLE_MM)
    return kept & ~_text_across(kept, picture, breast)


def _text_across(kept: Mask, picture: GreyPicture, breast: Breast) -> Mask:
    """Hazy air can pass for skin, and so keep the end of a label. Its other letters lie outside."""
    top = np.percentile(picture[breast.tissue], 99)
    bright = picture > breast.air + LETTER_GREY * (top - breast.air)
    islands = cv2.connectedComponents(bright.astype(np.uint8))[1]
    letters = bright & (islands != np.bincount(islands[bright & breast.tissue], minlength=1).argmax())
    words = cv2.connectedComponents(_grown(letters, LETTER_GAP_MM).astype(np.uint8))[1]
    return np.asarray(np.isin(words, words[letters & ~kept]) & (letters | ~bright), bool)


def _grown(mask: Mask, mm: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * mm + 1,) * 2, np.uint8)), bool)


def _declares_burned_in_text(image: ImageInfo) -> bool:
    with open_input(image.path, image.zipped) as stream:
        if not looks_like_dicom(stream.read(132)):
            return False
        return text(read_dicom(stream).dataset, "BurnedInAnnotation").upper() == "YES"
