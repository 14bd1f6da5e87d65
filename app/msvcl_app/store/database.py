"""One SQLite connection that threads share."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from msvcl_app.store.connecting import connected
from msvcl_app.store.errors import explaining_sqlite

ExamKey = tuple[str, str]


class Database:
    def __init__(self, file: Path) -> None:
        self._file, self._lock, self._open = file, RLock(), ExitStack()
        self._connection = self._open.enter_context(connected(file))

    def run(self, statement: str, *values: object) -> list[Any]:
        """Committed when it returns, unless it is in a `transaction`."""
        with self._lock, explaining_sqlite(self._file):
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the statements inside, or none. Other writers wait meanwhile."""
        with self._lock, explaining_sqlite(self._file), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        with self._lock:
            self._open.close()
