"""Keeps the processes that share the store out of each other's way.

Each lock is an empty database. SQLite's locks can be shared, end with their process, and need no free space.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from msvcl_core.errors import UserError

LONGEST_TURN_S = 3600


@contextmanager
def taking_turns(lock: Path) -> Iterator[None]:
    with _opened(lock, LONGEST_TURN_S) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def in_use(store: Path) -> Iterator[None]:
    """Held by every connection, so that the file is not replaced under it."""
    with _opened(store.with_suffix(".users"), LONGEST_TURN_S) as connection:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sqlite_master")
        yield


@contextmanager
def alone(store: Path) -> Iterator[None]:
    with _opened(store.with_suffix(".users"), 0) as connection:
        try:
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise UserError(f"{store} is in use. Close MSVCL's windows, and stop 'msvcl serve'.") from error
        yield


@contextmanager
def _opened(lock: Path, patience_s: float) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(lock, patience_s, isolation_level=None, check_same_thread=False)) as made:
        made.execute("PRAGMA journal_mode = MEMORY")
        yield made
