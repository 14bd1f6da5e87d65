"""All state is changed on one thread. Slow work runs on others, and posts its result back."""

from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

from msvcl_app.errorlog import explained
from msvcl_app.station.events import Events
from msvcl_core.errors import UserError

T = TypeVar("T")


class Mailbox:
    def __init__(self, events: Events) -> None:
        self.wake: Callable[[], object] = lambda: None
        self._events = events
        self._queue: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def post(self, action: Callable[[], object]) -> None:
        self._queue.put(action)
        self.wake()

    def drain(self) -> None:
        while not self._queue.empty():
            self._events.attempt(self._queue.get())

    def in_background(
        self,
        work: Callable[[], T],
        done: Callable[[T], object] = lambda _: None,
        failed: Callable[[UserError], object] | None = None,
        must_finish: bool = True,
    ) -> None:
        """`done` and `failed` run on the window's thread. Without `failed`, an error becomes a notice.

        On quitting, the program waits for work that `must_finish`.
        """

        def run() -> None:
            try:
                self.post(partial(done, work()))
            except Exception as error:
                self.post(partial(failed or _raise, explained(error)))

        Thread(target=run, name="background", daemon=not must_finish).start()


def _raise(error: UserError) -> None:
    raise error
