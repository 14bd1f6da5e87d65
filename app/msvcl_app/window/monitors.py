"""The canvas in the main window, and the one on a second monitor."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QWidget

from msvcl_app.settings import Settings
from msvcl_app.station.workstation import Workstation
from msvcl_app.window.canvas import Canvas
from msvcl_app.window.parts import row
from msvcl_app.window.pointer import Tools


class SecondWindow(QWidget):
    def __init__(self, parent: QWidget, settings: Settings, canvas: Canvas) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self._settings = settings
        self.setWindowTitle("MSVCL")
        self.setLayout(row(canvas))

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous():
            self._settings.two_monitors = False


class Monitors(QObject):
    """With two, each hanging's left column goes to the left monitor."""

    def __init__(self, window: QWidget, station: Workstation) -> None:
        super().__init__(window)
        self._window, self._station = window, station
        self.tools = Tools()
        self.main, self.other = Canvas(station, self.tools), Canvas(station, self.tools)
        self.second = SecondWindow(window, station.settings, self.other)
        for canvas in (self.main, self.other):
            canvas.resized.connect(self._measure)
        station.settings.events.two_monitors.connect(self.follow_setting)

    def share(self, action: QAction) -> None:
        """Makes a shortcut work in both windows, also while the menu bar is hidden."""
        for window in (self._window, self.second):
            window.addAction(action)

    def follow_setting(self) -> None:
        wanted = self._station.settings.two_monitors and self._window.isVisible()
        if wanted == self.second.isVisible():
            return
        others = [screen for screen in QGuiApplication.screens() if screen is not self._window.screen()]
        if not wanted:
            self.second.hide()
        elif others:
            screen = max(others, key=lambda each: each.size().height() * each.devicePixelRatio())
            self.second.setScreen(screen)
            self.second.setGeometry(screen.geometry())
            self.second.showFullScreen()
        else:
            self.second.resize(self.main.size())
            self.second.show()
        self._measure()

    def _measure(self) -> None:
        canvases = [self.main, self.other] if self.second.isVisible() else [self.main]
        canvases.sort(key=lambda canvas: canvas.screen().geometry().x())
        for index, canvas in enumerate(canvases):
            canvas.index = index
        self._station.set_screens([canvas.screen_size for canvas in canvases])
