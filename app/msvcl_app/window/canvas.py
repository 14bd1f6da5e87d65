"""One monitor's panes, and what the pointer and the keys do in them."""

from collections import defaultdict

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
from msvcl_app.display.placement import holds
from msvcl_app.display.render import Renderer
from msvcl_app.station.session import Session
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.drawing import point
from msvcl_app.window.pane_text import line_px
from msvcl_app.window.pointer import Gesture, Tool, Tools, grip
from msvcl_app.window.scene import Scene
from msvcl_app.window.theme import px
from msvcl_core.exam.geometry import Point

SETTLE_MS = 120  # after this long without a move, pictures are averaged exactly
WHEEL_NOTCH, NOTCH_ZOOM = 120, 1.2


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
        for changed in (events.findings, events.hung, events.loaded, events.style, tools.events.tool):
            changed.connect(self._redraw)
        station.settings.events.hide_identity.connect(self._redraw)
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
            if session := self._station.session:
                scene = Scene(painter, session, self._renderers, self._hurried and self.moving)
                scene.paint(self.rect(), self.index, self._station.model.manifest, self._gesture)
                at = self._hover if self._tools.tool is Tool.MAGNIFIER else None
                if at and (pane := self._pane_at(session, at)):
                    scene.paint_loupe(pane, at)
            else:
                painter.fillRect(self.rect(), Qt.GlobalColor.black)
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        session, editor, at = self._station.session, self._station.editor, point(event.position())
        if session and editor and (pane := self._pane_at(session, at)):
            session.view.activate(pane)
            self._gesture = gesture = Gesture(session, editor, self._tools, pane, at)
            self._station.events.attempt(lambda: gesture.begin(event.button()))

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
            self._station.events.attempt(lambda: gesture.end(event.button()))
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
        if session := self._station.session:
            session.style.holding_original = False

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
            self._station.session.style.holding_original = held

    def _cursor(self, at: Point) -> Qt.CursorShape:
        session = self._station.session
        if self._tools.tool in (Tool.RULER, Tool.DRAW):
            return Qt.CursorShape.CrossCursor
        gripping = session and (pane := self._pane_at(session, at)) and grip(session, pane, at)
        return Qt.CursorShape.SizeAllCursor if gripping else Qt.CursorShape.ArrowCursor

    def _redraw(self) -> None:
        self.update()

    def _moved(self) -> None:
        self._hurried = self.moving  # a single move is drawn exactly at once
        self._moving.start()
        self.update()

    def _start_afresh(self) -> None:
        self._gesture = None
        self._renderers.clear()
        self._moving.stop()
        self.update()

    def _pane_at(self, session: Session, at: Point) -> Pane | None:
        here = (pane for pane in session.view.filled if pane.screen == self.index)
        return next((pane for pane in here if holds(pane.box, at)), None)
