"""The greys of one pane. Only visible pixels are touched, and each stage is kept until its inputs change."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from msvcl_app.display.picture import Picture
from msvcl_app.display.placement import Placement, corners, grown, holds, overlap, shifted
from msvcl_app.display.tile import Tile, at_coarser_level, cut_tile, sampled
from msvcl_core.exam.findings import Restyled
from msvcl_core.exam.geometry import Box
from msvcl_core.pixels import GreyWindow, Pixels

Part = tuple[slice, slice]
WHOLE: Part = slice(None), slice(None)
OVERSCAN = 0.25  # of the pane, on each side: a pan then only moves a slice


@dataclass(frozen=True)
class Tone:
    window: str | None = None  # a stored window's name; None, or a name the image lacks, is its default
    brighter: float = 0.0
    harder: float = 0.0
    inverted: bool = False

    def window_in(self, pixels: Pixels) -> GreyWindow:
        stored = next((window for window in pixels.windows if window.name == self.window), pixels.windows[0])
        return pixels.dragged(stored, self.brighter, self.harder) if self.dragged else stored

    @property
    def dragged(self) -> bool:
        return bool(self.brighter or self.harder)


class Blend(NamedTuple):
    """(1 − alpha) · original + alpha · style, where the style is itself `mix` of the way to a second one."""

    styles: tuple[Restyled, ...]
    alpha: float
    mix: float = 0.0


class Frame(NamedTuple):
    x: int
    y: int
    grey: MatLike  # uint8


class Renderer:
    """Placements and clips are in device pixels here."""

    def __init__(self) -> None:
        self._px_per_mm = 0.0  # of the last frame
        self._tile: Tile | None = None
        self._toned: tuple[object, Part, list[MatLike]] = (None, WHOLE, [])

    def frame(
        self, placement: Placement, clip: Box, tone: Tone, blend: Blend | None = None, *, hurry: bool = False
    ) -> Frame | None:
        """`hurry` interpolates where it should average, for the frames of a zoom or pan."""
        zooming, self._px_per_mm = hurry and placement.px_per_mm != self._px_per_mm, placement.px_per_mm
        if zooming:
            return self._stretched(placement, clip, tone, blend)
        return self._cut(placement, clip, tone, blend, hurry)

    def _stretched(self, placement: Placement, clip: Box, tone: Tone, blend: Blend | None) -> Frame | None:
        """A zoom keeps the greys of one level of the pyramid, and only stretches them."""
        area = Box(*map(round, overlap(clip, placement.box_to_screen(placement.whole)) or (0, 0, 0, 0)))
        if not area.width or not area.height:
            return None
        coarse = at_coarser_level(placement)
        wanted = coarse.box_to_screen(placement.box_to_stored(area))
        frame = self._cut(coarse, grown(wanted, 2), tone, blend, hurry=True)
        if frame is None or self._tile is None:
            return None
        x, y, _, _ = coarse.box_to_screen(self._tile.covers)  # a frame's place is rounded
        wanted = shifted(wanted, round(x) - x - frame.x, round(y) - y - frame.y)
        return Frame(
            int(area.x0), int(area.y0), sampled(frame.grey, wanted, (int(area.width), int(area.height)))
        )

    def _cut(
        self, placement: Placement, clip: Box, tone: Tone, blend: Blend | None, hurry: bool
    ) -> Frame | None:
        tile = self._tile_for(placement, clip, hurry)
        if tile is None:
            return None
        place = placement.box_to_screen(tile.covers)
        left, top = round(place.x0), round(place.y0)
        x, y = max(left, round(clip.x0)), max(top, round(clip.y0))
        part = slice(y - top, max(0, round(clip.y1) - top)), slice(x - left, max(0, round(clip.x1) - left))
        if not tile.values[part].size:
            return None
        styles = blend.styles if blend and blend.alpha > 0 else ()
        grey, *styled = self._greys(tile, part, tone, styles)
        if blend and styled:
            style = _between(styled[0], styled[1], blend.mix) if len(styled) == 2 else styled[0]
            grey = _between(grey, style, blend.alpha)
        return Frame(x, y, grey)

    def _greys(self, tile: Tile, part: Part, tone: Tone, styles: tuple[Restyled, ...]) -> list[MatLike]:
        """The original and each style. A new tone does the visible part, and a pan the whole tile."""
        key = tile, tone, [id(style) for style in styles]
        known, done, greys = self._toned
        if known != key or done not in (part, WHOLE):
            done = WHOLE if known == key else part
            grey = cv2.LUT(tile.values[done], _lookup_table(tile.picture, tone))
            add = cv2.subtract if tone.inverted else cv2.add
            greys = [grey, *(add(grey, tile.change(style)[done], dtype=cv2.CV_8U) for style in styles)]
            self._toned = key, done, greys
        return [each[part] for each in greys] if done == WHOLE else greys

    def _tile_for(self, placement: Placement, clip: Box, hurry: bool) -> Tile | None:
        visible = overlap(placement.box_to_stored(clip), placement.whole)
        if visible is None:
            return None
        tile = self._tile
        panning = tile and tile.picture is placement.picture and tile.px_per_mm == placement.px_per_mm
        if tile and panning and holds(tile.covers, *corners(visible)) and (hurry or not tile.draft):
            return tile
        if hurry and panning:
            visible = grown(visible, OVERSCAN * visible.width, OVERSCAN * visible.height)
        self._tile = cut_tile(placement, visible, hurry)
        return self._tile


def _lookup_table(picture: Picture, tone: Tone) -> MatLike:
    pixels = picture.pixels
    greys = (pixels.lut(tone.window_in(pixels), tone.inverted) * 255 + 0.5).astype(np.uint8)
    # OpenCV wants an entry for every value of the type, and enlarging can overshoot the last one in use.
    table = np.full(256**pixels.values.itemsize, greys[-1])
    table[: len(greys)] = greys
    return table


def _between(one: MatLike, other: MatLike, share: float) -> MatLike:
    return cv2.addWeighted(one, 1 - share, other, share, 0)
