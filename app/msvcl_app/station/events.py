"""How the workstation tells its widgets that something changed, and how threads reach it."""

from collections.abc import Callable
from queue import SimpleQueue
from typing import Generic, ParamSpec

from msvcl_core.errors import UserError

P = ParamSpec("P")


class Signal(Generic[P]):
    def __init__(self) -> None:
        self._listeners: list[Callable[P, object]] = []

    def connect(self, listener: Callable[P, object]) -> None:
        self._listeners.append(listener)

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            listener(*args, **kwargs)


class Events:
    """One set for the workstation's whole life, so that widgets subscribe once."""

    def __init__(self) -> None:
        self.opened: Signal[[]] = Signal()  # another exam, or none
        self.findings: Signal[[]] = Signal()  # lesions, selection, analysis state, signatures
        self.selected: Signal[[]] = Signal()
        self.conclusion: Signal[[]] = Signal()
        self.hung: Signal[[]] = Signal()  # other images are on screen, or a display option changed
        self.moved: Signal[[]] = Signal()  # zoom, pan or tone
        self.loaded: Signal[[]] = Signal()  # a picture was decoded
        self.style: Signal[[]] = Signal()
        self.worklist: Signal[[]] = Signal()
        self.model: Signal[[]] = Signal()  # another one is in use
        self.notice: Signal[[str]] = Signal()

    def attempt(self, action: Callable[[], object]) -> None:
        """Runs what the reader asked for. If it is refused, they are told why."""
        try:
            action()
        except UserError as error:
            self.notice.emit(str(error))


class Mailbox:
    """All state is changed on one thread. Other threads post their results here."""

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
