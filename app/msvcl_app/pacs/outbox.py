"""Results on their way to a node. They stay on the disk until the node has taken every file."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from msvcl_app.durable import Stored, write_durably
from msvcl_app.pacs.config import Network, load_network
from msvcl_core.errors import UserError
from msvcl_core.home import home

FIRST_RETRY_S, LONGEST_RETRY_S = 5, 600
_LABEL = "parcel.json"  # written last, so a folder without it was never queued

log = logging.getLogger(__name__)


class Parcel(Stored):
    key: str = ""
    node: str = ""
    title: str = ""  # names the patient: for the screen, never for a log
    queued: float = 0
    attempts: int = 0
    due: float = 0
    error: str = ""


class Outbox:
    """The window and `msvcl serve` may both send one parcel. A node keeps one object for each UID."""

    def __init__(self) -> None:
        self._folder = home() / "outbox"
        self._sending = Lock()
        self._wake = Event()

    def add(self, node: str, title: str, files: Mapping[str, bytes]) -> Parcel:
        key = sha256(ascii([node, *files]).encode()).hexdigest()[:32]
        for name, data in files.items():
            write_durably(self._folder / key / name, data)
        parcel = Parcel(key=key, node=node, title=title, queued=time.time())
        parcel.save(self._folder / key / _LABEL)
        self._wake.set()
        return parcel

    def parcels(self) -> list[Parcel]:
        """Oldest first, so that a correction arrives after what it corrects."""
        found = (Parcel.load(file) for file in self._folder.glob(f"*/{_LABEL}"))
        return sorted((parcel for parcel in found if parcel.key), key=lambda parcel: parcel.queued)

    def retry_now(self) -> None:
        for parcel in self.parcels():
            self._update(parcel, due=0)
        self._wake.set()

    def remove(self, parcel: Parcel) -> None:
        (self._folder / parcel.key / _LABEL).unlink(missing_ok=True)
        shutil.rmtree(self._folder / parcel.key, ignore_errors=True)

    def send_due(self, network: Network) -> list[Parcel]:
        """Tries each parcel whose time has come. Returns them, each with its error if it failed."""
        with self._sending:
            down: dict[str, UserError] = {}
            return [self._try(network, each, down) for each in self.parcels() if each.due <= time.time()]

    @contextmanager
    def sending(self, tried: Callable[[list[Parcel]], object] = lambda _: None) -> Iterator[None]:
        """Sends in the background meanwhile. With nothing queued it touches no network."""
        stop = Event()

        def work() -> None:
            while not stop.is_set():
                self._wake.clear()
                try:
                    if self.parcels() and (parcels := self.send_due(load_network())):
                        tried(parcels)
                except (UserError, OSError) as error:
                    log.error("Cannot send results: %s", error)
                    stop.wait(LONGEST_RETRY_S / 10)
                self._wake.wait(FIRST_RETRY_S / 2)

        Thread(target=work, name="outbox", daemon=True).start()
        try:
            yield
        finally:
            stop.set()
            self._wake.set()

    def _try(self, network: Network, parcel: Parcel, down: dict[str, UserError]) -> Parcel:
        from msvcl_app.pacs.calling import NodeDown  # the window starts without pynetdicom
        from msvcl_app.pacs.send import send_files

        try:
            if parcel.node in down:
                raise down[parcel.node]
            for file in send_files(network, network.node(parcel.node), self._files(parcel)):
                file.unlink(missing_ok=True)
        except UserError as error:
            if isinstance(error, NodeDown):
                down[parcel.node] = error
            log.warning("Results wait to be sent. %s", error)
            wait = min(LONGEST_RETRY_S, FIRST_RETRY_S * 2 ** min(parcel.attempts, 10))
            return self._update(
                parcel, attempts=parcel.attempts + 1, due=time.time() + wait, error=str(error)
            )
        self.remove(parcel)
        log.info("Sent results to %s.", parcel.node)
        return parcel.model_copy(update={"error": ""})

    def _files(self, parcel: Parcel) -> list[Path]:
        return sorted((self._folder / parcel.key).glob("*.dcm"))

    def _update(self, parcel: Parcel, **changes: Any) -> Parcel:
        parcel, label = parcel.model_copy(update=changes), self._folder / parcel.key / _LABEL
        if label.exists():  # else it was sent or removed meanwhile
            with suppress(FileNotFoundError):
                parcel.save(label)
        return parcel
