"""Codecs run in child processes, so that one that crashes or hangs costs one image.

A thread that needs a frame borrows an idle child or starts one, so threads decode in parallel.
Children end when this process does.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, cast

from msvcl_core.errors import UnreadableImage

TIME_LIMIT_S = 120.0  # the largest real image takes about 3 s
FROZEN_FLAG = "--decoder-process"
MOST_CHILDREN = min(4, os.cpu_count() or 1)


class _Child:
    def __init__(self) -> None:
        # Not multiprocessing: that would import the caller's main module, and with it torch, again.
        frozen = getattr(sys, "frozen", False)
        arguments = [FROZEN_FLAG] if frozen else ["-P", "-m", "msvcl_core.dicom.codecs"]
        self.process = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            pipesize=1 << 20,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def ask(self, request: object) -> Any:
        requests, replies = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        watchdog = threading.Timer(TIME_LIMIT_S, self.process.kill)
        watchdog.daemon = True
        watchdog.start()
        try:
            pickle.dump(request, requests, 5)
            requests.flush()
            return pickle.load(replies)
        finally:
            watchdog.cancel()

    def end(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes, and waits
            pass


_idle: list[_Child] = []
_turns = threading.Semaphore(MOST_CHILDREN)


def warm_up(children: int = 1) -> None:
    """Starts children without waiting for them, so that their imports overlap the caller's."""
    _idle.extend(_Child() for _ in range(min(children, MOST_CHILDREN) - len(_idle)))


def decompress(syntax: str, frame: bytes, options: dict[str, Any]) -> Any:
    """The frame as an array. `options` describe it as pydicom's decoders expect."""
    with _turns:
        child = _borrow()
        try:
            reply = child.ask((syntax, frame, options))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            child.end()
            raise UnreadableImage(
                "The decoder crashed or hung on this image, so it is probably damaged. Export it again."
            ) from error
        if isinstance(reply, str):
            child.end()  # a codec that failed may have corrupted its memory
            raise UnreadableImage(reply)
        _idle.append(child)
        return reply


def _borrow() -> _Child:
    with suppress(IndexError):
        while (child := _idle.pop(0)).process.poll() is not None:
            child.end()
        return child
    return _Child()


@atexit.register
def _end_children() -> None:
    while _idle:
        _idle.pop().end()


def _disown_children() -> None:
    global _turns
    _idle.clear()
    _turns = threading.Semaphore(MOST_CHILDREN)


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_children)
