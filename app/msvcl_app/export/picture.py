"""An image with its marks, as a picture for people: hung upright, with square pixels. Needs no Qt."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo, Orientation, Side, Spacing
from msvcl_core.imaging.breast import chest_wall_is_left
from msvcl_core.imaging.transform import StoredToModel, turned
from msvcl_core.pixels import GreyWindow, read_pixels
from msvcl_resources import FOLDER

TEXT, SUGGESTED, CONFIRMED = "#e6e9ee", "#ffc24b", "#5fd4f4"


class Marking(NamedTuple):
    box: Box  # stored pixels
    caption: str
    colour: str = SUGGESTED


@dataclass(frozen=True)
class Thumbnail:
    image: ImageInfo
    picture: Image.Image
    turn: Orientation
    window: GreyWindow
    inverse: bool

    @classmethod
    def of(cls, image: ImageInfo, longer_side_px: int) -> "Thumbnail":
        """Raises UnreadableImage."""
        spacing = image.spacing or Spacing(1, 1)
        extent = np.array([image.columns * spacing.col_mm, image.rows * spacing.row_mm])
        width, height = np.maximum(1, np.rint(extent / extent.max() * longer_side_px)).astype(int).tolist()
        pixels = read_pixels(image)
        grey = pixels.shrunk(width, height)
        turn = image.orientation or Orientation()
        if image.orientation is None and image.side and min(width, height) >= 64:
            turn = Orientation(flip_x=chest_wall_is_left(grey[::4, ::4]) != (image.side is Side.LEFT))
        picture = Image.fromarray(np.rint(turned(grey, turn) * 255).astype(np.uint8))
        return cls(image, picture, turn, pixels.windows[0], pixels.inverse)

    def marked(self, markings: Iterable[Marking]) -> Image.Image:
        picture = self.picture.convert("RGB")
        width, height = picture.size[::-1] if self.turn.transpose else picture.size
        scale = Spacing(height / self.image.rows, width / self.image.columns)
        to_picture = StoredToModel.of(self.image.columns, self.image.rows, scale, self.turn, (0, 0))
        draw, face = ImageDraw.Draw(picture), font(max(14, picture.height // 60))
        for box, caption, colour in markings:
            x0, y0, x1, y1 = to_picture.boxes_to_model(box)[0].tolist()
            draw.rectangle((x0, y0, x1, y1), outline=colour, width=max(1, picture.height // 700))
            x = max(2, min(x0, picture.width - face.getlength(caption) - 2))
            y = y1 + 4 if y0 < 2 * face.size else y0 - face.size - 6
            draw.text((x, y), caption, colour, face, stroke_width=2, stroke_fill="black")
        return picture


def with_text_below(picture: Image.Image, paragraphs: Iterable[str], size: int) -> Image.Image:
    width, step = max(picture.width, 30 * size), round(1.4 * size)
    lines = [line for paragraph in paragraphs for line in _wrapped(paragraph, font(size), width - 2 * size)]
    page = Image.new("RGB", (width, picture.height + step * (len(lines) + 1)), "#14171c")
    page.paste(picture, ((width - picture.width) // 2, 0))
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((size, picture.height + step * (number + 0.5)), line, TEXT, font(size))
    return page


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FOLDER / "fonts" / "Inter-Regular.otf", size)


def _wrapped(paragraph: str, face: ImageFont.FreeTypeFont, width: int) -> list[str]:
    lines = [""]
    for word in paragraph.split():
        if lines[-1] and face.getlength(f"{lines[-1]} {word}") > width:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return lines
