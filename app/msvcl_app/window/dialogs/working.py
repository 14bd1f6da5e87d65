"""A dialog that does slow work in the background, with a line that says how it went."""

from collections.abc import Callable
from functools import partial
from threading import Event
from typing import NamedTuple, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton, QWidget

from msvcl_app.errorlog import explained
from msvcl_app.settings import Settings
from msvcl_app.station.background import Mailbox
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.message import MessageLabel
from msvcl_app.window.parts import button, show_text
from msvcl_core.errors import UserError

T = TypeVar("T")
REFRESH_MS = 500


class Host(NamedTuple):
    """What such a dialog needs of the window that opens it."""

    parent: QWidget
    mailbox: Mailbox
    settings: Settings


class WorkingDialog(Dialog):
    """Closing it ends the work at its next report of progress, and drops its result."""

    def __init__(self, host: Host, title: str) -> None:
        super().__init__(host.parent, title)
        self._mailbox, self.settings = host.mailbox, host.settings
        self.working = False
        self.note, self.problem = MessageLabel(host.settings, "quiet"), MessageLabel(host.settings, "warning")
        self.note.hide()
        self.problem.hide()
        closed = self.closed = Event()
        self.finished.connect(lambda: closed.set())
        self.destroyed.connect(lambda: closed.set())

    def refresh(self) -> None:
        """Shows the present state. It follows every action."""

    def keep_refreshing(self) -> None:
        """For a dialog that shows another process."""
        poll = QTimer(self, interval=REFRESH_MS)
        poll.timeout.connect(lambda: self._explaining(self.refresh))
        poll.start()

    def action(self, text: str, run: Callable[[], object], role: str = "") -> QPushButton:
        made = button(text, lambda: self.attempt(run), role)
        made.setAutoDefault(False)
        return made

    def attempt(self, run: Callable[[], object]) -> None:
        show_text(self.note, "")
        show_text(self.problem, "")
        self._explaining(run)
        self._explaining(self.refresh)

    def in_background(
        self, text: str, work: Callable[[], T], done: Callable[[T], object], must_finish: bool = True
    ) -> None:
        def finish(show: Callable[[], object]) -> None:
            if not self.closed.is_set():
                self.working = False
                self.attempt(show)

        self.working = True
        show_text(self.note, text)
        self._mailbox.in_background(
            work,
            lambda result: finish(lambda: done(result)),
            lambda error: finish(lambda: show_text(self.problem, str(error))),
            must_finish,
        )

    def progress(self, show: Callable[[], object]) -> None:
        """Called by the work, from its thread."""
        if self.closed.is_set():
            raise UserError("The window was closed.")
        self._mailbox.post(lambda: None if self.closed.is_set() else show())

    def count_images(self, count: int) -> None:
        text = f"Exporting images… {count:,} so far. Keep this window open."
        self.progress(partial(show_text, self.note, text))

    def _explaining(self, run: Callable[[], object]) -> None:
        try:
            run()
        except (UserError, OSError) as error:
            show_text(self.problem, str(explained(error)))
