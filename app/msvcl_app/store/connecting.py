"""Opens the store's file. It is made only where there never was one, and copied before it is upgraded."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from msvcl_app.data_folder import usable_home
from msvcl_app.store.backups import back_up, backups, with_journals
from msvcl_app.store.checks import require_sound, stored_format
from msvcl_app.store.errors import StoreLost, explaining_sqlite
from msvcl_app.store.locks import in_use, taking_turns
from msvcl_app.store.schema import FORMAT, upgrade
from msvcl_core.atomic import PARTIAL

BUSY_SECONDS = 30


@contextmanager
def connected(file: Path) -> Iterator[sqlite3.Connection]:
    """Threads may share the connection. Each statement is committed when it returns."""
    usable_home()
    with ExitStack() as stack:
        with (
            explaining_sqlite(file),
            taking_turns(file.with_suffix(".lock")),
        ):  # SQLite does not wait to turn WAL on
            stack.enter_context(in_use(file))
            if _never_was(file):
                _create(file)
            connection = stack.enter_context(_existing(file))
            connection.execute("PRAGMA journal_mode = WAL")
            if (found := stored_format(connection, file)) < FORMAT:
                back_up(file)
                _upgrade(connection, found)
        yield connection


def examine_store(file: Path) -> bool:
    """Reads every page, and neither makes nor upgrades anything. False if there is no store yet."""
    if _never_was(file):
        return False
    with explaining_sqlite(file), _existing(file) as connection:
        require_sound(connection, file)
    return True


def _never_was(file: Path) -> bool:
    return not (backups(file) or any(each.exists() for each in with_journals(file)))


@contextmanager
def _existing(file: Path) -> Iterator[sqlite3.Connection]:
    if not file.exists():
        raise _lost(file, "is missing")
    if not file.stat().st_size:  # before SQLite sees it, which would delete its journal
        raise _lost(file, "is empty")
    with closing(_connect(file)) as connection:
        if not stored_format(connection, file):
            raise _lost(file, "is empty")
        yield connection


def _connect(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.text_factory = lambda text: text.decode(errors="replace")  # a damaged row must fail alone
    return connection


def _create(file: Path) -> None:
    """Whole or not at all, so an empty store is always a lost one."""
    draft = file.with_suffix(PARTIAL)
    draft.unlink(missing_ok=True)
    with closing(_connect(draft)) as connection:
        _upgrade(connection, 0)
    draft.replace(file)


def _upgrade(connection: sqlite3.Connection, found: int) -> None:
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        upgrade(connection, found)
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def _lost(file: Path, state: str) -> StoreLost:
    if backups(file):
        return StoreLost(f"{file} {state}, though there are backups of it.")
    return StoreLost(
        f"{file} {state}, and there is no backup beside it.",
        f"Put back a copy of your own. Or, to start with no readings, "
        f"move every {file.name}* out of its folder.",
    )
