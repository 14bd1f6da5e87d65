"""What the reader sees of an error that nothing else has handled."""

from types import TracebackType

from PySide6.QtWidgets import QMessageBox, QWidget

from msvcl_app.errorlog import log_error
from msvcl_app.privacy import discreet
from msvcl_app.settings import Settings
from msvcl_app.station.events import Events, original
from msvcl_app.window.parts import message
from msvcl_core.errors import UserError


class ErrorHook:
    """For `sys.excepthook`. An error that repeats, as in drawing, opens only one dialog at a time."""

    def __init__(self, parent: QWidget, events: Events, settings: Settings) -> None:
        self._events, self._settings = events, settings
        self._box: QMessageBox = message(parent, "Unexpected error", "")

    def __call__(
        self, kind: type[BaseException], error: BaseException, traceback: TracebackType | None
    ) -> None:
        error = original(error)
        if isinstance(error, UserError):
            self._events.notice.emit(str(error))
        elif not self._box.isVisible():
            log = discreet(str(log_error(error)), self._settings)
            self._box.setText(
                "Something went wrong, and the last action may not have been completed. Everything before "
                f"it is saved.\n\nThe details, which name no patient, are in {log}."
            )
            self._box.open()
