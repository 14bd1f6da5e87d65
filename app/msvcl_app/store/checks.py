"""What a store, or a copy of one, must be."""

from pathlib import Path
from sqlite3 import Connection

from msvcl_app.store.errors import StoreLost
from msvcl_app.store.schema import FORMAT
from msvcl_core.errors import require_format


def stored_format(connection: Connection, file: Path) -> int:
    """0 for a database that holds no store. One from a later release is refused."""
    found: int = connection.execute("PRAGMA user_version").fetchone()[0]
    require_format(file, found, FORMAT)
    return found


def require_sound(connection: Connection, file: Path) -> None:
    """Slow: it reads every page."""
    intact = connection.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
    if not (intact and stored_format(connection, file)):
        raise StoreLost(f"{file} is damaged.")
