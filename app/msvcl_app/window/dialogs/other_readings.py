"""The readings of the open exam, other than the one that goes on."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from msvcl_app.station import signing
from msvcl_app.station.session import Session
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.theme import px


class OtherReadingsDialog(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent, "Other readings of this exam")
        self.fill(QPlainTextEdit(signing.other_reports(session), readOnly=True, tabChangesFocus=True))
        self.resize(px(620), px(640))
