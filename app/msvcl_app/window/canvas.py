"""One monitor's panes."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from msvcl_app.display.hanging import Hanging
from msvcl_app.display.layout import Pane, Screen
from msvcl_app.display.placement import Placement, grown, holds, overlap
from msvcl_app.display.render import Renderer
from msvcl_app.station import captions
from msvcl_app.station.session import Session
from msvcl_app.station.workstation import Workstation
from msvcl_app.window import overlay
from msvcl_app.window.callouts import draw_callouts
from msvcl_app.window.drawing import draw_frame, pen, point, rect, stroke
from msvcl_app.window.lettering import draw_text, line_px
from msvcl_app.window.pointer import Gesture, Tool, Tools, grip
from msvcl_app.window.theme import colour, font, px
from msvcl_core.exam.geometry import Box, Point

SETTLE_MS = 120  # after this long without a move, pictures are averaged exactly
WHEEL_NOTCH, NOTCH_ZOOM = 120, 1.2
LOUPE_PX = 130


class Canvas(QWidget):
    resized = Signal()
    painted = Signal()
    menu_wanted = Signal(QPoint)

    def __init__(self, station: Workstation, tools: Tools) -> None:
        super().__init__()
        self._station, self._tools = station, tools
        self.index = 0  # among the monitors, from the left
        self._renderers: dict[object, Renderer] = defaultdict(Renderer)
        self._gesture: Gesture | None = None
        self._hover: Point | None = None
        self._wheel = 0
        self._hurried = False
        self._before_single = Hanging.OVERVIEW
        self._moving = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._moving.timeout.connect(self.update)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(px(320), px(280))
        events = station.events
        for changed in (events.findings, events.hung, events.loaded, events.style):
            changed.connect(self.update)
        events.moved.connect(self._moved)
        events.opened.connect(self._start_afresh)

    @property
    def screen_size(self) -> Screen:
        return Screen(self.width(), self.height(), self.devicePixelRatioF(), line_px())

    @property
    def moving(self) -> bool:
        return self._moving.isActive()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), Qt.GlobalColor.black)
            if session := self._station.session:
                panes = self._panes(session)
                rails = [self._paint_pane(painter, session, pane, place) for place, pane in enumerate(panes)]
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                overlay.draw_links(painter, session, self.index)
                for pane, rail in zip(panes, rails, strict=True):
                    self._paint_marks(painter, session, pane, rail)
                self._paint_loupe(painter, session)
        self.painted.emit()

    def _paint_pane(self, painter: QPainter, session: Session, pane: Pane, place: int) -> Box:
        """Returns the rail that its text leaves free."""
        if placement := session.view.placement(pane):
            self._paint_picture(painter, session, placement, pane.picture, self._renderers[place])
        else:
            painter.setFont(font())
            painter.setPen(colour("warning" if session.view.problem(pane) else "quiet"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(rect(grown(pane.picture, -px(16))), flags, captions.gap_text(session, pane))
        x0, y0, x1, y1 = pane.box
        for edge in (Box(x1, y0, x1 + 1, y1), Box(x0, y1, x1, y1 + 1)):
            painter.fillRect(rect(edge), colour("panel"))
        active = pane is session.view.active and len(session.view.filled) > 1
        notes = captions.notes(session, pane, self._station.analysis.manifest)
        return draw_text(painter, pane, captions.caption(session, pane), notes, active)

    def _paint_marks(self, painter: QPainter, session: Session, pane: Pane, rail: Box) -> None:
        if placement := session.view.placement(pane):
            gesture = self._gesture if self._gesture and self._gesture.pane == pane else None
            painter.setClipRect(rect(pane.picture))
            callouts = overlay.draw_marks(
                painter, session, pane, placement, gesture.ruler if gesture else None
            )
            if gesture and gesture.box:
                stroke(painter, pen("bright"), partial(painter.drawRect, rect(gesture.box)))
            painter.setClipping(False)
            draw_callouts(painter, callouts, pane, placement, rail)

    def _paint_picture(
        self, painter: QPainter, session: Session, placement: Placement, area: Box, renderer: Renderer
    ) -> None:
        ratio, image = self.devicePixelRatioF(), placement.picture.info
        frame = renderer.frame(
            placement.magnified(ratio),
            Box(*(edge * ratio for edge in area)),
            session.view.tone(image),
            session.style.blend(image),
            hurry=self._hurried and self.moving,
        )
        draw_frame(painter, frame, ratio)

    def _paint_loupe(self, painter: QPainter, session: Session) -> None:
        at = self._hover if self._tools.tool is Tool.MAGNIFIER else None
        pane = self._pane_at(session, at) if at else None
        if at and pane and (placement := session.view.placement(pane)):
            area = overlap(grown(Box(*at, *at), px(LOUPE_PX)), pane.picture)
            if area:
                factor = max(2.0, session.view.full_resolution(pane) / placement.px_per_mm)
                painter.fillRect(rect(area), Qt.GlobalColor.black)
                self._paint_picture(
                    painter, session, placement.magnified(factor, at), area, self._renderers["loupe"]
                )
                painter.setPen(pen("quiet"))
                painter.drawRect(rect(area))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session, editor, at = self._station.session, self._station.editor, point(event.position())
        if session and editor and (pane := self._pane_at(session, at)):
            session.view.activate(pane)
            self._gesture = gesture = Gesture(session, editor, self._tools, pane, at)
            self._attempt(lambda: gesture.begin(event.button()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = at = point(event.position())
        if self._gesture:
            self._gesture.move(at)
        else:
            self.setCursor(self._cursor(at))
        if self._gesture or self._tools.tool is Tool.MAGNIFIER:
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        gesture, self._gesture = self._gesture, None
        if gesture:
            self._attempt(lambda: gesture.end(event.button()))
            if event.button() is Qt.MouseButton.RightButton and not gesture.dragged:
                self.menu_wanted.emit(event.globalPosition().toPoint())
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        session, at = self._station.session, point(event.position())
        if session and event.button() is Qt.MouseButton.LeftButton and (pane := self._pane_at(session, at)):
            session.view.activate(pane)
            view, before = session.view, self._before_single
            if view.hanging is not Hanging.SINGLE:
                self._before_single, before = view.hanging, Hanging.SINGLE
            view.hang(before if before in view.hanger.offered() else view.hanger.offered()[0])

    def wheelEvent(self, event: QWheelEvent) -> None:
        session, at = self._station.session, point(event.position())
        if session and not self._gesture and (pane := self._pane_at(session, at)):
            session.view.activate(pane)
            zooming = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            if pane.slot.image and pane.slot.image.frames > 1 and not zooming:
                notches, self._wheel = divmod(self._wheel - event.angleDelta().y(), WHEEL_NOTCH)
                session.view.scroll(notches)
            else:
                session.view.zoom(NOTCH_ZOOM ** (event.angleDelta().y() / WHEEL_NOTCH), at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._hold_original(event, True)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        self._hold_original(event, False)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if (session := self._station.session) and session.style.holding_original:
            session.style.hold_original(False)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def event(self, event: QEvent) -> bool:
        if event.type() is QEvent.Type.DevicePixelRatioChange:
            self.resized.emit()
        elif event.type() is QEvent.Type.Leave:
            self._hover = None
            self.update()
        return super().event(event)

    def _hold_original(self, event: QKeyEvent, held: bool) -> None:
        if event.key() != Qt.Key.Key_O or not self._station.session:
            event.ignore()
        elif not event.isAutoRepeat():
            self._station.session.style.hold_original(held)

    def _cursor(self, at: Point) -> Qt.CursorShape:
        session = self._station.session
        if self._tools.tool in (Tool.RULER, Tool.DRAW):
            return Qt.CursorShape.CrossCursor
        gripping = session and (pane := self._pane_at(session, at)) and grip(session, pane, at)
        return Qt.CursorShape.SizeAllCursor if gripping else Qt.CursorShape.ArrowCursor

    def _moved(self) -> None:
        self._hurried = self.moving  # a single move is drawn exactly at once
        self._moving.start()
        self.update()

    def _start_afresh(self) -> None:
        self._gesture = None
        self._renderers.clear()
        self._moving.stop()
        self.update()

    def _panes(self, session: Session) -> list[Pane]:
        return [pane for pane in session.view.panes if pane.screen == self.index]

    def _pane_at(self, session: Session, at: Point) -> Pane | None:
        return next((pane for pane in self._panes(session) if pane.slot.image and holds(pane.box, at)), None)

    def _attempt(self, action: Callable[[], None]) -> None:
        self._station.events.attempt(action)
