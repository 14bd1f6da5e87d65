"""What can be wrong with the store's file, in words for the user."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msvcl_core.errors import UserError

RESTORE = "Choose File > Restore a backup in the window, or run 'msvcl restore'."


class StoreLost(UserError):
    """The file is missing, empty or damaged."""

    def __init__(self, trouble: str, remedy: str = RESTORE) -> None:
        super().__init__(f"{trouble} {remedy}")
        self.trouble = trouble


class DamagedRecord(UserError):
    """One row cannot be read. The others can."""


@contextmanager
def explaining_sqlite(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise StoreLost(f"{file} is damaged ({error}).") from error
        raise UserError(
            f"{file} cannot be used ({error}). Check the disk's free space and rights."
        ) from error
