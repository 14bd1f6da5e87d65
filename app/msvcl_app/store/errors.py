"""What can be wrong with the store's file, in words for the user."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msvcl_core.errors import UserError

RESTORE = "Close MSVCL, and run 'msvcl restore' to go back to a backup."


class StoreLost(UserError):
    """The file is missing, empty or damaged. A backup is the remedy."""


class DamagedRecord(UserError):
    """One row cannot be read. The others can."""


@contextmanager
def explaining_sqlite(file: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise StoreLost(f"{file} is damaged ({error}). {RESTORE}") from error
        raise UserError(
            f"{file} cannot be used ({error}). Check the disk's free space and rights."
        ) from error
