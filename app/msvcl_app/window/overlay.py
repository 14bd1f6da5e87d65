"""Draws over the pictures: marks, links, the partner's band and rulers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from math import hypot

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath

from msvcl_app.display.layout import Pane
from msvcl_app.display.placement import Placement, grown, holds, shifted, spanning
from msvcl_app.reading.lesion import Lesion, Mark, Verdict
from msvcl_app.reading.ruler import Ruler
from msvcl_app.station.captions import mark_label
from msvcl_app.station.session import Session
from msvcl_app.window.callouts import Callout
from msvcl_app.window.drawing import edge_towards, pen, rect, stroke
from msvcl_app.window.theme import colour, px
from msvcl_core.exam.geometry import Box, Point

STANDOFF_PX = 3  # an outline stands just outside its box, and leaves the lesion's margin visible
BAND_DEGREES = 160
SPECK_RING_MM = 0.55  # a radius that leaves the speck itself uncovered
_INKS = {
    Verdict.FAINT: "suggested",
    Verdict.SUGGESTED: "suggested",
    Verdict.CONFIRMED: "confirmed",
    Verdict.REJECTED: "quiet",
}
_DASHES = {
    Verdict.FAINT: [2.0, 3.0],
    Verdict.SUGGESTED: [5.0, 3.0],
    Verdict.CONFIRMED: None,
    Verdict.REJECTED: [1.0, 3.0],
}


def outlines(session: Session, pane: Pane, placement: Placement) -> list[tuple[Lesion, Mark, Box]]:
    """The marks in a pane, with their boxes on screen."""
    image = None if pane.slot.prior else placement.picture.info.id
    marks = ((lesion, mark) for lesion in session.drawn for mark in lesion.marks if mark.image == image)
    return [(lesion, mark, placement.box_to_screen(mark.box)) for lesion, mark in marks]


def handles(box: Box) -> list[tuple[Point, Point]]:
    """Each corner of an outline, with the box's opposite corner."""
    outer = grown(box, STANDOFF_PX)
    return [(Point(outer[x], outer[y]), Point(box[2 - x], box[4 - y])) for x in (0, 2) for y in (1, 3)]


def draw_marks(
    painter: QPainter, session: Session, pane: Pane, placement: Placement, sketch: Ruler | None
) -> list[Callout]:
    """Returns their labels."""
    if not pane.slot.prior:
        _draw_band(painter, session, placement)
    rulers = (ruler for ruler in (*session.rulers, sketch) if ruler and ruler.image == pane.slot.image)
    return [
        *_draw_lesions(painter, session, pane, placement),
        *_draw_foreign(painter, session, placement),
        *(_draw_ruler(painter, ruler, placement) for ruler in rulers),
    ]


def draw_links(painter: QPainter, session: Session, screen: int) -> None:
    view = session.view
    ends: dict[Lesion, list[Box]] = defaultdict(list)
    for pane in view.panes:
        placement = view.placement(pane)
        offset = (pane.screen - screen) * view.screens[0].width  # the other monitor continues this one
        for lesion, _, box in outlines(session, pane, placement) if placement else ():
            if holds(pane.picture, box.centre):
                ends[lesion].append(grown(shifted(box, offset, 0), STANDOFF_PX))
    for lesion, (one, other) in ((lesion, boxes) for lesion, boxes in ends.items() if len(boxes) == 2):
        line = QLineF(edge_towards(one, other.centre), edge_towards(other, one.centre))
        stroke(
            painter,
            pen(_INKS[lesion.verdict], opacity=0.7 * _weight(lesion)[1]),
            partial(painter.drawLine, line),
        )


def _weight(lesion: Lesion) -> tuple[float, float]:
    """A line's width and opacity. Until a reader has decided, both follow the model's confidence."""
    if lesion.score is None or lesion.verdict in (Verdict.CONFIRMED, Verdict.REJECTED):
        return 1.2, 1.0
    return 0.9 + 1.1 * lesion.score**2, 0.6 + 0.4 * lesion.score


