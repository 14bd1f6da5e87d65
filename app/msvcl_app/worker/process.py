"""What runs in the worker process. It is the only part of the window's program that loads torch."""

import os
import signal
from multiprocessing.connection import Connection
from pathlib import Path

from msvcl_app.errorlog import log_error
from msvcl_app.worker.requests import ModelUnusable, Request
from msvcl_core.errors import UserError


def serve(connection: Connection, model: Path, device: str | None) -> None:
    """Says which device it runs on, then answers requests until the window's end of the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):  # the reader's pan and window come first
        os.nice(10)
    from msvcl_core.analysis.analyser import Analyser

    try:
        try:
            analyser = Analyser.open(model, device)
        except UserError as error:
            connection.send(ModelUnusable(str(error)))
            return
        connection.send(str(analyser.device))
        while True:
            request: Request = connection.recv()
            try:
                answer = getattr(analyser, request.method)(*request.arguments)
            except UserError as error:
                answer = error
            except Exception as error:
                answer = UserError(
                    f"The analysis met an unexpected error. Its details are in {log_error(error)}."
                )
            connection.send(answer)
    except (EOFError, ConnectionError):
        return
