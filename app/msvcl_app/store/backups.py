"""Checked copies of the store, made through SQLite's backup API while others go on writing."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from msvcl_app.durable import make_folder
from msvcl_app.store.checks import require_sound
from msvcl_app.store.errors import StoreLost, explaining_sqlite
from msvcl_app.store.locks import alone, taking_turns
from msvcl_core.atomic import PARTIAL
from msvcl_core.errors import UserError

RESTORING = (
    "What was read or signed after the backup will be missing from the worklist and from exports. "
    "The present file is not deleted, but moved to the backups' folder."
)
KEPT_LATEST = 3
KEPT_PERIODS = {"%Y %j": 4, "%G %V": 3}  # also the last one of so many days, and of so many weeks
_TIME = "%Y%m%dT%H%M%SZ"
_NAME = re.compile(r"(\d+)-(\d{8}T\d{6}Z)\.sqlite")


@dataclass(frozen=True, order=True)
class Backup:
    number: int  # it gives the order, since a clock can be set back
    time: datetime
    file: Path

    def __str__(self) -> str:
        return f"Backup {self.number} of {self.time.astimezone():%Y-%m-%d %H:%M}"


def backups_folder(store: Path) -> Path:
    return store.parent / "backups"


def backups(store: Path) -> list[Backup]:
    """The latest comes first."""
    found = [
        Backup(int(name[1]), datetime.fromisoformat(name[2]), file)
        for file in backups_folder(store).glob("*.sqlite")
        if (name := _NAME.fullmatch(file.name))
    ]
    return sorted(found, reverse=True)


def back_up(store: Path) -> Backup:
    """Older ones go only once this one is known to be sound."""
    folder = backups_folder(store)
    make_folder(folder)
    with explaining_sqlite(store), taking_turns(folder / "backups.lock"):
        if shutil.disk_usage(folder).free < 2 * store.stat().st_size:  # the next reading must still fit
            raise UserError(f"There is too little room for a backup in {folder}. Free some space.")
        number = 1 + max((each.number for each in backups(store)), default=0)
        with _checked_copy(store, folder / f"copy{PARTIAL}") as copy:
            copy.replace(folder / f"{number:06}-{datetime.now(UTC):{_TIME}}.sqlite")
        present = backups(store)
        for each in set(present) - _worth_keeping(present):
            each.file.unlink()
        return present[0]


def restore(store: Path, backup: Backup) -> Path | None:
    """Returns the folder that the replaced file was moved to, if there was one. Nothing is deleted."""
    with explaining_sqlite(store), alone(store):
        try:
            with (
                explaining_sqlite(backup.file),
                _checked_copy(backup.file, store.with_suffix(PARTIAL)) as copy,
            ):
                aside = _set_aside(store)
                copy.replace(store)
                return aside
        except StoreLost as error:
            raise UserError(f"{backup.file} is damaged. Choose another backup.") from error


def with_journals(store: Path) -> list[Path]:
    return [store.with_name(store.name + ending) for ending in ("-wal", "-shm", "")]


@contextmanager
def _checked_copy(source: Path, draft: Path) -> Iterator[Path]:
    """One file with no journal. It is removed afterwards, unless it has been moved."""
    drafts = with_journals(draft)
    try:
        for each in drafts:  # a process that was killed may have left them
            each.unlink(missing_ok=True)
        with (
            closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as original,
            closing(sqlite3.connect(draft)) as copy,
        ):
            original.backup(copy)  # in one step, so that a busy writer cannot make it start again
            copy.execute("PRAGMA journal_mode = DELETE")
            require_sound(copy, source)
        yield draft
    finally:
        for each in drafts:
            each.unlink(missing_ok=True)


def _worth_keeping(present: list[Backup]) -> set[Backup]:
    """Only periods that have a backup count, so a long holiday costs none."""
    kept = set(present[:KEPT_LATEST])
    for period, count in KEPT_PERIODS.items():
        last_of = {f"{each.time.astimezone():{period}}": each for each in reversed(present)}
        kept.update(sorted(last_of.values())[-count:])
    return kept


def _set_aside(store: Path) -> Path | None:
    """The store goes before its journal, since it would open without that and lack the last readings."""
    files = [each for each in reversed(with_journals(store)) if each.exists()]
    if not files:
        return None
    folder = backups_folder(store) / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    make_folder(folder)
    for each in files:
        each.rename(folder / each.name)
    return folder
