"""The store's tables, and the steps that bring an older store up to date."""

from sqlite3 import Connection

from msvcl_app.store.migrations import move_format_1_rows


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
    # These headers do not say which copy is the newest. `Received.match_files` reads the files again.
    connection.execute("DELETE FROM received")
    connection.execute("ALTER TABLE received ADD COLUMN retired_patient TEXT")
    connection.execute("CREATE INDEX retired ON received (retired_patient)")
    rebuilt = ("results", "readings", "positions")
    for table in rebuilt:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for made in (
        "TABLE results (number INTEGER PRIMARY KEY, files TEXT, model TEXT, release TEXT, "
        "state TEXT, score REAL, band TEXT, dense INTEGER, "
        "masses INTEGER, speck_groups INTEGER, searched INTEGER, result TEXT)",
        "INDEX results_of_files ON results (files)",
        "TABLE readings (id TEXT PRIMARY KEY, revision INTEGER, state TEXT, headers TEXT, draft TEXT)",
        "INDEX readings_of_headers ON readings (headers)",
        "TABLE clues (clue TEXT, reading TEXT, PRIMARY KEY (clue, reading)) WITHOUT ROWID",
        "TABLE signed (number INTEGER PRIMARY KEY, id TEXT UNIQUE, reading TEXT, record TEXT)",
        "INDEX signed_of_reading ON signed (reading)",
        "TABLE attachments (signed TEXT PRIMARY KEY, packed BLOB)",
        "TABLE moved (signed TEXT, image TEXT, header TEXT, PRIMARY KEY (signed, image))",
        "TABLE pathology (reading TEXT PRIMARY KEY, proofs TEXT)",
        "TABLE positions (image TEXT PRIMARY KEY, side TEXT, view TEXT)",
    ):
        connection.execute(f"CREATE {made}")
    for table in ("results", "signed", "attachments"):
        for change in ("UPDATE", "DELETE"):
            connection.execute(
                f"CREATE TRIGGER no_{change}_of_{table} BEFORE {change} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, 'rows of {table} are only ever added'); END"
            )
    move_format_1_rows(connection)
    for table in rebuilt:
        connection.execute(f"DROP TABLE old_{table}")


_STEPS = (_to_format_1, _to_format_2)
FORMAT = len(_STEPS)


def upgrade(connection: Connection, found: int) -> None:
    """From format `found`, which is 0 for a new file. The caller makes it one transaction."""
    for step in _STEPS[found:]:
        step(connection)
