"""Colours, type and icons. Amber, sky blue and purple are from Okabe and Ito's colour-blind-safe set."""

import re
from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from msvcl_app.reading.analysis_state import AnalysisState
from msvcl_resources import FOLDER

COLOURS = {
    "field": "#101214",
    "chrome": "#16181b",
    "panel": "#1a1d21",
    "card": "#23272c",
    "border": "#2b3036",
    "hover": "#31373e",
    "chosen": "#38424d",
    "primary": "#2a5a80",
    "faint": "#5b636c",
    "quiet": "#929aa4",
    "text": "#c3c9d0",
    "bright": "#e4e8ec",
    "suggested": "#e6a532",
    "confirmed": "#56b4e9",
    "foreign": "#d98cb8",
    "warning": "#ee9068",
}
_STATES = {
    AnalysisState.NOT_RUN: ("not-run", "quiet"),
    AnalysisState.RUNNING: ("running", "text"),
    AnalysisState.MARKED: ("findings", "suggested"),
    AnalysisState.UNMARKED: ("none", "text"),
    AnalysisState.FAILED: ("failed", "warning"),
    AnalysisState.PARTLY: ("partly", "warning"),
}


def apply_theme(app: QApplication) -> None:
    if app.styleSheet():
        return
    for file in (FOLDER / "fonts").glob("*.otf"):
        QFontDatabase.addApplicationFontFromData(file.read_bytes())
    app.setStyle("Fusion")
    app.styleHints().setColorScheme(Qt.ColorScheme.Dark)
    palette = QPalette(colour("card"), colour("chrome"))
    roles = QPalette.ColorRole
    for role, name in ((roles.Base, "field"), (roles.Highlight, "primary"), (roles.PlaceholderText, "quiet")):
        palette.setColor(role, colour(name))
    app.setPalette(palette)
    app.setFont(font())
    app.setWindowIcon(icon("msvcl"))
    sheet = Template((FOLDER / "theme.qss").read_text(encoding="utf-8"))
    filled = sheet.substitute(COLOURS, icons=(FOLDER / "icons").as_posix())
    app.setStyleSheet(re.sub(r"(\d+)px", lambda length: f"{px(int(length[1]))}px", filled))


def px(length: float) -> int:
    """A length as designed for a laptop, grown for screens that the system does not scale itself."""
    return round(length * growth())


@cache
def growth() -> float:
    size = QGuiApplication.primaryScreen().size()
    shorter = min(size.width(), size.height())
    return 1.5 if shorter >= 1900 else 1.2 if shorter >= 1400 else 1.0


def colour(name: str) -> QColor:
    return QColor(COLOURS[name])


@cache
def font(size: int = 13, bold: bool = False) -> QFont:
    chosen = QFont("Inter")
    chosen.setPixelSize(px(size))
    chosen.setHintingPreference(QFont.HintingPreference.PreferVerticalHinting)
    chosen.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return chosen


@cache
def icon(name: str, ink: str = "text") -> QIcon:
    drawing, made = (FOLDER / "icons" / f"{name}.svg").read_text(encoding="utf-8"), QIcon()
    for mode, shade in ((QIcon.Mode.Normal, ink), (QIcon.Mode.Disabled, "faint")):
        renderer = QSvgRenderer(QByteArray(drawing.replace("currentColor", COLOURS[shade]).encode()))
        for size in (px(14), px(20), 128 if name == "msvcl" else px(40)):
            pixmap = QPixmap(size, size)
            pixmap.fill(Qt.GlobalColor.transparent)
            with QPainter(pixmap) as painter:
                renderer.render(painter)
            made.addPixmap(pixmap, mode)
    return made


def state_icon(state: AnalysisState) -> QIcon:
    """Each state has its own shape, so that they differ in greyscale too."""
    return icon(*_STATES[state])
