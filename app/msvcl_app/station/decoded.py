"""The decoded pictures. It holds what is wanted now or next, and nothing else, so memory stays flat."""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msvcl_app.display.picture import Picture, load_picture
from msvcl_app.errorlog import unexpected
from msvcl_app.station.background import Mailbox
from msvcl_app.station.events import Events
from msvcl_core.errors import UserError
from msvcl_core.exam.image import ImageInfo

Key = tuple[ImageInfo, int]  # an image and one of its frames


class DecodedPictures:
    def __init__(self, events: Events, mailbox: Mailbox) -> None:
        self._events, self._mailbox = events, mailbox
        self._threads = ThreadPoolExecutor(min(4, max(2, os.cpu_count() or 2)), "decode")
        self._pending: dict[Key, Future[Picture | str]] = {}
        self._ready: dict[Key, Picture | str] = {}  # a picture, or why there is none
        self._latest: dict[Path, Picture] = {}

    def want(self, keys: list[Key]) -> None:
        """Most urgent first. Everything else is forgotten."""
        wanted = dict.fromkeys(keys)
        self._ready = {key: ready for key, ready in self._ready.items() if key in wanted}
        images = {image for image, _ in wanted}
        self._latest = {path: picture for path, picture in self._latest.items() if picture.info in images}
        self._pending = {
            key: future for key, future in self._pending.items() if not future.cancel() and key in wanted
        }
        for key in wanted:
            if key not in self._ready and key not in self._pending:
                self._pending[key] = future = self._threads.submit(_load, *key)
                future.add_done_callback(partial(self._finished, key))

    def picture(self, image: ImageInfo, frame: int = 0) -> Picture | None:
        """While a slice of a tomosynthesis is decoded, the last one stays. It knows its own number."""
        ready = self._ready.get((image, frame))
        if isinstance(ready, Picture):
            self._latest[image.path] = ready
            return ready
        return self._latest.get(image.path) if ready is None and image.frames > 1 else None

    def problem(self, image: ImageInfo, frame: int = 0) -> str | None:
        ready = self._ready.get((image, frame))
        return ready if isinstance(ready, str) else None

    @property
    def busy(self) -> bool:
        return bool(self._pending)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    def _finished(self, key: Key, future: Future[Picture | str]) -> None:
        if not future.cancelled():
            self._mailbox.post(lambda: self._keep(key, future))

    def _keep(self, key: Key, future: Future[Picture | str]) -> None:
        if self._pending.get(key) is future:
            self._ready[key] = self._pending.pop(key).result()
            self._events.loaded.emit()


def _load(image: ImageInfo, frame: int) -> Picture | str:
    try:
        return load_picture(image, frame)
    except UserError as error:
        return str(error)
    except Exception as error:
        return str(unexpected(error))
