"""One repaint of a monitor: pictures, then text, links and marks."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter

from msvcl_app.display.layout import Pane
from msvcl_app.display.placement import Placement, grown, overlap
from msvcl_app.display.render import Frame, Renderer
from msvcl_app.station import captions
from msvcl_app.station.session import Session
from msvcl_app.window import overlay
from msvcl_app.window.callouts import draw_callouts
from msvcl_app.window.drawing import draw_frame, draw_frames_on_black, pen, rect, stroke
from msvcl_app.window.pane_text import draw_text
from msvcl_app.window.pointer import Gesture
from msvcl_app.window.theme import colour, font, px
from msvcl_core.analysis.manifest import Manifest
from msvcl_core.exam.geometry import Box, Point

LOUPE_PX = 130


@dataclass(frozen=True)
class Scene:
    painter: QPainter
    session: Session
    renderers: dict[object, Renderer]  # they outlive the scene, and one is made for each new key
    hurry: bool

    def paint(self, area: QRect, screen: int, manifest: Manifest | None, gesture: Gesture | None) -> None:
        view = self.session.view
        shown = [(pane, view.placement(pane)) for pane in view.panes if pane.screen == screen]
        frames = [
            self._frame(place, placement, pane.picture)
            for place, (pane, placement) in enumerate(shown)
            if placement
        ]
        draw_frames_on_black(self.painter, area, frames, self._ratio)
        rails = [self._paint_text(pane, manifest, gap=placement is None) for pane, placement in shown]
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        overlay.draw_links(self.painter, self.session, screen)
        for (pane, placement), rail in zip(shown, rails, strict=True):
            if placement:
                self._paint_marks(
                    pane, placement, rail, gesture if gesture and gesture.pane == pane else None
                )

    def paint_loupe(self, pane: Pane, at: Point) -> None:
        placement = self.session.view.placement(pane)
        area = overlap(grown(Box(*at, *at), px(LOUPE_PX)), pane.picture)
        if placement and area:
            factor = max(2.0, self.session.view.full_resolution(pane) / placement.px_per_mm)
            self.painter.fillRect(rect(area), Qt.GlobalColor.black)
            draw_frame(self.painter, self._frame("loupe", placement.magnified(factor, at), area), self._ratio)
            self.painter.setPen(pen("quiet"))
            self.painter.drawRect(rect(area))

    @property
    def _ratio(self) -> float:
        return self.painter.device().devicePixelRatioF()

    def _frame(self, key: object, placement: Placement, area: Box) -> Frame | None:
        ratio, image = self._ratio, placement.picture.info
        return self.renderers[key].frame(
            placement.magnified(ratio),
            Box(*(edge * ratio for edge in area)),
            self.session.view.tone(image),
            self.session.style.blend(image),
            hurry=self.hurry,
        )

    def _paint_text(self, pane: Pane, manifest: Manifest | None, gap: bool) -> Box:
        """Returns the rail that the text leaves free."""
        painter, session = self.painter, self.session
        if gap:
            painter.setFont(font())
            painter.setPen(colour("warning" if session.view.problem(pane) else "quiet"))
            flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
            painter.drawText(rect(grown(pane.picture, -px(16))), flags, captions.gap_text(session, pane))
        x0, y0, x1, y1 = pane.box
        for edge in (Box(x1, y0, x1 + 1, y1), Box(x0, y1, x1, y1 + 1)):
            painter.fillRect(rect(edge), colour("panel"))
        active = pane is session.view.active and len(session.view.filled) > 1
        caption, notes = captions.caption(session, pane), captions.notes(session, pane, manifest)
        return draw_text(painter, pane, caption, notes, active)

    def _paint_marks(self, pane: Pane, placement: Placement, rail: Box, gesture: Gesture | None) -> None:
        painter = self.painter
        painter.setClipRect(rect(pane.picture))
        callouts = overlay.draw_marks(
            painter, self.session, pane, placement, gesture.ruler if gesture else None
        )
        if gesture and gesture.box:
            stroke(painter, pen("bright"), partial(painter.drawRect, rect(gesture.box)))
        painter.setClipping(False)
        draw_callouts(painter, callouts, pane, placement, rail)
