"""One stage's loss, as it trains."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from msvcl_app.site.runs import Stage
from msvcl_app.window.theme import colour, font, px


class LossCurve(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.stage: Stage | None = None
        self.setMinimumHeight(px(140))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_stage(self, stage: Stage | None) -> None:
        self.stage = stage
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colour("field"))
            if self.stage and self.stage.losses:
                self._draw(painter, self.stage)

    def _draw(self, painter: QPainter, stage: Stage) -> None:
        plot = QRectF(self.rect()).adjusted(px(60), px(14), -px(16), -px(28))
        low, high = min(loss for _, loss in stage.losses), max(loss for _, loss in stage.losses)
        points = [
            QPointF(
                plot.left() + plot.width() * step / stage.steps,
                plot.bottom() - plot.height() * (loss - low) / (high - low or 1),
            )
            for step, loss in stage.losses
        ]
        painter.setPen(colour("border"))
        painter.drawRect(plot)
        painter.setPen(colour("quiet"))
        painter.setFont(font(11))
        align = Qt.AlignmentFlag
        beside = QRectF(0, plot.top(), plot.left() - px(8), plot.height())
        below = QRectF(plot.left(), plot.bottom() + px(6), plot.width(), px(18))
        painter.drawText(beside, align.AlignRight | align.AlignTop, f"{high:.3g}")
        painter.drawText(beside, align.AlignRight | align.AlignBottom, f"{low:.3g}")
        painter.drawText(below, align.AlignHCenter, f"Loss of {stage.name}, by step")
        painter.drawText(below, align.AlignRight, f"{stage.steps:,}")
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(colour("confirmed"), px(2)))
        painter.drawPolyline(points)
        painter.drawEllipse(points[-1], px(2), px(2))
