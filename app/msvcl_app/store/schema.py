"""The store's tables, and the steps that bring an older store up to date."""

from sqlite3 import Connection


def _to_format_1(connection: Connection) -> None:
    for table in (
        "listings (root BLOB PRIMARY KEY, release TEXT, headers BLOB)",
        "received (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, header TEXT)",
        "results (exam TEXT, model TEXT, images TEXT, files TEXT, outcome TEXT, score REAL, result TEXT, "
        "PRIMARY KEY (exam, model, images))",
        "readings (exam TEXT PRIMARY KEY, state TEXT, signed TEXT, reading TEXT, images TEXT)",
        "positions (exam TEXT, uid TEXT, side TEXT, view TEXT, PRIMARY KEY (exam, uid))",
    ):
        connection.execute(f"CREATE TABLE {table}")


def _to_format_2(connection: Connection) -> None:
    connection.execute("ALTER TABLE received ADD COLUMN retired_patient TEXT")
    connection.execute("CREATE INDEX retired ON received (retired_patient)")


_STEPS = (_to_format_1, _to_format_2)
FORMAT = len(_STEPS)


def upgrade(connection: Connection, found: int) -> None:
    """From format `found`, which is 0 for a new file. The caller makes it one transaction."""
    for step in _STEPS[found:]:
        step(connection)
