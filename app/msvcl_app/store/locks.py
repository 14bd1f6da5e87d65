"""Keeps the processes that share the store out of each other's way."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from msvcl_core.errors import UserError


def taking_turns(file: Path) -> FileLock:
    """For making, upgrading or replacing the file. SQLite does not wait while another turns WAL on."""
    return FileLock(file.with_suffix(".lock"))


@contextmanager
def in_use(file: Path) -> Iterator[None]:
    """Held by every connection, so that the file is not replaced under it."""
    with closing(_users(file)) as users:
        users.execute("BEGIN")
        users.execute("SELECT count(*) FROM sqlite_master")
        yield


@contextmanager
def alone(file: Path) -> Iterator[None]:
    with closing(_users(file)) as users:
        try:
            users.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise UserError(f"{file} is in use. Close MSVCL's windows, and stop 'msvcl serve'.") from error
        yield


def _users(file: Path) -> sqlite3.Connection:
    """An empty database: its readers share a lock on every system, even if the store itself is damaged."""
    return sqlite3.connect(file.with_suffix(".users"), 0, isolation_level=None, check_same_thread=False)
