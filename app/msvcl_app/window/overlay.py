"""Draws over the pictures: marks, links, the partner's band, rulers and their labels."""

from collections.abc import Iterator
from math import hypot
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from msvcl_app.display.labels import place_label
from msvcl_app.display.layout import Pane
from msvcl_app.display.placement import Placement, grown, holds, overlap, shifted, spanning
from msvcl_app.reading.edits import can_link
from msvcl_app.reading.location import locate, partner_band_mm, result_for
from msvcl_app.reading.ruler import Ruler
from msvcl_app.reading.values import Lesion, Mark, Verdict
from msvcl_app.station.captions import Role, Run, mark_label
from msvcl_app.station.session import Session
from msvcl_app.window.drawing import pen, rect
from msvcl_app.window.lettering import ink_of
from msvcl_app.window.theme import colour, font, px
from msvcl_core.exam.geometry import Box, Point

STANDOFF_PX = 3  # an outline stands just outside its box, and leaves the lesion's margin visible
_ROLES = {Verdict.SUGGESTED: Role.SUGGESTED, Verdict.CONFIRMED: Role.CONFIRMED, Verdict.REJECTED: Role.QUIET}
_DASHES = {Verdict.SUGGESTED: [5.0, 3.0], Verdict.CONFIRMED: None, Verdict.REJECTED: [1.0, 3.0]}


class Callout(NamedTuple):
    box: Box
    lines: list[str]
    role: Role


def outlines(session: Session, pane: Pane, placement: Placement) -> list[tuple[Lesion, Mark, Box]]:
    """The marks in a pane, with their boxes on screen."""
    uid = None if pane.slot.prior else placement.picture.info.uid
    marks = ((lesion, mark) for lesion in session.drawn for mark in lesion.marks if mark.image == uid)
    return [(lesion, mark, placement.box_to_screen(mark.box)) for lesion, mark in marks]


def handles(box: Box) -> list[tuple[Point, Point]]:
    """Each corner of an outline, with the box's opposite corner."""
    outer = grown(box, STANDOFF_PX)
    return [(Point(outer[x], outer[y]), Point(box[2 - x], box[4 - y])) for x in (0, 2) for y in (1, 3)]


def draw_marks(
    painter: QPainter, session: Session, pane: Pane, placement: Placement, sketch: Ruler | None
) -> list[Run]:
    """Returns the labels for which there was no room off the tissue."""
    _draw_band(painter, session, pane, placement)
    callouts = [
        *_draw_lesions(painter, session, pane, placement),
        *_draw_foreign(painter, session, placement),
        *(
            _draw_ruler(painter, r, placement)
            for r in (*session.rulers, sketch)
            if r and r.image == pane.slot.image
        ),
    ]
    visible = sorted(
        (each for each in callouts if overlap(each.box, pane.picture)), key=lambda each: each.box.y0
    )
    return list(_draw_labels(painter, visible, pane, placement))


def draw_links(painter: QPainter, session: Session, screen: int) -> None:
    view = session.view
    ends: dict[int, list[tuple[Lesion, Box]]] = {}
    for pane in view.panes:
        placement = view.placement(pane)
        # The other monitor's canvas continues this one.
        offset = (pane.screen - screen) * view.screens[0].width
        for lesion, _, box in outlines(session, pane, placement) if placement else ():
            if holds(pane.picture, box.centre):
                ends.setdefault(lesion.number, []).append(
                    (lesion, grown(shifted(box, offset, 0), STANDOFF_PX))
                )
    for (lesion, one), (_, other) in (pair for pair in ends.values() if len(pair) == 2):
        painter.setPen(_pen(lesion, 1.0, 0.7 if lesion is session.selected else 0.45))
        painter.drawLine(QLineF(_edge(one, other.centre), _edge(other, one.centre)))


def _draw_lesions(painter: QPainter, session: Session, pane: Pane, placement: Placement) -> Iterator[Callout]:
    for lesion, mark, box in outlines(session, pane, placement):
        selected, outline = lesion is session.selected, grown(box, STANDOFF_PX)
        # A dark edge keeps a thin line visible on dense tissue.
        for each in (pen("field", 3, opacity=0.35), _pen(lesion, 1.6 if selected else 1.2)):
            painter.setPen(each)
            painter.drawRoundedRect(rect(outline), 4, 4)
        for corner, _ in handles(box) if selected else ():
            painter.fillRect(rect(grown(Box(*corner, *corner), px(2))), painter.pen().color())
        yield Callout(outline, mark_label(lesion, mark, placement.picture.info), _ROLES[lesion.verdict])


