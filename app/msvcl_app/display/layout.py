"""Divides the screens into panes. Text gets areas of its own, so that it never covers tissue."""

from dataclasses import dataclass
from typing import NamedTuple

from msvcl_app.display.hanging import Slot
from msvcl_app.display.picture import extent_mm
from msvcl_core.exam.geometry import Box
from msvcl_core.exam.image import Side

GAP_PX = 1
GUTTER_LINES = 10.5  # the width of the text column, in line heights
TOP_LINES, RAIL_LINES, BOTTOM_LINES = 2.9, 1.2, 3.5


class Screen(NamedTuple):
    """A canvas, in logical pixels."""

    width: int = 1000
    height: int = 700
    device_ratio: float = 1.0
    line_px: int = 16


@dataclass(frozen=True)
class Pane:
    slot: Slot
    screen: int
    box: Box
    picture: Box
    caption: Box  # whose image and which view
    notes: Box  # what the analysis says, and who made the image
    gutter: bool  # the text shares one column beside the picture, and is not above and below it
    wall_is_left: bool
    centred: bool


def lay_out(rows: list[list[Slot]], screens: list[Screen]) -> tuple[list[Pane], float]:
    """The panes, and the one scale in pixels per mm at which all their images fit."""
    choices = [_panes(rows, screens, gutter) for gutter in (True, False)]
    return max(((panes, _fit(panes)) for panes in choices), key=lambda choice: choice[1])


def _panes(rows: list[list[Slot]], screens: list[Screen], gutter: bool) -> list[Pane]:
    columns = len(rows[0])
    per_screen = max(1, columns // len(screens))
    panes = []
    for row, slots in enumerate(rows):
        for column, slot in enumerate(slots):
            index, place = divmod(column, per_screen)
            screen = screens[index]
            width, height = (screen.width + GAP_PX) // per_screen, (screen.height + GAP_PX) // len(rows)
            box = Box(place * width, row * height, (place + 1) * width - GAP_PX, (row + 1) * height - GAP_PX)
            wall_is_left = slot.side is not Side.RIGHT
            areas = _beside(box, screen.line_px, wall_is_left) if gutter else _around(box, screen.line_px)
            panes.append(Pane(slot, index, box, *areas, gutter, wall_is_left, centred=columns == 1))
    return panes


def _beside(box: Box, line_px: int, wall_is_left: bool) -> tuple[Box, Box, Box]:
    width = round(GUTTER_LINES * line_px)
    edge = box.x1 - width if wall_is_left else box.x0 + width
    left, right = box._replace(x1=edge), box._replace(x0=edge)
    picture, text = (left, right) if wall_is_left else (right, left)
    return picture, text, text


def _around(box: Box, line_px: int) -> tuple[Box, Box, Box]:
    """A line below the picture stays free for the labels of marks."""
    top, bottom = box.y0 + round(TOP_LINES * line_px), box.y1 - round(BOTTOM_LINES * line_px)
    return (
        box._replace(y0=top, y1=bottom - round(RAIL_LINES * line_px)),
        box._replace(y1=top),
        box._replace(y0=bottom),
    )


def _fit(panes: list[Pane]) -> float:
    scales = [
        room / needed
        for pane in panes
        if pane.slot.image
        for room, needed in zip(
            (pane.picture.width, pane.picture.height), extent_mm(pane.slot.image), strict=True
        )
    ]
    return max(min(scales, default=1.0), 0.05)