def _draw_lesions(painter: QPainter, session: Session, pane: Pane, placement: Placement) -> Iterator[Callout]:
    for lesion, mark, box in outlines(session, pane, placement):
        selected, outline, ink = lesion is session.selected, grown(box, STANDOFF_PX), _INKS[lesion.verdict]
        width, opacity = _weight(lesion)
        line = pen(
            ink, width + 0.4 if selected else width, _DASHES[lesion.verdict], 1 if selected else opacity
        )
        if mark.group:
            stroke(painter, line, partial(painter.drawPolygon, _on_screen(mark.group.outline, placement)))
            if session.specks_shown:
                _ring_specks(painter, _on_screen(mark.group.specks, placement), placement, ink)
        else:
            stroke(painter, line, partial(painter.drawRoundedRect, rect(outline), 4, 4))
        for corner, _ in handles(box) if selected else ():
            painter.fillRect(rect(grown(Box(*corner, *corner), px(3))), colour(ink))
        if selected or lesion.verdict is not Verdict.FAINT:  # labels would outweigh the findings
            yield Callout(outline, mark_label(lesion, mark, placement.picture.info), ink)


def _on_screen(stored: Iterable[Point], placement: Placement) -> list[QPointF]:
    return [QPointF(*placement.to_screen(point)) for point in stored]


def _ring_specks(painter: QPainter, specks: list[QPointF], placement: Placement, ink: str) -> None:
    radius, rings = SPECK_RING_MM * placement.px_per_mm, QPainterPath()
    for speck in specks:
        rings.addEllipse(speck, radius, radius)
    painter.strokePath(rings, pen(ink, 0.9, opacity=0.85))


def _draw_foreign(painter: QPainter, session: Session, placement: Placement) -> Iterator[Callout]:
    for mark in session.foreign if session.revealed and not session.marks_hidden else ():
        if mark.image == placement.picture.info.uid and mark.outline:
            points = [placement.to_screen(each) for each in mark.outline]
            xs, ys = zip(*points, strict=True)
            box = grown(Box(min(xs), min(ys), max(xs), max(ys)), px(12) if len(points) == 1 else 1)
            ring = partial(painter.drawEllipse, rect(box))
            polygon = partial(painter.drawPolygon, [QPointF(*each) for each in points])
            stroke(painter, pen("foreign", 1.2, [6, 2, 1, 2]), ring if len(points) == 1 else polygon)
            yield Callout(box, [mark.label], "foreign")


def _draw_ruler(painter: QPainter, ruler: Ruler, placement: Placement) -> Callout:
    start, end = placement.to_screen(ruler.start), placement.to_screen(ruler.end)
    length = hypot(end.x - start.x, end.y - start.y) or 1
    tick = QPointF(start.y - end.y, end.x - start.x) * (px(4) / length)
    lines = [QLineF(*start, *end), *(QLineF(QPointF(*at) - tick, QPointF(*at) + tick) for at in (start, end))]
    stroke(painter, pen("bright", 1.2), partial(painter.drawLines, lines))
    return Callout(grown(spanning(start, end), 1), list(ruler.lines), "text")


def _draw_band(painter: QPainter, session: Session, placement: Placement) -> None:
    if (band := session.band(placement.picture.info)) and session.selected:
        (x, y), behind = placement.to_screen(band.nipple), placement.to_screen(band.middle)
        start = round(16 * (QLineF(x, y, *behind).angle() - BAND_DEGREES / 2))
        painter.save()
        painter.setClipRect(rect(placement.box_to_screen(placement.whole)), Qt.ClipOperation.IntersectClip)
        for radius in (mm * placement.px_per_mm for mm in (band.near_mm, band.far_mm)):
            arc = partial(
                painter.drawArc,
                QRectF(x - radius, y - radius, 2 * radius, 2 * radius),
                start,
                16 * BAND_DEGREES,
            )
            stroke(painter, pen(_INKS[session.selected.verdict], 1.2, [2, 3], 0.8), arc)
        painter.restore()
