"""Finds exams in the background, in what the reader opens."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from time import monotonic

from msvcl_app.station.background import Mailbox
from msvcl_app.store.headers import Headers
from msvcl_core.sources import ListedFile

BATCH_SECONDS = 0.5
Delivery = Callable[[list[ListedFile]], None]


class Intake:
    def __init__(self, headers: Headers, mailbox: Mailbox) -> None:
        self._headers, self._mailbox = headers, mailbox
        self._thread = ThreadPoolExecutor(1, "scan")
        self._scans: set[object] = set()

    @property
    def scanning(self) -> bool:
        return bool(self._scans)

    def scan(self, paths: Iterable[Path], found: Delivery, finished: Delivery) -> None:
        """Each call gets what has been read since the last, so a long list fills as it is read."""
        ticket = object()
        self._scans.add(ticket)
        entries: deque[ListedFile] = deque()

        def deliver() -> None:
            if ticket in self._scans and entries:
                found([entries.popleft() for _ in range(len(entries))])

        def read() -> None:
            due = monotonic() + BATCH_SECONDS
            for entry in chain.from_iterable(map(self._headers.scan, paths)):
                if ticket not in self._scans:
                    return
                entries.append(entry)
                if monotonic() > due:
                    self._mailbox.post(deliver)
                    due = monotonic() + BATCH_SECONDS

        def finish(future: Future[None]) -> None:
            if ticket in self._scans:
                self._scans.remove(ticket)
                finished(list(entries))
            future.result()

        self._thread.submit(read).add_done_callback(lambda future: self._mailbox.post(lambda: finish(future)))

    def stop(self) -> None:
        self._scans.clear()

    def close(self) -> None:
        self.stop()
        self._thread.shutdown(cancel_futures=True)
