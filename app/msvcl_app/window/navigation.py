"""Moving between exams, with a question if the reader would leave images unseen or text unstored."""

from PySide6.QtWidgets import QWidget

from msvcl_app.station.workstation import Workstation
from msvcl_app.store.database import ExamKey
from msvcl_app.window.parts import confirm
from msvcl_core.errors import UserError


class Navigation:
    def __init__(self, station: Workstation, canvas: QWidget, asks: bool) -> None:
        self._station, self._canvas, self._asks = station, canvas, asks

    def go_to(self, key: ExamKey) -> None:
        if key == self._station.open_key or self.may_leave_exam():
            self._station.open_exam(key)
        self._canvas.setFocus()

    def may_leave_exam(self) -> bool:
        session = self._station.session
        if session is None or not self._asks:
            return True
        try:
            session.reading.store_typed_text()
        except UserError:
            if not self._leave_anyway(
                "Text not stored", "The report's text cannot be stored. Check the disk's free space."
            ):
                return False
        missed = session.names(session.missed)
        return not missed or self._leave_anyway("Images not seen", f"You have not seen {missed}.")

    def _leave_anyway(self, title: str, text: str) -> bool:
        return confirm(self._canvas.window(), title, text, "&Leave anyway")
