"""Starts the worker when it is first needed, and again after it has died."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Lock
from typing import Any

from msvcl_app.errorlog import unexpected
from msvcl_app.worker.process import serve
from msvcl_app.worker.requests import Early, Request
from msvcl_core.errors import UserError
from msvcl_core.exam.findings import ExamResult

STOPPED = "The analysis stopped unexpectedly. Choose Findings > Analyse again."


class Worker:
    def __init__(self, model: Path, device: str | None) -> None:
        self.device: str | None = None  # known once the model is loaded
        self._arguments = (model, device)
        self._process: BaseProcess | None = None
        self._connection: Connection | None = None
        self._closed = False
        self._lock = Lock()

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def ask(self, request: Request, early: Callable[[ExamResult], bool] = lambda _: True) -> Any:
        """Blocks, so call it from one background thread. Raises UserError.

        `early` gets what is sent ahead, and says whether the worker should go on.
        """
        try:
            connection = self._connect()
            connection.send(request)
            while isinstance(answer := _receive(connection), Early):
                connection.send(early(answer.result))
            return answer
        except (EOFError, OSError):
            self._stop()
            raise UserError(STOPPED) from None
        except UserError:
            raise
        except Exception as error:
            self._stop()
            raise unexpected(error) from error

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _connect(self) -> Connection:
        with self._lock:
            if self._closed:
                raise EOFError
            if self._process and self._connection and self._process.is_alive():
                return self._connection
            context = multiprocessing.get_context("spawn")
            connection, far_end = context.Pipe()
            process = context.Process(target=serve, args=(far_end, *self._arguments), daemon=True)
            process.start()
            far_end.close()
            self._process, self._connection = process, connection
        self.device = _receive(connection)
        return connection

    def _stop(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
                self._process.join()
            self._process = None


def _receive(connection: Connection) -> Any:
    answer = connection.recv()
    if isinstance(answer, UserError):
        raise answer
    return answer
