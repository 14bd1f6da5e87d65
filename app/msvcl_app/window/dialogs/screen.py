"""Checks of the screen itself: its true size, and a test pattern."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from msvcl_app.display.pattern import display_pattern
from msvcl_app.settings import Settings
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.drawing import draw_greys
from msvcl_app.window.parts import STRETCH, label, row, slider
from msvcl_app.window.theme import COLOURS, colour, px

BAR_MM = 100
SHORTEST_PX, LONGEST_PX = 200, 900


class CalibrationDialog(Dialog):
    def __init__(self, parent: QWidget, settings: Settings) -> None:
        super().__init__(parent, "Calibrate true size")
        ratio = parent.devicePixelRatioF()
        self.bar = QFrame()
        self.bar.setStyleSheet(f"background: {COLOURS['text']}")
        self.length = slider(
            LONGEST_PX, lambda length: self.bar.setFixedSize(length, px(12)), "Or use the arrow keys"
        )
        self.length.setMinimum(SHORTEST_PX)
        self.length.setPageStep(10)
        self.length.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.length.setMinimumWidth(LONGEST_PX)
        self._settings = settings
        known = settings.screen_px_per_mm
        self.length.setValue(
            round(BAR_MM * (known / ratio if known else parent.screen().physicalDotsPerInchX() / 25.4))
        )
        text = f"Hold a ruler to the screen that you read on, and make the bar exactly {BAR_MM} mm long."
        self.fill(label(text), row(self.bar, STRETCH), self.length, agree="Save")

    def accept(self) -> None:
        self._settings.screen_px_per_mm = self.length.value() * self.devicePixelRatioF() / BAR_MM
        super().accept()


class PatternDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Test pattern")

    def paintEvent(self, event: QPaintEvent) -> None:
        ratio = self.devicePixelRatioF()
        with QPainter(self) as painter:
            draw_greys(
                painter,
                0,
                0,
                display_pattern(round(self.width() * ratio), round(self.height() * ratio)),
                ratio,
            )
            painter.setPen(colour("field"))
            painter.drawText(
                self.rect().adjusted(0, 0, 0, -px(8)),
                Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter,
                "Each patch should show its inner square, the ramps no steps, and the lines no blur. "
                "Click or Esc closes.",
            )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.accept()
