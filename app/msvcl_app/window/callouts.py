"""The labels of marks and rulers, each tied to its mark by a faint line."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from msvcl_app.display.labels import place_label, place_on_rail
from msvcl_app.display.layout import Pane
from msvcl_app.display.placement import Placement, grown, overlap
from msvcl_app.window.drawing import edge_towards, pen, rect, stroke
from msvcl_app.window.theme import colour, font, px
from msvcl_core.exam.geometry import Box, Point

LONGEST_LEADER_PX, STUB_PX = 130, 18
Lines = list[str]

# On a crowded rail a label says less: all of it, the same on one line, number and size, the number alone.
_SHORTENINGS: list[Callable[[Lines], Lines]] = [
    lambda lines: lines,
    lambda lines: [" · ".join(lines)],
    lambda lines: lines[:1],
    lambda lines: [lines[0].partition(" · ")[0]],
]


class Callout(NamedTuple):
    box: Box
    lines: Lines
    ink: str


def draw_callouts(
    painter: QPainter, callouts: list[Callout], pane: Pane, placement: Placement, rail: Box
) -> None:
    visible = [each._replace(box=box) for each in callouts if (box := overlap(each.box, pane.picture))]
    taken, unplaced = [each.box for each in visible], []
    side = Qt.AlignmentFlag.AlignLeft if placement.picture.wall_is_left else Qt.AlignmentFlag.AlignRight
    for callout in sorted(visible, key=lambda each: each.box.y0):
        if place := place_label(placement, callout.box, _size(callout.lines), pane.picture, taken):
            taken.append(place)
            draw_label(painter, callout, place, side, False)
        else:
            unplaced.append(callout)
    for shorten in _SHORTENINGS if unplaced else ():
        short = [each._replace(lines=shorten(each.lines)) for each in unplaced]
        sizes = [_size(each.lines) for each in short]
        if places := place_on_rail([each.box for each in short], sizes, rail, pane.gutter):
            for callout, place in zip(short, places, strict=True):
                draw_label(painter, callout, place, side, True)
            break


def draw_label(
    painter: QPainter, callout: Callout, place: Box, side: Qt.AlignmentFlag, on_rail: bool
) -> None:
    first_line = grown(place._replace(y1=place.y0 + place.height / len(callout.lines)), 4, 0)
    x, y = callout.box.centre
    beside = not first_line.x0 < x < first_line.x1
    foot = Point(
        min(max(x, first_line.x0), first_line.x1),
        first_line.centre.y if beside else min(max(y, place.y0), place.y1),
    )
    leader = QLineF(edge_towards(callout.box, foot), QPointF(*foot))
    parts = [leader]
    if on_rail and leader.length() > px(LONGEST_LEADER_PX):  # only its ends: zoomed in, tissue is everywhere
        share = px(STUB_PX) / leader.length()
        parts = [QLineF(leader.pointAt(start), leader.pointAt(start + share)) for start in (0, 1 - share)]
    stroke(painter, pen(callout.ink, 0.9, [2, 3], 0.75), partial(painter.drawLines, parts))
    painter.fillRect(rect(grown(place, 2, 0)), Qt.GlobalColor.black)
    painter.setFont(font(11))
    painter.setPen(colour(callout.ink))
    painter.drawText(rect(place), side, "\n".join(callout.lines))


def _size(lines: Lines) -> tuple[float, float]:
    metrics = QFontMetrics(font(11))
    return max(map(metrics.horizontalAdvance, lines)) + 2, metrics.height() * len(lines)
