"""What the site's windows share: slow work in the background, and a line that says how it went."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any, TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QPushButton, QTreeWidget, QTreeWidgetItem

from msvcl_app.errorlog import unexpected
from msvcl_app.window.dialogs.base import Dialog
from msvcl_app.window.main import MainWindow
from msvcl_app.window.parts import button, label, show_text
from msvcl_core.errors import UserError

T = TypeVar("T")
POLL_MS, JOB_POLL_MS = 100, 500


class SiteDialog(Dialog):
    def __init__(self, window: MainWindow, title: str) -> None:
        super().__init__(window, title)
        self.station = window.station
        self.note, self.problem = label("", "quiet", wrap=True), label("", "warning", wrap=True)
        self.note.hide()
        self.problem.hide()
        self._work: tuple[Future[Any], Callable[[Any], object]] | None = None
        self._count, self._text = 0, ""
        closed = self._closed = Event()
        self.finished.connect(lambda: closed.set())
        self.destroyed.connect(lambda: closed.set())
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._collect)

    @property
    def working(self) -> bool:
        return self._work is not None

    def refresh(self) -> None:
        """Shows the present state. It follows every action."""

    def action(self, text: str, run: Callable[[], object], role: str = "") -> QPushButton:
        made = button(text, lambda: self.attempt(run), role)
        made.setAutoDefault(False)
        return made

    def attempt(self, run: Callable[[], object]) -> None:
        show_text(self.note, "")
        show_text(self.problem, "")
        for step in (run, self.refresh):
            try:
                step()
            except UserError as error:
                show_text(self.problem, str(error))
            except OSError as error:
                where = error.filename or "A file"
                show_text(self.problem, f"{where}: {error.strerror}. Check the disk's free space and rights.")

    def in_background(self, text: str, work: Callable[[], T], done: Callable[[T], object]) -> None:
        thread = ThreadPoolExecutor(1, "site")
        self._work, self._count, self._text = (thread.submit(work), done), 0, text
        thread.shutdown(wait=False)
        show_text(self.note, text)
        self._timer.start()

    def keep_refreshing(self) -> None:
        """For a window that shows another process."""
        poll = QTimer(self, interval=JOB_POLL_MS)
        poll.timeout.connect(lambda: self.station.events.attempt(self.refresh))
        poll.start()

    def count_images(self, count: int) -> None:
        """Called by the work. Closing the window ends it."""
        if self._closed.is_set():
            raise UserError("The window was closed.")
        self._count = count

    def _collect(self) -> None:
        if self._work and self._work[0].done():
            (future, done), self._work = self._work, None
            self._timer.stop()
            self.attempt(lambda: done(_result(future)))
        elif self._count:
            show_text(self.note, f"{self._text} {self._count:,} so far. Keep this window open.")


def _result(future: Future[T]) -> T:
    error = future.exception()
    if error and not isinstance(error, UserError | OSError):
        raise unexpected(error) from error
    return future.result()


def show_rows(table: QTreeWidget, rows: Iterable[Sequence[str]]) -> None:
    table.clear()
    table.addTopLevelItems([QTreeWidgetItem(list(cells)) for cells in rows])
