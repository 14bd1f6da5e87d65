"""What the dialogs share."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QWidget

from msvcl_app.window.parts import STRETCH, button, column, row
from msvcl_app.window.theme import px


class Dialog(QDialog):
    def __init__(self, parent: QWidget | None, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(px(360))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def fill(self, *content: QWidget | QLayout, agree: str = "") -> None:
        """Without `agree`, the one button closes it."""
        self.main_button = button(agree or "Close", self.accept, "primary")
        self.main_button.setDefault(True)
        buttons = row(STRETCH, *([button("Cancel", self.reject)] if agree else []), self.main_button)
        self.setLayout(column(*content, buttons, gap=12, margin=(18, 16)))
