"""Plots in the window's colours. pyqtgraph is slow to import, so use it only where loaded on demand."""

from PySide6.QtCore import Qt  # isort: skip - pyqtgraph takes the Qt that is loaded already

import pyqtgraph

from msvcl_app.window.theme import colour, font, px


def plot(across: str, up: str) -> pyqtgraph.PlotWidget:
    """It follows its data, and ignores the mouse."""
    made = pyqtgraph.PlotWidget(background=colour("field"), enableMenu=False)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setMouseEnabled(x=False, y=False)
    made.hideButtons()
    made.showGrid(x=True, y=True, alpha=0.25)
    made.getPlotItem().setContentsMargins(px(6), px(12), px(20), px(6))
    for side, title in (("bottom", across), ("left", up)):
        axis = made.getAxis(side)
        axis.setPen(colour("faint"))
        axis.setTextPen(colour("quiet"))
        axis.setStyle(tickFont=font(11), maxTickLevel=0)
        axis.enableAutoSIPrefix(False)
        axis.setLabel(title)
    return made


def line(on: pyqtgraph.PlotWidget, ink: str) -> pyqtgraph.PlotDataItem:
    pen = pyqtgraph.mkPen(colour(ink), width=px(2))
    return on.plot(pen=pen, antialias=True, symbol="o", symbolPen=None, symbolBrush=colour(ink))
