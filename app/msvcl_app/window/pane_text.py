"""Sets a pane's runs of text in the areas kept for them."""

from functools import lru_cache
from itertools import accumulate, pairwise

from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPixmap

from msvcl_app.display.layout import Pane
from msvcl_app.station.captions import Role, Run
from msvcl_app.window.theme import colour, font, px, state_icon
from msvcl_core.exam.geometry import Box

_INKS = {
    Role.TITLE: "text",
    Role.BADGE: "text",
    Role.ALERT: "field",
    Role.PLAIN: "text",
    Role.QUIET: "quiet",
}
_FILLS = {Role.BADGE: "hover", Role.ALERT: "warning"}
_WRAP = Qt.TextFlag.TextWordWrap


def line_px() -> int:
    return px(15)


def draw_text(painter: QPainter, pane: Pane, caption: list[Run], notes: list[Run], active: bool) -> Box:
    """Returns the rail: what is left beside the picture for the labels of marks."""
    style = painter.device().devicePixelRatioF(), pane.gutter, pane.wall_is_left, active
    edge = px(5 if pane.gutter else 2)

    def block(runs: list[Run], area: Box) -> tuple[QPixmap, float]:
        made = _block(tuple(runs), (int(area.width), max(1, int(area.height) - edge)), *style)
        return made, made.deviceIndependentSize().height() + edge

    above, used = block(caption, pane.caption)
    painter.drawPixmap(QPointF(pane.caption.x0, pane.caption.y0 + edge), above)
    area = pane.notes._replace(y0=pane.caption.y0 + used) if pane.gutter else pane.notes
    below, used = block(notes, area)
    top = round(area.y1 - used) if pane.gutter else area.y0
    painter.drawPixmap(QPointF(area.x0, top), below)
    return area._replace(y0=area.y0 if pane.gutter else pane.picture.y1, y1=top)


@lru_cache(maxsize=24)
def _block(
    runs: tuple[Run, ...], room: tuple[int, int], ratio: float, stacked: bool, to_right: bool, active: bool
) -> QPixmap:
    """Text is slow to draw and rarely changes, so each block is kept as a picture."""
    (width, height), margin = room, px(8)
    lines = _lines(runs, width - 2 * margin, stacked)
    tops = list(accumulate((max(box.height() for _, box in line) for line in lines), initial=0))
    used = max((top for top in tops[1:] if top <= height), default=height if lines else 1)
    pixmap = QPixmap(round(width * ratio), round(used * ratio))
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(Qt.GlobalColor.black)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for line, (top, bottom) in zip(lines, pairwise(tops), strict=True):
            x = width - margin - line[-1][1].right() if to_right else margin
            for run, box in line:
                _draw(painter, run, box.translated(x, (top + bottom - box.height()) // 2), to_right, active)
    return pixmap


def _lines(runs: tuple[Run, ...], width: int, stacked: bool) -> list[list[tuple[Run, QRect]]]:
    lines: list[list[tuple[Run, QRect]]] = []
    for run in runs:
        metrics = QFontMetrics(font(*_type(run)))
        extra = px(10) if run.role in _FILLS else px(18) if run.state else 0
        if not stacked:
            run = run._replace(
                text=metrics.elidedText(run.text, Qt.TextElideMode.ElideRight, width - extra - 2)
            )
        text = metrics.boundingRect(QRect(0, 0, width - extra, 0), _WRAP, run.text)
        box = QRect(
            0, 0, min(text.width() + extra + 1, width), text.height() + px(6 if run.role in _FILLS else 2)
        )
        start = lines[-1][-1][1].right() + px(10) if lines else width
        if stacked or run.starts_line or start + box.width() > width:
            lines.append([(run, box)])
        else:
            lines[-1].append((run, box.translated(start, 0)))
    return lines


def _type(run: Run) -> tuple[int, bool]:
    return (15, True) if run.role is Role.TITLE else (10, True) if run.role in _FILLS else (11, False)


def _draw(painter: QPainter, run: Run, box: QRect, to_right: bool, active: bool) -> None:
    if run.role in _FILLS:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour(_FILLS[run.role]))
        painter.drawRoundedRect(QRectF(box).adjusted(0, 1, 0, -1), 3, 3)
        box = box.adjusted(px(5), 0, -px(5), 0)
    if run.state:
        state_icon(run.state).paint(painter, QRect(box.x(), box.y(), px(14), px(15)))
        box = box.adjusted(px(18), 0, 0, 0)
    painter.setFont(font(*_type(run)))
    painter.setPen(colour("confirmed" if active and run.role is Role.TITLE else _INKS[run.role]))
    side = Qt.AlignmentFlag.AlignRight if to_right else Qt.AlignmentFlag.AlignLeft
    side = Qt.AlignmentFlag.AlignHCenter if run.role in _FILLS else side
    painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter | _WRAP, run.text)
