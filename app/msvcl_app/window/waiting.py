"""Slow work that the reader's next step depends on."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QProgressDialog, QPushButton, QWidget

from msvcl_app.station.background import Mailbox
from msvcl_core.errors import UserError

T = TypeVar("T")
PATIENCE_MS = 1000


def wait_for(parent: QWidget, mailbox: Mailbox, doing: str, work: Callable[[], T]) -> T:
    """The window goes on painting and taking mail. Keys wait their turn, until a dialog offers to cancel."""
    outcome: Future[T] = Future()
    loop, patience = QEventLoop(), QTimer(singleShot=True)
    outcome.add_done_callback(lambda _: loop.quit())
    patience.timeout.connect(loop.quit)
    patience.start(PATIENCE_MS)
    mailbox.in_background(work, outcome.set_result, outcome.set_exception, must_finish=False)
    loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    patience.stop()
    if not outcome.done():
        dialog = _progress(parent, doing)
        dialog.canceled.connect(loop.quit)
        dialog.rejected.connect(loop.quit)
        dialog.show()
        loop.exec()
        dialog.hide()
        dialog.deleteLater()
    if not outcome.done():
        raise UserError(f"{doing} was cancelled.")
    return outcome.result()


def _progress(parent: QWidget, doing: str) -> QProgressDialog:
    dialog = QProgressDialog("Reading the images…", "", 0, 0, parent)
    dialog.setWindowTitle(doing)
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    cancel = QPushButton("Cancel", autoDefault=False)
    cancel.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # Space or Enter, typed ahead, must not cancel
    dialog.setCancelButton(cancel)
    return dialog
