"""Moving between exams, with a question if the reader would leave images unseen."""

from PySide6.QtWidgets import QWidget

from msvcl_app.station.workstation import Workstation
from msvcl_app.store.database import ExamKey
from msvcl_app.window.parts import confirm


class Navigation:
    def __init__(self, station: Workstation, canvas: QWidget, asks: bool) -> None:
        self._station, self._canvas, self._asks = station, canvas, asks

    def go_to(self, key: ExamKey) -> None:
        if key == self._station.open_key or self.may_leave_exam():
            self._station.open_exam(key)
        self._canvas.setFocus()

    def may_leave_exam(self) -> bool:
        session = self._station.session
        missed = session.names(session.missed) if session and self._asks else ""
        return not missed or confirm(
            self._canvas.window(), "Images not seen", f"You have not seen {missed}.", "&Leave anyway"
        )
