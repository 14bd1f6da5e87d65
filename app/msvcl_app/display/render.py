"""The greys of one pane. Only visible pixels are touched, and each stage is kept until its inputs change."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike

from msvcl_app.display.picture import Picture, turned
from msvcl_app.display.placement import Placement, corners, grown, holds, overlap
from msvcl_core.exam.findings import Restyled
from msvcl_core.exam.geometry import Box
from msvcl_core.pixels import Pixels, Window

Part = tuple[slice, slice]
WHOLE: Part = slice(None), slice(None)
OVERSCAN = 0.25  # of the pane, on each side: a pan then only moves a slice


@dataclass(frozen=True)
class Tone:
    window: str | None = None  # a stored window's name; None, or a name the image lacks, is its default
    brighter: float = 0.0
    harder: float = 0.0
    inverted: bool = False

    def window_in(self, pixels: Pixels) -> Window:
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


@dataclass(eq=False)
class _Tile:
    """Stored values around what is visible, at the screen's scale and as hung."""

    picture: Picture
    px_per_mm: float
    covers: Box  # stored pixels
    values: MatLike
    draft: bool
    changes: dict[int, tuple[Restyled, MatLike]] = field(default_factory=dict)


class Renderer:
    """Placements and clips are in device pixels here."""

    def __init__(self) -> None:
        self._tile: _Tile | None = None
        self._toned: tuple[object, Part, list[MatLike]] = (None, WHOLE, [])

    def frame(
        self, placement: Placement, clip: Box, tone: Tone, blend: Blend | None = None, *, hurry: bool = False
    ) -> Frame | None:
        """`hurry` interpolates where it should average, for the frames of a zoom or pan."""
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

    def _greys(self, tile: _Tile, part: Part, tone: Tone, styles: tuple[Restyled, ...]) -> list[MatLike]:
        """The original and each style. A new tone does the visible part, and a pan the whole tile."""
        key = tile, tone, [id(style) for style in styles]
        known, done, greys = self._toned
        if known != key or done not in (part, WHOLE):
            done = WHOLE if known == key else part
            grey = cv2.LUT(tile.values[done], _lookup_table(tile.picture, tone))
            add = cv2.subtract if tone.inverted else cv2.add
            greys = [grey, *(add(grey, _change(tile, style)[done], dtype=cv2.CV_8U) for style in styles)]
            self._toned = key, done, greys
        return [each[part] for each in greys] if done == WHOLE else greys

    def _tile_for(self, placement: Placement, clip: Box, hurry: bool) -> _Tile | None:
        visible = overlap(placement.box_to_stored(clip), placement.whole)
        if visible is None:
            return None
        tile = self._tile
        panning = tile and tile.picture is placement.picture and tile.px_per_mm == placement.px_per_mm
        if tile and panning and holds(tile.covers, *corners(visible)) and (hurry or not tile.draft):
            return tile
        if hurry and panning:
            visible = grown(visible, OVERSCAN * visible.width, OVERSCAN * visible.height)
        self._tile = _resample(placement, visible, hurry, coarser=hurry and not panning)
        return self._tile


def _resample(placement: Placement, wanted: Box, hurry: bool, coarser: bool) -> _Tile | None:
    """From the pyramid's nearest level above the screen's scale, or with `coarser` the nearest below it."""
    picture = placement.picture
    across, down = placement.stored_px_size
    halvings = -math.log2(max(across, down))
    level = math.ceil(halvings - 1e-6) if coarser else math.floor(halvings + 1e-6)
    level = min(max(level, 0), len(picture.pyramid) - 1)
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
    return _Tile(picture, placement.px_per_mm, covers, turned(values, picture.turn), hurry and not as_stored)


def _lookup_table(picture: Picture, tone: Tone) -> MatLike:
    pixels = picture.pixels
    greys = (pixels.lut(tone.window_in(pixels), tone.inverted) * 255 + 0.5).astype(np.uint8)
    # OpenCV wants an entry for every value of the type, and enlarging can overshoot the last one in use.
    table = np.full(256**pixels.values.itemsize, greys[-1])
    table[: len(greys)] = greys
    return table


def _change(tile: _Tile, style: Restyled) -> MatLike:
    """A style's change in greys, enlarged to the tile."""
    if id(style) not in tile.changes:
        info, covers, turn = tile.picture.info, tile.covers, tile.picture.turn
        height, width = tile.values.shape[:: -1 if turn.transpose else 1]
        across, down = style.change.shape[1] / info.columns, style.change.shape[0] / info.rows
        fx, fy = across * covers.width / width, down * covers.height / height
        # OpenCV puts whole coordinates on pixel centres; ours are on pixel corners.
        lookup = np.array(
            [[fx, 0, across * covers.x0 + (fx - 1) / 2], [0, fy, down * covers.y0 + (fy - 1) / 2]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        change = cv2.warpAffine(
            style.change * 255, lookup, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        tile.changes[id(style)] = style, turned(np.rint(change).astype(np.int16), turn)
    return tile.changes[id(style)][1]


def _between(one: MatLike, other: MatLike, share: float) -> MatLike:
    return cv2.addWeighted(one, 1 - share, other, share, 0)
