"""A label for messages, which can name a file."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from msvcl_app.privacy import discreet
from msvcl_app.settings import Settings


class MessageLabel(QLabel):
    """It shows no path while identity is hidden."""

    def __init__(self, settings: Settings, role: str = "", wrap: bool = True) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
        self._settings, self._whole = settings, ""
        self.setProperty("role", role)
        self.setMinimumWidth(1)
        following = settings.events.hide_identity
        show = following.connect(lambda: self.setText(self._whole))
        self.destroyed.connect(lambda: following.disconnect(show))

    def setText(self, text: str) -> None:
        self._whole = text
        super().setText(discreet(text, self._settings))
