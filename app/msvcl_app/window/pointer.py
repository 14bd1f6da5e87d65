"""What a click or a drag on a picture does."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from math import dist
from typing import ClassVar

from psygnal import SignalGroupDescriptor
from PySide6.QtCore import Qt

from msvcl_app.display.layout import Pane
from msvcl_app.display.placement import Placement, grown, holds, shifted, spanning
from msvcl_app.reading.lesion import Lesion
from msvcl_app.reading.ruler import Ruler
from msvcl_app.station.editor import Editor
from msvcl_app.station.session import Session
from msvcl_app.window.overlay import STANDOFF_PX, handles, outlines
from msvcl_core.exam.findings import FindingKind
from msvcl_core.exam.geometry import Box, Point

REACH_PX = 7
TONE_DRAG_PX = 600  # a drag this long is a long way


class Tool(Enum):
    POINTER = auto()
    WINDOW = auto()
    MAGNIFIER = auto()
    RULER = auto()
    DRAW = auto()


@dataclass
class Tools:
    """Shared by the canvases of both monitors."""

    events: ClassVar[SignalGroupDescriptor] = SignalGroupDescriptor()

    tool: Tool = Tool.POINTER
    kind: FindingKind = FindingKind.MASS  # what DRAW marks

    def toggle(self, tool: Tool) -> None:
        self.tool = Tool.POINTER if self.tool is tool else tool


class Gesture:
    """From press to release. A shape is only sketched while it moves, and saved once, on release."""

    def __init__(self, session: Session, editor: Editor, tools: Tools, pane: Pane, start: Point) -> None:
        self.session, self._editor, self._tools = session, editor, tools
        self.pane, self._start, self._last = pane, start, start
        self.dragged = False
        self.box: Box | None = None  # on screen
        self.ruler: Ruler | None = None
        self._drag: Callable[[Point], None] = self._pan
        self._finish: Callable[[], None] = lambda: None

    def begin(self, button: Qt.MouseButton) -> None:
        placement, tool = self.session.view.placement(self.pane), self._tools.tool
        if button is Qt.MouseButton.RightButton or (
            button is Qt.MouseButton.LeftButton and tool is Tool.WINDOW
        ):
            self._drag = self._retone
        elif button is Qt.MouseButton.LeftButton and placement:
            if tool is Tool.RULER:
                self._begin_ruler(placement)
            elif tool is Tool.DRAW:
                self._begin_drawing(placement)
            else:
                self._begin_reshaping(placement)

    def move(self, to: Point) -> None:
        self.dragged = self.dragged or dist(to, self._start) > 3
        if self.dragged:
            self._drag(to)
            self._last = to

    def end(self, button: Qt.MouseButton) -> None:
        if self.dragged:
            self._finish()
        elif button is not Qt.MouseButton.MiddleButton:
            lesion = lesion_at(self.session, self.pane, self._start)
            go = button is Qt.MouseButton.LeftButton and lesion is not None and self._hides_specks(lesion)
            self.session.select(lesion or self._faint_under_click(), go=go)

    def _hides_specks(self, lesion: Lesion) -> bool:
        """A reader who has zoomed out of the selected group again is left there."""
        view = self.session.view
        shrunk = view.viewport(self.pane).scale < view.full_resolution(self.pane)
        return shrunk and lesion.kind is FindingKind.CALCIFICATIONS and lesion is not self.session.selected

    def _faint_under_click(self) -> Lesion | None:
        placement = self.session.view.placement(self.pane)
        if placement is None or self.pane.slot.prior:
            return None
        return self.session.faint_at(placement.picture.info, placement.to_stored(self._start))

    def _pan(self, to: Point) -> None:
        self.session.view.pan(to.x - self._last.x, to.y - self._last.y)

    def _retone(self, to: Point) -> None:
        self.session.view.drag_tone(
            (self._last.y - to.y) / TONE_DRAG_PX, (to.x - self._last.x) / TONE_DRAG_PX
        )

    def _begin_ruler(self, placement: Placement) -> None:
        self.session.require_original()

        def drag(to: Point) -> None:
            self.ruler = Ruler(
                placement.picture.info, placement.to_stored(self._start), placement.to_stored(to)
            )

        def finish() -> None:
            if self.ruler:
                self.session.measure(self.ruler)

        self._drag, self._finish = drag, finish

    def _begin_drawing(self, placement: Placement) -> None:
        def keep(box: Box) -> None:
            self._tools.tool = Tool.POINTER
            self._editor.draw(placement.picture.info, box, self._tools.kind)

        self._editor.require_editable()
        self._sketch(placement, lambda to: spanning(self._start, to), keep)

    def _begin_reshaping(self, placement: Placement) -> None:
        if shape := grip(self.session, self.pane, self._start):
            self._editor.require_editable()
            self._sketch(placement, shape, lambda box: self._editor.resize(placement.picture.info, box))

    def _sketch(
        self, placement: Placement, shape: Callable[[Point], Box], keep: Callable[[Box], None]
    ) -> None:
        def drag(to: Point) -> None:
            self.box = shape(to)

        self._drag, self._finish = drag, lambda: keep(placement.box_to_stored(shape(self._last)))


def lesion_at(session: Session, pane: Pane, at: Point) -> Lesion | None:
    """The smallest mark under a point."""
    placement = session.view.placement(pane)
    marks = outlines(session, pane, placement) if placement else []
    under = [(box.width * box.height, lesion) for lesion, _, box in marks if holds(grown(box, REACH_PX), at)]
    return min(under, key=lambda each: each[0])[1] if under else None


def grip(session: Session, pane: Pane, at: Point) -> Callable[[Point], Box] | None:
    """How a drag from `at` would shape the selected mark: a corner resizes it, and an edge moves it.

    Its inside pans like the rest of the picture, so looking around never edits.
    """
    placement = session.view.placement(pane)
    marks = outlines(session, pane, placement) if placement else []
    box = next((box for lesion, _, box in marks if lesion is session.selected), None)
    if box is None:
        return None
    corner, opposite = min(handles(box), key=lambda pair: dist(pair[0], at))
    if dist(corner, at) <= REACH_PX:
        own = Point(box.x0 + box.x1 - opposite.x, box.y0 + box.y1 - opposite.y)
        return lambda to: spanning(opposite, Point(own.x + to.x - at.x, own.y + to.y - at.y))
    if holds(grown(box, STANDOFF_PX + REACH_PX / 2), at) and not holds(grown(box, -1), at):
        return lambda to: shifted(box, to.x - at.x, to.y - at.y)
    return None
