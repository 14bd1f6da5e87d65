"""What runs in the worker process. It is the only part of the window's program that loads torch."""

import os
import signal
from multiprocessing import parent_process
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread

from msvcl_app.errorlog import unexpected
from msvcl_app.worker.requests import Early, ModelUnusable, Request
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult


class _CalledOff(Exception):
    pass


def serve(connection: Connection, model: Path, device: str | None) -> None:
    """Says which device it runs on, then answers requests until the window's end of the pipe closes."""
    Thread(target=_end_with_window, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):  # the reader's pan and window come first
        os.nice(4)
    from msvcl_core.analysis.analyser import Analyser

    def send_ahead(result: ExamResult) -> None:
        connection.send(Early(result))
        if not connection.recv():
            raise _CalledOff

    try:
        try:
            analyser = Analyser.open(model, device)
        except Exception as error:
            connection.send(ModelUnusable(str(error if isinstance(error, UserError) else unexpected(error))))
            return
        connection.send(str(analyser.device))
        while True:
            request: Request = connection.recv()
            options = {"masses_first": send_ahead} if request.masses_first else {}
            try:
                answer = getattr(analyser, request.method)(*request.arguments, **options)
            except _CalledOff:
                answer = None
            except UserError as error:
                answer = error
            except Exception as error:
                answer = unexpected(error)
            connection.send(answer)
    except (EOFError, ConnectionError):
        return


def _end_with_window() -> None:
    """A window that is killed cannot stop its worker."""
    if window := parent_process():
        window.join()
        os._exit(0)
