"""Sends results to a node from the window, and tells the reader how it went.

The encoders and pynetdicom are imported on first use, so that they do not delay the first picture.
"""

from contextlib import ExitStack
from functools import partial

from msvcl_app.export.words import title
from msvcl_app.pacs.outbox import Outbox, Parcel
from msvcl_app.station.background import Mailbox
from msvcl_app.station.events import Events
from msvcl_app.station.exporting import Outgoing


class Sender:
    def __init__(self, events: Events, mailbox: Mailbox) -> None:
        self._events, self._mailbox = events, mailbox
        self.outbox = Outbox()
        self._sending: ExitStack | None = None

    def send(self, outgoing: Outgoing, node: str) -> None:
        def queue() -> None:
            from msvcl_app.export.objects import encode_results

            self.outbox.add(node, title(outgoing.snapshot), encode_results(*outgoing))

        self._events.notice.emit(f"Sending the results to {node}…")
        self._mailbox.in_background(queue, lambda _: self.start())

    def resume(self) -> int:
        """Takes up what an earlier run, or `msvcl serve`, has left in the queue. Returns how much waits."""
        if waiting := len(self.outbox.parcels()):
            self.start()
        return waiting

    def start(self) -> None:
        if self._sending is None:
            self._sending = ExitStack()
            self._sending.enter_context(self.outbox.sending(self._tell))

    def close(self) -> None:
        if self._sending:
            self._sending.close()

    def _tell(self, tried: list[Parcel]) -> None:
        """Only a first failure interrupts the reader. The status bar keeps count of the rest."""
        sent = [f"Results were sent to {parcel.node}." for parcel in tried if not parcel.error]
        failed = [
            f"Not sent yet: {parcel.error}" for parcel in tried if parcel.error and parcel.attempts == 1
        ]
        if news := failed or sent:
            self._mailbox.post(partial(self._events.notice.emit, news[0]))
