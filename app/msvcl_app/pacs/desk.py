"""What the window asks of the network and the exports, done off its thread. Needs no Qt.

pydicom and pynetdicom are imported on first use, so that they do not delay the first picture.
"""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread
from typing import TypeVar

from msvcl_app.export.statement import Statement
from msvcl_app.pacs.outbox import Outbox, Parcel
from msvcl_app.reading.wording import counted
from msvcl_app.station.workstation import Workstation
from msvcl_core.errors import UserError

T = TypeVar("T")


class Desk:
    def __init__(self, station: Workstation) -> None:
        self.station, self.outbox = station, Outbox()
        self._sender: ExitStack | None = None

    def in_background(
        self,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
        must_finish: bool = False,
    ) -> None:
        """`done` and `failed` run on the window's thread. The program waits for work that `must_finish`."""

        def report(error: Exception) -> None:
            if failed:
                failed(str(error) if isinstance(error, UserError) else "An unexpected error stopped this.")
            if not (failed and isinstance(error, UserError)):
                raise error

        def run() -> None:
            try:
                self.station.mailbox.post(partial(done, work()))
            except Exception as error:
                self.station.mailbox.post(partial(report, error))

        Thread(target=run, name="pacs", daemon=not must_finish).start()

    def statement(self) -> Statement:
        """The open exam, exactly as the reader sees it."""
        session = self.station.session
        if session is None:
            raise UserError("Open an exam first.")
        session.require_original()
        if not (session.result and session.model) or session.running:
            raise UserError("This exam has no analysis yet, so there are no results to export.")
        if not session.revealed:
            raise UserError("The model's marks are held back. Show them first, as the results include them.")
        result = replace(session.result, model=session.model)
        return Statement(session.exam.readable, result, tuple(session.lesions), session.reading)

    def export(self, statement: Statement, folder: Path) -> None:
        def work() -> str:
            from msvcl_app.export.objects import write_results

            return f"Wrote {counted(len(write_results(statement, folder)), 'DICOM file')} to {folder}."

        self.in_background(work, self.station.events.notice.emit, must_finish=True)

    def send(self, node: str) -> None:
        statement = self.statement()

        def work() -> None:
            from msvcl_app.export.objects import encode_results

            self.outbox.add(node, statement.title, encode_results(statement))

        self.station.events.notice.emit(f"Sending the results to {node}…")
        self.in_background(work, lambda _: self.start_sending(), must_finish=True)

    def start_sending(self) -> None:
        if self._sender is None:
            self._sender = ExitStack()
            self._sender.enter_context(self.outbox.sending(self._tell))

    def close(self) -> None:
        if self._sender:
            self._sender.close()

    def _tell(self, tried: list[Parcel]) -> None:
        """Only a first failure interrupts the reader. The status bar keeps count of the rest."""
        sent = [f"Results were sent to {parcel.node}." for parcel in tried if not parcel.error]
        failed = [
            f"Not sent yet: {parcel.error}" for parcel in tried if parcel.error and parcel.attempts == 1
        ]
        if news := failed or sent:
            self.station.mailbox.post(partial(self.station.events.notice.emit, news[0]))
