"""One SQLite connection that threads share. Each statement is committed when it returns."""

import json
import sqlite3
from pathlib import Path
from threading import Lock
from typing import Any

from msvcl_core.errors import UserError, require_format

FORMAT = 1
ExamKey = tuple[str, str]

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS listings (root BLOB PRIMARY KEY, release TEXT, headers BLOB);
CREATE TABLE IF NOT EXISTS received (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, header TEXT);
CREATE TABLE IF NOT EXISTS results (
    exam TEXT, model TEXT, images TEXT, files TEXT, outcome TEXT, score REAL, result TEXT,
    PRIMARY KEY (exam, model, images));
CREATE TABLE IF NOT EXISTS readings (
    exam TEXT PRIMARY KEY, state TEXT, signed TEXT, reading TEXT, images TEXT);
CREATE TABLE IF NOT EXISTS positions (exam TEXT, uid TEXT, side TEXT, view TEXT, PRIMARY KEY (exam, uid));
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = Lock()
        try:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = sqlite3.connect(file, 30, isolation_level=None, check_same_thread=False)
            (found,) = self._connection.execute("PRAGMA user_version").fetchone()
            if found == 0:
                self._connection.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            raise UserError(
                f"{file} cannot be opened ({error}). Restore a backup, or set MSVCL_HOME to another folder."
            ) from error
        require_format(file, found, FORMAT)

    def run(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                return self._connection.execute(statement, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise UserError(
                    f"{self._file} cannot be used ({error}). Check the disk's free space and rights."
                ) from error

    def close(self) -> None:
        with self._lock:
            self._connection.close()


def key_text(key: ExamKey) -> str:
    return json.dumps(key)
