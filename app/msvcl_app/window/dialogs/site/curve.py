"""One stage's loss, as it trains."""

from PySide6.QtWidgets import QWidget

from msvcl_app.site.runs import Stage
from msvcl_app.window.parts import column
from msvcl_app.window.plots import line, plot
from msvcl_app.window.theme import px


class LossCurve(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.stage: Stage | None = None
        self.plot = plot("Step", "Loss")
        self.line = line(self.plot, "confirmed")
        self.setLayout(column(self.plot))
        self.setMinimumHeight(px(160))
        self.plot.getPlotItem().hide()

    def show_stage(self, stage: Stage | None) -> None:
        if stage == self.stage:
            return
        self.stage = stage
        losses = stage.losses if stage else []
        # A dot at the end, so that the first loss shows before there is a line.
        dots = [px(6) if step == losses[-1][0] else 0 for step, _ in losses]
        self.line.setData([step for step, _ in losses], [loss for _, loss in losses], symbolSize=dots)
        self.plot.getPlotItem().setVisible(stage is not None)
        if stage:
            self.plot.setXRange(0, stage.steps, padding=0.02)
            self.plot.setLabel("left", f"Loss of {stage.name}")