def _draw_foreign(painter: QPainter, session: Session, placement: Placement) -> Iterator[Callout]:
    for mark in session.foreign if session.revealed and not session.marks_hidden else ():
        if mark.image == placement.picture.info.uid and mark.outline:
            points = [placement.to_screen(each) for each in mark.outline]
            xs, ys = zip(*points, strict=True)
            box = grown(Box(min(xs), min(ys), max(xs), max(ys)), px(12) if len(points) == 1 else 1)
            painter.setPen(pen("foreign", 1.2, [6, 2, 1, 2]))
            if len(points) == 1:
                painter.drawEllipse(rect(box))
            else:
                painter.drawPolygon([QPointF(*each) for each in points])
            yield Callout(box, [mark.label], Role.FOREIGN)


def _draw_ruler(painter: QPainter, ruler: Ruler, placement: Placement) -> Callout:
    start, end = placement.to_screen(ruler.start), placement.to_screen(ruler.end)
    length = hypot(end.x - start.x, end.y - start.y) or 1
    tick = QPointF(start.y - end.y, end.x - start.x) * (px(4) / length)
    lines = [QLineF(*start, *end), *(QLineF(QPointF(*at) - tick, QPointF(*at) + tick) for at in (start, end))]
    for each in (pen("field", 3, opacity=0.5), pen("bright", 1.2)):
        painter.setPen(each)
        painter.drawLines(lines)
    return Callout(grown(spanning(start, end), 1), list(ruler.lines), Role.PLAIN)


def partner_band(session: Session, pane: Pane) -> tuple[Point, float, float] | None:
    """For a selected lesion that one view shows: the nipple in this view, and the band's radii in mm."""
    lesion, image = session.selected, pane.slot.image
    if not (lesion and image and lesion in session.drawn and len(lesion.marks) == 1) or pane.slot.prior:
        return None
    (mark,), found = lesion.marks, result_for(image.uid, session.result)
    distance = locate(lesion, session.images, session.result).nipple_mm
    if distance is None or not (
        found and found.nipple and can_link(mark, Mark(image.uid, mark.box), session.images)
    ):
        return None
    return found.nipple, *partner_band_mm(distance)


def _draw_band(painter: QPainter, session: Session, pane: Pane, placement: Placement) -> None:
    if (band := partner_band(session, pane)) and session.selected:
        x, y = placement.to_screen(band[0])
        painter.save()
        painter.setClipRect(rect(placement.box_to_screen(placement.whole)), Qt.ClipOperation.IntersectClip)
        painter.setPen(pen(ink_of(_ROLES[session.selected.verdict]), 1, [2, 4], 0.8))
        for radius in (mm * placement.px_per_mm for mm in band[1:]):
            facing = 180 if placement.picture.wall_is_left else 0
            painter.drawArc(
                QRectF(x - radius, y - radius, 2 * radius, 2 * radius), (facing - 80) * 16, 160 * 16
            )
        painter.restore()


def _draw_labels(
    painter: QPainter, callouts: list[Callout], pane: Pane, placement: Placement
) -> Iterator[Run]:
    metrics, taken = QFontMetrics(font(11)), [callout.box for callout in callouts]
    painter.setFont(font(11))
    for box, lines, role in callouts:
        size = max(map(metrics.horizontalAdvance, lines)) + 2, metrics.height() * len(lines)
        place = place_label(placement, box, size, pane.picture, taken)
        if place is None:
            yield Run(" · ".join(lines), role)
            continue
        taken.append(place)
        to_the_right = placement.picture.wall_is_left
        foot = Point(place.x0 - 4 if to_the_right else place.x1 + 4, place.y0 + metrics.height() / 2)
        painter.setPen(pen(ink_of(role), 1, [1, 3], 0.6))
        painter.drawLine(QLineF(_edge(box, foot), QPointF(*foot)))
        painter.setPen(colour(ink_of(role)))
        side = Qt.AlignmentFlag.AlignLeft if to_the_right else Qt.AlignmentFlag.AlignRight
        painter.drawText(rect(place), side, "\n".join(lines))


def _pen(lesion: Lesion, width: float, opacity: float = 1.0) -> QPen:
    return pen(ink_of(_ROLES[lesion.verdict]), width, _DASHES[lesion.verdict], opacity)


def _edge(box: Box, towards: Point) -> QPointF:
    """Where the line from a box's centre to a point leaves the box."""
    (x, y), dx, dy = box.centre, towards.x - box.centre.x, towards.y - box.centre.y
    share = 1 / max(2 * abs(dx) / box.width, 2 * abs(dy) / box.height, 1)
    return QPointF(x + dx * share, y + dy * share)
