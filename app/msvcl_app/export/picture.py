"""An image with its marks, as a picture for people: hung upright, with square pixels. Needs no Qt."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from msvcl_app.display.crop import crop_around
from msvcl_app.display.picture import Picture, extent_mm
from msvcl_app.display.placement import overlap
from msvcl_app.reading.lesion import Mark
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import ImageInfo, Orientation, Spacing
from msvcl_core.imaging.transform import StoredToModel, turned
from msvcl_resources import FOLDER

TEXT, SUGGESTED, CONFIRMED = "#e6e9ee", "#ffc24b", "#5fd4f4"


class Marking(NamedTuple):
    mark: Mark
    caption: str
    colour: str = SUGGESTED


@dataclass(frozen=True)
class Thumbnail:
    image: ImageInfo
    picture: Image.Image
    turn: Orientation

    @classmethod
    def of(cls, whole: Picture, longer_side_px: int) -> "Thumbnail":
        extent = np.array(extent_mm(whole.info))
        width, height = np.maximum(1, np.rint(extent / extent.max() * longer_side_px)).astype(int).tolist()
        enough = [level for level in whole.pyramid if max(level.shape) >= longer_side_px] or whole.pyramid[:1]
        grey = replace(whole.pixels, values=turned(enough[-1], whole.turn)).shrunk(width, height)
        return cls(whole.info, Image.fromarray(np.rint(grey * 255).astype(np.uint8)), whole.turn)

    def marked(self, markings: Iterable[Marking]) -> Image.Image:
        picture = self.picture.convert("RGB")
        width, height = picture.size[::-1] if self.turn.transpose else picture.size
        scale = Spacing(height / self.image.rows, width / self.image.columns)
        to_picture = StoredToModel.of(self.image.columns, self.image.rows, scale, self.turn, (0, 0))
        draw, face = ImageDraw.Draw(picture), font(max(14, picture.height // 60))
        captions: list[Box] = []
        for mark, caption, colour in markings:
            x0, y0, _, y1 = to_picture.boxes_to_model(mark.box)[0].tolist()
            draw.line(
                to_picture.points_to_model(mark.outline).ravel().tolist(),
                colour,
                max(1, picture.height // 700),
            )
            length, line = face.getlength(caption), face.size + 4
            x = max(2, min(x0, picture.width - length - 2))
            y = y1 + 4 if y0 < 2 * face.size else y0 - line - 2
            while any(overlap(Box(x, y, x + length, y + line), other) for other in captions):
                y = max(y + line, y1 + 4)  # a group in a mass would write over the mass's caption
            captions.append(Box(x, y, x + length, y + line))
            draw.text((x, y), caption, colour, face, stroke_width=2, stroke_fill="black")
        return picture


def key_picture(whole: Picture, mark: Mark, side_px: int) -> Image.Image:
    """A finding and its surroundings, outlined."""
    grey, placement = crop_around(whole, mark.box, side_px)
    picture = Image.fromarray(grey).convert("RGB")
    ImageDraw.Draw(picture).line(
        [*map(placement.to_screen, mark.outline)], CONFIRMED, max(1, side_px // 200), "curve"
    )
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
